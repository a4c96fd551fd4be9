#include "compiler/driver/pipeline.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/driver/planning.h"
#include "compiler/driver/pricing.h"
#include "compiler/ir/scanner.h"
#include "compiler/lower/lower.h"
#include "compiler/passes/graph/compose_copies.h"
#include "compiler/passes/graph/fuse_add_gelu.h"
#include "compiler/passes/graph/fuse_output.h"
#include "compiler/passes/graph/widen_sums.h"
#include "compiler/passes/source/restructuring.h"
#include "compiler/passes/tile/coalesce_copies.h"
#include "compiler/passes/tile/drop_clears.h"
#include "compiler/passes/tile/drop_tail_clears.h"
#include "compiler/passes/tile/drop_zero_clears.h"
#include "compiler/passes/tile/fuse_reduce.h"
#include "compiler/passes/tile/join_exchanges.h"
#include "compiler/passes/tile/keep_clears.h"
#include "compiler/passes/tile/merge_fills.h"
#include "compiler/passes/tile/place.h"
#include "compiler/passes/tile/reduction_copies.h"
#include "compiler/passes/tile/work_in_place.h"

namespace tileproof {
namespace {

Graph fuse_output_on_timeline(Graph graph, const PassContext& context) {
  Pricer pricer(graph);
  Graph fused = fuse_output(graph, std::ref(pricer), context);
  if (!pricer.is_exact()) context.explain("these prices are of the sections around each cast, compiled alone");
  if (pricer.confirms(graph, fused)) return fused;
  context.explain(
      "all refused: on the whole timeline, they are slower than not fusing, or their exchange tables too large");
  return graph;
}

bool is_listed(const std::vector<std::string>& names, const Pass& pass) {
  return std::ranges::count(names, pass.name) > 0;
}

Pipeline priced_where_they_ask(Pipeline passes) {
  for (Pass& pass : passes) {
    if (pass.must_pay) pass = only_if_it_pays(std::move(pass));
  }
  return passes;
}

}  // namespace

const Pipeline& builtin_passes() {
  static const Pipeline table = priced_where_they_ask({
      roll_layers_pass(),
      recognise_attention_pass(),
      cancel_transposes_pass(),
      join_projections_pass(),
      widen_sums_pass(),
      plan_jointly_pass(),
      plan_pass(),
      compose_copies_pass(),
      fuse_add_gelu_pass(),
      fuse_output_pass(on_form(fuse_output_on_timeline)),
      lower_pass(),
      coalesce_copies_pass(),
      seed_in_place_pass(),
      bypass_output_pass(),
      fuse_reduce_pass(),
      drop_clears_pass(),
      merge_fills_pass(),
      join_exchanges_pass(),
      work_in_place_pass(),
      drop_tail_clears_pass(),
      keep_clears_pass(),
      place_pass(),
      drop_zero_clears_pass(),
      drop_stale_clears_pass(),
  });
  return table;
}

const Pass& required_pass(Stage stage) {
  return *std::ranges::find_if(builtin_passes(),
                               [&](const Pass& pass) { return pass.stage == stage && pass.level == 0; });
}

const Pass& find_pass(std::string_view name, const Pipeline& passes) {
  if (const auto found = std::ranges::find(passes, name, &Pass::name); found != passes.end()) return *found;
  const auto names = map_each<std::string_view>(passes, &Pass::name);
  throw InputError(fmt::format("there is no pass '{}'{}", name, suggestion_or_list(name, names, "passes")));
}

Pipeline choose_pipeline(const CompileOptions& options, bool for_graph, const Pipeline& known) {
  for (const std::string& name : options.without) {
    const Pass& pass = find_pass(name, known);
    if (for_graph && pass.level == 0 && takes_graph(pass.stage) && pass.stage != Stage::Source) {
      throw InputError(fmt::format("a graph cannot be compiled without '{}'", name));
    }
  }
  Pipeline pipeline;
  pipeline.reserve(known.size());
  for (const Pass& pass : known) {
    const bool wanted = options.passes ? for_graph && pass.level == 0 && !is_listed(*options.passes, pass)
                                       : pass.level <= options.level;
    if (wanted && (for_graph || !takes_graph(pass.stage))) pipeline.push_back(pass);
  }
  for (const std::string& name : options.passes.value_or(std::vector<std::string>{})) {
    pipeline.push_back(find_pass(name, known));
    if (!for_graph && takes_graph(pipeline.back().stage))
      throw InputError(fmt::format("'{}' takes a graph, not a tile program", name));
  }
  if (for_graph) {
    // A tile pass that is listed after `place` stays there.
    const bool place_is_listed = options.passes && is_listed(*options.passes, required_pass(Stage::Place));
    std::ranges::stable_sort(pipeline, {}, [&](const Pass& pass) {
      const Stage usual = pass.after_placement ? Stage::Place : pass.stage;
      // The planner of level 0 only fills in what another has left open.
      return std::pair(place_is_listed ? std::min(pass.stage, Stage::Tile) : usual,
                       pass.stage == Stage::Plan && pass.level == 0);
    });
    const auto lowers_twice = [](const Pass& a, const Pass& b) {
      return a.stage == Stage::Lower && b.stage == Stage::Lower;
    };
    if (std::ranges::adjacent_find(pipeline, lowers_twice) != pipeline.end())
      throw InputError("a graph can be lowered only once");
  }
  std::erase_if(pipeline, [&](const Pass& pass) { return is_listed(options.without, pass); });
  return pipeline;
}

Program run_pipeline(Program program, const Pipeline& pipeline, Assumptions allowed, const AfterPass& after_pass) {
  for (const Pass& pass : pipeline) {
    program = pass.run(std::move(program), {allowed});
    if (after_pass) after_pass(pass, program);
  }
  return program;
}

TileProgram compile(Program program, const CompileOptions& options) {
  const Pipeline pipeline = choose_pipeline(options, std::holds_alternative<Graph>(program));
  return std::get<TileProgram>(run_pipeline(std::move(program), pipeline, options.allowed));
}

}  // namespace tileproof
