#include "my_pass.h"

tileproof::TileProgram my_pass(tileproof::TileProgram program, tileproof::Assumptions /*allowed*/) {
  std::erase_if(program.steps, [](const tileproof::Step& step) {
    const auto* fill = std::get_if<tileproof::Fill>(&step);
    return fill != nullptr && is_empty(fill->span);
  });
  return program;
}

TILEPROOF_PLUGIN(my_pass)
