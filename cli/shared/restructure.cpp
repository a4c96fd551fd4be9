#include <fmt/format.h>

#include <algorithm>

#include "cli/shared/models.h"
#include "compiler/io/onnx/import.h"
#include "compiler/ir/declared_kernels.h"
#include "compiler/passes/source/restructuring.h"

namespace tileproof::cli {

void restructure(Model& model, const PassOptions& options) {
  const auto has = [](const std::vector<std::string>& names, std::string_view name) {
    return std::ranges::count(names, name) > 0;
  };
  const std::vector<std::string> listed = compile_options(options).passes.value_or(std::vector<std::string>{});
  const auto is_listed = [&](const Pass& pass) { return restructures(pass) && has(listed, pass.name); };
  if (std::ranges::any_of(builtin_passes(), is_listed)) return;

  Program& program = model.content.program;
  Case steps{program};
  for (const Pass& pass : builtin_passes()) {
    if (!restructures(pass) || has(options.without, pass.name)) continue;
    Program result = pass.run(program, {});
    if (has(options.print_after, pass.name) || has(options.print_after, "all"))
      fmt::print(stderr, "# after {}\n{}", pass.name, to_text(result));
    if (result != program) steps.passes.push_back(pass.name);
    program = std::move(result);
  }
  if (steps.passes.empty()) return;
  model.restructuring = std::move(steps);
  onnx::join_weights(std::get<Graph>(program), model.imported->weights);
  remove_unused_kernels(std::get<Graph>(program));
}

void add_restructuring(Outcome& outcome, const Outcome& restructuring) {
  outcome.fired.insert(outcome.fired.begin(), restructuring.fired.begin(), restructuring.fired.end());
  outcome.as_reals = outcome.as_reals || restructuring.as_reals;
  for (const auto& [kind, count] : restructuring.obligations) outcome.obligations[kind] += count;
}

}  // namespace tileproof::cli
