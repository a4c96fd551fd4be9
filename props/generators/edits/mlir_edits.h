// Edits that make an MLIR module smaller. They know no dialect but `func`, so many leave a module that is not valid,
// or not safe. `mlir-opt` and the reader tell which.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace tileproof {

/// Gives a smaller text, or nothing if it does not apply.
using MlirEdit = std::function<std::optional<std::string>()>;

/// The texts are in the generic form. The boldest edits come first.
std::vector<MlirEdit> mlir_edits(const std::string& generic);

}  // namespace tileproof
