#include "cli/shared/models.h"

#include <fmt/format.h>

#include <utility>

#include "cli/shared/mlir.h"
#include "cli/shared/named_files.h"
#include "cli/shared/onnx.h"
#include "cli/shared/output.h"
#include "compiler/io/files.h"
#include "compiler/ir/assumptions.h"
#include "compiler/plan/quantize.h"
#include "props/jobs/compiling.h"

namespace tileproof::cli {
namespace {

Model load_text(const std::string& path) {
  const std::string text = read_file(path, FileKind::Text);
  if (looks_like_onnx(text))
    throw InputError(fmt::format("{} is not text, and seems to be an ONNX model; give it the extension .onnx", path));
  CaseFile file = parse_case(text, path);
  if (file.content.mlir)
    throw InputError(fmt::format("{} is MLIR, which only check, prove, shrink and corpus take", path));
  return {std::move(file)};
}

void apply_options(Program& program, const ModelOptions& options, const SourceMap& map) {
  if (options.tiles) {
    std::visit([&](auto& form) { form.machine.tiles = *options.tiles; }, program);
    if (const auto defect = find_defect(program)) {
      const bool in_file = defect->site != Defect::Site::Machine;
      throw InputError(
          fmt::format("{}: {}", in_file ? map.locate(defect->site, defect->index) : "--tiles", defect->cause));
    }
  }
  if (const auto* graph = std::get_if<Graph>(&program); graph != nullptr && options.fp8_scale)
    program = quantize(*graph, *options.fp8_scale);
}

}  // namespace

Model load_model(const std::string& path, const Subject& subject, bool feeds_inputs) {
  require_input_once(files_read(subject));
  if (subject.passes.outside.mlir_opt) throw InputError(fmt::format("--mlir-opt does not run on {} here", path));
  const ModelOptions& options = subject.model;
  if (!is_onnx(subject.file) && !is_onnx(subject.second_file)) {
    if (!options.dims.empty()) throw InputError("--dim is for the symbolic extents of an ONNX model");
    if (!options.inputs.empty() && !feeds_inputs) throw InputError("--input is for run, or for an ONNX model");
  }
  Model file = is_onnx(path) ? load_onnx(path, options, feeds_inputs) : load_text(path);
  for (const std::string& warning : file.warnings) warn(warning);
  if (file.imported && !file.imported->weights.empty() && !subject.passes.print_after.empty())
    warn("what --print-after prints lacks the model's weights; 'compile --save-plan FILE' writes a plan with them");
  // Two models are judged as they are written.
  if (file.imported && (subject.are_apart || !is_onnx(subject.second_file))) restructure(file, subject.passes);
  if (file.restructuring) apply_options(file.restructuring->program, {.tiles = options.tiles}, file.map);
  file.folder = std::filesystem::path(path).parent_path();
  Program& program = file.content.program;
  if (options.fp8_scale && path == subject.file && !std::holds_alternative<Graph>(program))
    throw InputError("--fp8-scale takes a graph; a tile program's types are fixed");
  if (options.fp8_scale && std::holds_alternative<Graph>(program)) file.before_fp8 = program;
  apply_options(program, options, file.map);
  if (file.before_fp8) apply_options(*file.before_fp8, {.tiles = options.tiles}, file.map);
  if (file.content.target) apply_options(*file.content.target, options, {.file = path});
  return file;
}

Question load_question(const Subject& subject, const PassSetup& setup) {
  if (setup.mlir) return {load_mlir_case(subject, setup)};
  const Model file = load_model(subject.file, subject);
  Case content = file.content;
  if (subject.seed) content.seed = *subject.seed;
  content.allowed = either(content.allowed, subject.passes.allowed);
  if (!subject.second_file.empty()) {
    Model second = load_model(subject.second_file, subject);
    content.target = std::move(second.content.program);
    name_weights_by_value(content, file, second);
    // Each may have been saved beside the other, as a finding and its `.after` are.
    if (file.version == 1 || second.version == 1) lift_loopback_rule(content);
  } else if (content.target && !file.has_header && names_passes(subject.passes)) {
    warn(fmt::format("passes are given, so the second program in the '#>' lines of {} is not checked", subject.file));
    content.target.reset();
  } else if (content.target && !content.passes.empty()) {
    warn(fmt::format("{} holds two programs, which are compared as they are; its passes are not run", subject.file));
  }
  if (content.target && subject.second_file.empty()) name_weights_by_value(content, file, file);
  const Assumptions assumed = either(content.allowed, assumptions_of(content.program));
  if (is_any(content.target ? either(assumed, assumptions_of(*content.target)) : assumed))
    content.non_finite_weight = find_non_finite_weight(file);
  choose_case_passes(content, file.has_header, setup);
  Question question{std::move(content), file.restructuring};
  if (question.restructuring) question.restructuring->seed = question.content.seed;
  return question;
}

std::string quantised_text(const ModelOptions& options) {
  if (!options.fp8_scale) return "";
  return fmt::format(
      "  the claim is about the graph as quantised by --fp8-scale={}; 'run --check' measures what quantising costs\n",
      *options.fp8_scale);
}

Model load_leniently(const std::string& path, const Subject& subject, bool feeds_inputs) {
  Model model = load_model(path, subject, feeds_inputs);
  if (auto* program = std::get_if<TileProgram>(&model.content.program)) excuse_loopbacks(*program);
  return model;
}

}  // namespace tileproof::cli
