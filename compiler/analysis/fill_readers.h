// Who needs the bytes that a fill writes: the steps that read them before they are overwritten, and the host.
#pragma once

#include "compiler/analysis/footprint.h"
#include "compiler/passes/conditions.h"

namespace tileproof {

/// Some of a fill's bytes, and a step that may read them.
struct FillRead {
  const Touch& reader;
  const ByteSet& bytes;  ///< Of the fill's memory.
  /// If the reader is a GEMM, and they are whole elements of its activation: the least K of any of them.
  std::optional<std::int64_t> first_k{};
};

class FillReaders {
 public:
  /// The program must outlive this.
  explicit FillReaders(const TileProgram& program)
      : program_(program), touches_(program, buffers_touched(program, is_a<Fill>)), final_(program) {}

  const TouchIndex& touches() const { return touches_; }

  /// Whether `can_spare` is true of every read of the fill at `step`, and the host sees none of its bytes either.
  bool all_spare(std::size_t step, const PassContext& context,
                 const std::function<bool(const FillRead&)>& can_spare) const;

 private:
  std::optional<std::int64_t> first_k(const Touch& reader, const ByteSet& bytes) const;

  const TileProgram& program_;
  TouchIndex touches_;
  FinalBytes final_;
};

}  // namespace tileproof
