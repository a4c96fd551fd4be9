#pragma once

#include "compiler/ir/tile_program.h"
#include "compiler/lower/hash_index.h"

namespace tileproof {

/// Adds views to a program, under names that no buffer has.
class ViewMaker {
 public:
  explicit ViewMaker(TileProgram& program) : program_(program) {}

  BufferId add(BufferId parent, const std::string& suffix, Bytes offset, Storage storage) {
    if (!names_) {
      names_.emplace();
      for (const Buffer& buffer : program_.buffers) names_->take(buffer.name);
    }
    std::string name = program_[parent].name + suffix;
    while (!names_->take(name)) name += '_';
    return add_buffer(program_, {name, program_[parent].tile, std::move(storage), {}, ViewOf{parent, offset}});
  }

 private:
  TileProgram& program_;
  std::optional<TakenNames> names_;
};

}  // namespace tileproof
