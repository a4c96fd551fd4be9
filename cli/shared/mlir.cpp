#include "cli/shared/mlir.h"

#include <fmt/format.h>

#include <algorithm>

#include "cli/shared/named_files.h"
#include "cli/shared/onnx.h"
#include "compiler/io/file_names.h"
#include "compiler/io/files.h"
#include "compiler/ir/assumptions.h"
#include "props/jobs/mlir_files.h"
#include "props/outside/mlir_opt.h"

namespace tileproof::cli {
namespace {

/// None of our own formats can begin so. A `#` begins a comment in those, and an alias such as `#map = ` in MLIR.
bool looks_like_mlir(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of("\xEF\xBB\xBF \t\r\n"), text.size()));
  const std::string_view line = text.substr(0, text.find('\n'));
  if (line.starts_with('#')) {
    return line.find(" = affine_") != std::string_view::npos || line.find(" = loc(") != std::string_view::npos;
  }
  constexpr std::array kOpenings{"//",         "func.func", "module", "builtin.module", "memref.global",
                                 "\"builtin.", "\"func.",   "!"};
  return std::ranges::any_of(kOpenings, [&](const char* opening) { return line.starts_with(opening); });
}

bool is_mlir_file(const std::string& path) {
  if (path != kStandardStream) return has_extension(path, ".mlir");
  return !is_onnx(path) && looks_like_mlir(read_file(path, FileKind::Text));
}

}  // namespace

bool is_mlir(const Subject& subject) {
  const std::string& file = subject.file;
  const std::string& second_file = subject.second_file;
  const ModelOptions& model = subject.model;
  const PassOptions& passes = subject.passes;
  if (!passes.outside.mlir_opt && !is_mlir_file(file) && !is_mlir_file(second_file)) return false;
  if (file.empty())
    throw InputError("--mlir-opt needs a file here; 'tileproof verify --mlir-opt CMD' generates functions");
  require_input_once(files_read(subject));
  for (const std::string& path : {file, second_file}) {
    for (const char* ours : {".graph", ".tile", ".rule", ".onnx"}) {
      if (has_extension(path, ours))
        throw InputError(fmt::format("{} is not MLIR, and MLIR is held only to MLIR", path));
    }
  }
  if (names_passes(passes) || !passes.print_after.empty() || passes.fuse_at || passes.host_bytes || passes.explain)
    throw InputError("tileproof's own passes do not run on MLIR; give an mlir-opt with its passes to --mlir-opt");
  if (model.tiles || model.fp8_scale || !model.dims.empty() || !model.inputs.empty() || is_any(passes.allowed))
    throw InputError("--tiles, --fp8-scale, --dim, --input, --finite-scratch and --assume-finite are not for MLIR");
  return true;
}

Case load_mlir_case(const Subject& subject, const PassSetup& setup) {
  const std::string& file = subject.file;
  // A case is known for MLIR by its name.
  Case content =
      parse_case(read_file(file, FileKind::Text), has_extension(file, ".mlir") ? file : file + ".mlir").content;
  setup.mlir->read(content.mlir->text, file);
  content.seed = subject.seed.value_or(content.seed);
  content.may_round = content.may_round || subject.passes.outside.may_round;
  return content;
}

std::optional<Outcome> judge_mlir(const Subject& subject, const PassSetup& setup,
                                  const std::optional<ProofLimits>& proof) {
  if (!is_mlir(subject) || (subject.second_file.empty() && subject.passes.outside.mlir_opt)) return std::nullopt;
  if (subject.second_file.empty()) require_something_to_round(subject.passes.outside);
  return judge_mlir_files(subject.file, subject.second_file, setup, subject.seed.value_or(0), proof);
}

}  // namespace tileproof::cli
