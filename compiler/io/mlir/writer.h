// Writes a program as MLIR, in the ordinary syntax. The one public function is `@f`.
#pragma once

#include "compiler/io/mlir/style.h"
#include "compiler/ir/program.h"

namespace tileproof::mlir {

/// For that major version of LLVM. The function has no undefined behaviour, even if the program is unsafe. Nothing if
/// the program steps outside a buffer, or a run would visit more than `most_work` elements.
std::optional<std::string> write_function(const Program& program, Style style, int version, std::int64_t most_work);

}  // namespace tileproof::mlir
