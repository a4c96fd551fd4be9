#include "cli/shared/models.h"

#include <fmt/format.h>

#include <utility>

#include "cli/shared/onnx.h"
#include "cli/shared/output.h"
#include "cli/shared/pipelines.h"
#include "cli/shared/weights.h"
#include "compiler/plan/quantize.h"

namespace tileproof::cli {

Model load_model(const std::string& path, const Arguments& arguments, bool feeds_inputs) {
  if (!is_onnx(arguments.file) && !is_onnx(arguments.second_file)) {
    if (!arguments.dims.empty()) throw InputError("--dim is for the symbolic extents of an ONNX model");
    if (!arguments.inputs.empty() && !feeds_inputs) throw InputError("--input is for run, or for an ONNX model");
  }
  Model file = is_onnx(path) ? load_onnx(path, arguments, feeds_inputs) : Model{read_case(path)};
  for (const std::string& warning : file.warnings) warn(warning);
  file.folder = std::filesystem::path(path).parent_path();
  Program& program = file.content.program;
  if (arguments.tiles) {
    std::visit([&](auto& form) { form.machine.tiles = *arguments.tiles; }, program);
    if (const auto defect = find_defect(program)) {
      const bool in_file = defect->site != Defect::Site::Machine;
      throw InputError(
          fmt::format("{}: {}", in_file ? file.map.locate(defect->site, defect->index) : "--tiles", defect->cause));
    }
  }
  if (!arguments.fp8_scale) return file;
  if (const auto* graph = std::get_if<Graph>(&program)) {
    file.before_fp8 = std::exchange(program, quantize(*graph, *arguments.fp8_scale));
  } else if (path == arguments.file) {
    throw InputError("--fp8-scale takes a graph; a tile program's types are fixed");
  }
  return file;
}

Case load_case(const Arguments& arguments, const Verifier& verifier) {
  const Model file = load_model(arguments.file, arguments);
  Case content = file.content;
  if (arguments.seed) content.seed = *arguments.seed;
  content.allowed.finite_scratch = content.allowed.finite_scratch || arguments.finite_scratch;
  content.allowed.finite_values = content.allowed.finite_values || arguments.assume_finite;
  if (!arguments.second_file.empty()) {
    Model second = load_model(arguments.second_file, arguments);
    require_same_weights(file, second);
    content.target = std::move(second.content.program);
  } else if (content.target && !file.has_header && names_passes(arguments)) {
    warn(fmt::format("passes are given, so the second program in the '#>' lines of {} is not checked", arguments.file));
    content.target.reset();
  } else if (content.target && !content.passes.empty()) {
    warn(fmt::format("{} holds two programs, which are compared as they are; its passes are not run", arguments.file));
  }
  choose_case_passes(content, file.has_header, arguments, verifier);
  return content;
}

void require_safe_source(const Outcome& outcome, const Case& content, const Arguments& arguments) {
  if (outcome.result != Result::Fail || outcome.finding.pass != kBlameSource || !content.target) return;
  std::string story = outcome.finding.story;
  story.pop_back();
  throw InputError(fmt::format("{} is not safe itself, so nothing can be said to refine it: {}\n{}", arguments.file,
                               outcome.finding.headline, story));
}

}  // namespace tileproof::cli
