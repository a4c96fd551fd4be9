#include "props/jobs/compiling.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/size_limits.h"
#include "interp/tile/tile_interpreter.h"
#include "props/findings/listing.h"
#include "props/oracles/explain.h"
#include "props/oracles/structure.h"

namespace tileproof {
namespace {

/// Holds the external pass to what can be seen without running its result, which later passes and engines rely on.
/// It then throws PassFault with a whole finding.
void add_guard(Pass& pass, const std::shared_ptr<OutsidePass>& external) {
  pass.run = [run = pass.run, stage = pass.stage, external](const Program& given, const PassContext& context) {
    std::optional<Finding> finding;
    std::string shown;
    try {
      Program result = run(given, context);
      finding = static_finding(result);
      std::optional<std::string> change = interface_change(given, result, context.allowed);
      const auto* tiles = std::get_if<TileProgram>(&given);
      if (tiles != nullptr && is_placed(*tiles) && !is_placed(std::get<TileProgram>(result)))
        change = "the buffers have no addresses";
      if (auto neglect = tiles == nullptr ? stage_fault(stage, given, result) : std::nullopt) {
        neglect->front() = static_cast<char>(std::toupper(neglect->front()));
        finding = {.kind = FindingKind::Contract,
                   .headline = "the pass does not do its stage's job",
                   .story = *neglect + ".\n"};
      }
      if (change)
        finding = {.kind = FindingKind::Interface, .headline = "the interface changes", .story = *change + ".\n"};
      if (!finding) return result;
      shown = listing(given, result);
    } catch (const PassFault& fault) {
      finding = fault.finding;
      shown = listing(given);
    }
    finding = external->confirmed(std::move(*finding));
    finding->blame = Blame::of_pass(external->name());
    finding->listing = std::move(shown);
    finding->steps = static_cast<std::int64_t>(count_steps(given));
    throw PassFault(std::move(*finding));
  };
}

}  // namespace

std::optional<Finding> static_finding(const Program& program) {
  const auto* tiles = std::get_if<TileProgram>(&program);
  const auto fault = tiles != nullptr ? interp::find_static_fault(*tiles) : std::nullopt;
  if (!fault) return std::nullopt;
  Finding finding = explain_fault(*tiles, {}, {fault}, nullptr, {});
  finding.blame = Party::Source;
  finding.listing = listing(program);
  return finding;
}

TileProgram compile_model(Program program, const PassOptions& options, TileInput treatment, const Progress& progress,
                          Graph* plan) {
  const bool is_graph = std::holds_alternative<Graph>(program);
  const PassSetup setup = set_up_passes(options, Workload::OneProgram);
  Pipeline known = setup.verifier.passes;
  if (setup.verifier.external) add_guard(known.back(), setup.verifier.external);
  if (treatment == TileInput::AsItIs) make_placement_lenient(known, is_graph);
  CompileOptions chosen = compile_options(options);
  if (!is_graph && treatment == TileInput::AsItIs && !chooses_passes(options)) chosen.level = 0;
  Pipeline pipeline;
  for (const std::string& name : chosen_passes(setup, chosen, is_graph)) pipeline.push_back(find_pass(name, known));
  // A pass that follows `place` has the last word on addresses.
  const bool ends_placed = std::ranges::count(pipeline, Stage::Place, &Pass::stage) > 0;
  if (treatment == TileInput::AsItIs && !ends_placed)
    pipeline.push_back(*std::ranges::find(known, Stage::Place, &Pass::stage));
  if (is_graph || ends_placed || treatment == TileInput::AsItIs)
    std::visit([](const auto& form) { require_room(form); }, program);
  if (is_graph) require_lowerable(std::get<Graph>(program));
  for (std::size_t index = 0; index < pipeline.size(); ++index) {
    progress(fmt::format("compiling: {}, pass {} of {}", pipeline[index].name, index + 1, pipeline.size()));
    program = pipeline[index].run(std::move(program), {options.allowed});
    if (plan != nullptr && pipeline[index].stage == Stage::Plan) *plan = std::get<Graph>(program);
  }
  warn_of_limits(std::get<TileProgram>(program), options.host_bytes);
  return std::get<TileProgram>(std::move(program));
}

}  // namespace tileproof
