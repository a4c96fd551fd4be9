// The text of a case that is MLIR.
#pragma once

#include "props/cases/case.h"
#include "props/findings/outcome.h"

namespace tileproof {

/// Without the lines that are blank or comments.
std::string code_of(std::string_view mlir);

/// What `mlir-opt` printed, less a module around it that says nothing.
std::string unwrapped(std::string_view printed);

/// Those of its program. For MLIR, the lines of code.
std::size_t count_steps(const Case& content);

/// If the case is MLIR, it gets comments that make it a bug report: the command, what is wrong, and what was printed.
/// They follow the function, so that its lines keep their numbers.
Case with_remarks(Case content, const Finding& finding);

}  // namespace tileproof
