#include "props/jobs/pass_setup.h"

#include <fmt/format.h>

#include <algorithm>
#include <limits>

#include "compiler/io/files.h"
#include "compiler/ir/text.h"
#include "compiler/passes/graph/fuse_output.h"
#include "props/outside/external_pass.h"
#include "props/outside/mlir_pipeline.h"

namespace tileproof {
namespace {

/// Makes the pass print and explain where the options ask, and keep to their limits.
Pass obeying(Pass pass, const PassOptions& options) {
  const bool prints = std::ranges::any_of(options.print_after,
                                          [&](const std::string& name) { return name == "all" || name == pass.name; });
  if (!prints && !options.explain && !options.fuse_at && !options.host_bytes) return pass;
  pass.run = [real = pass, options, prints](Program program, PassContext context) {
    if (options.explain)
      context.listener = [&](const std::string& line) { fmt::print(stderr, "{}: {}\n", real.name, line); };
    if (options.fuse_at && std::ranges::count(real.variants, *options.fuse_at) > 0)
      context.only_variant = *options.fuse_at;
    if (options.host_bytes) {
      context.host_bytes =
          static_cast<Bytes>(std::min<std::uint64_t>(*options.host_bytes, std::numeric_limits<Bytes>::max()));
    }
    const bool is_forced = options.force_fusion && !context.only_variant.empty();
    program = (is_forced ? on_form(force_fusion) : real.run)(std::move(program), context);
    if (prints) fmt::print(stderr, "# after {}\n{}", real.name, to_text(program));
    return program;
  };
  return pass;
}

/// Whether a finding that blames `name` could mean something else.
bool is_taken(const std::string& name, const Pipeline& passes) {
  return !Blame::named(name).is_pass() || std::ranges::count(passes, name, &Pass::name) > 0;
}

/// A rule of graphs sets `after`.
void add_rule(Pipeline& passes, const std::string& path, const OutsideOptions& outside, std::string& after) {
  Pass pass = rule_pass(read_rule(path));
  pass.may_round = outside.may_round;
  if (pass.stage == Stage::Source) {
    if (!after.empty() && after != kSource)
      throw InputError(fmt::format("{}: a rule of graphs runs before planning, and not after '{}'", path, after));
    after = kSource;
  }
  if (is_taken(pass.name, passes) || pass.name == kExternalPass)
    throw InputError(fmt::format("{}: the name '{}' is taken; give the rule another", path, pass.name));
  passes.push_back(pass);
}

void add_external(Verifier& verifier, const OutsideOptions& outside, Workload workload) {
  const std::string name = outside.name.value_or(std::string(kExternalPass));
  // `--print-after all` means every pass.
  if (is_taken(name, verifier.passes) || name == "all")
    throw InputError(fmt::format("--pass-name: the name '{}' is taken; give the pass another", name));
  const auto external =
      std::make_shared<ExternalPass>(ExternalOptions{.name = name,
                                                     .command = outside.command.value_or(""),
                                                     .plugin = outside.plugin.value_or(""),
                                                     .function = outside.function,
                                                     .stage = stage_after(outside.after),
                                                     .json = outside.format == PassFormat::Json,
                                                     .server = outside.server,
                                                     .always_twice = workload == Workload::OneProgram});
  external->set_timeout(verifier.pass_timeout);
  if (workload == Workload::ManyPrograms && !outside.function) external->require_start();
  verifier.external = external;
  verifier.passes.push_back(external_row(external, outside.may_round));
}

std::shared_ptr<const MlirOpt> add_mlir(Verifier& verifier, const OutsideOptions& outside) {
  const std::string name = outside.name.value_or(std::string(kMlirPass));
  if (is_taken(name, verifier.passes))
    throw InputError(fmt::format("--pass-name: the name '{}' is taken; give the pass another", name));
  const auto tool = std::make_shared<MlirOpt>(*outside.mlir_opt, verifier.pass_timeout);
  verifier.mlir = std::make_shared<MlirPipeline>(name, *tool);
  return tool;
}

/// With the outside passes that the pipeline lacks.
std::vector<std::string> joined(std::vector<std::string> pipeline, Joining joining) {
  std::erase_if(joining.passes, [&](const std::string& name) { return std::ranges::count(pipeline, name) > 0; });
  return join_passes(std::move(pipeline), joining);
}

void require_form(const Joining& joining, bool is_graph) {
  if (!is_graph && joins_graphs(joining)) {
    throw InputError(fmt::format("with --after {}, '{}' takes a graph, and this is a tile program", joining.after,
                                 joining.passes.front()));
  }
}

}  // namespace

PassSetup set_up_passes(const PassOptions& options, Workload workload) {
  check_options(options.outside);
  if (options.force_fusion && !options.fuse_at)
    throw InputError("--force-fusion needs a place: give --fuse-at consumer or --fuse-at producer");
  if (workload == Workload::ManyPrograms) require_something_to_round(options.outside);
  Verifier verifier{.pass_timeout = options.timeout.value_or(std::chrono::minutes(2))};
  if (verifier.pass_timeout.count() <= 0) throw InputError("--pass-timeout must be more than 0");
  std::string after = options.outside.after;
  for (const std::string& path : options.outside.rules) add_rule(verifier.passes, path, options.outside, after);
  if (has_external(options.outside)) add_external(verifier, options.outside, workload);
  Joining joining{.after = after, .known = verifier.passes};
  for (const Pass& pass : verifier.passes) {
    if (pass.level == kOutsideLevel) joining.passes.push_back(pass.name);
  }
  check_joining(joining);
  for (const std::string& name : options.print_after) {
    if (name != "all") find_pass(name, verifier.passes);
  }
  for (Pass& pass : verifier.passes) pass = obeying(std::move(pass), options);
  std::shared_ptr<const MlirOpt> mlir = options.outside.mlir_opt ? add_mlir(verifier, options.outside) : nullptr;
  return {options, std::move(verifier), std::move(joining), std::move(mlir)};
}

Rule read_rule(const std::string& path) { return parse_rule(read_file(path, FileKind::Text), path); }

CompileOptions compile_options(const PassOptions& options) {
  CompileOptions chosen{.passes = options.passes, .without = options.without, .allowed = options.allowed};
  if (options.level) chosen.level = *options.level;
  if (!options.under_test.empty() && !chosen.passes) chosen.passes = {options.under_test};
  return chosen;
}

std::vector<std::string> chosen_passes(const PassSetup& setup, CompileOptions chosen, bool is_graph) {
  require_form(setup.joining, is_graph);
  const Joining& joining = setup.joining;
  if (!is_graph && !joining.passes.empty() && !chooses_passes(setup.options)) {
    chosen.passes.emplace();
    if (joining.after == required_pass(Stage::Place).name) chosen.passes->push_back(joining.after);
  }
  return joined(map_each(choose_pipeline(chosen, is_graph, joining.known), &Pass::name), joining);
}

void adopt_external(Case& content, const Verifier& verifier) {
  if (verifier.external) std::ranges::replace(content.passes, std::string(kExternalPass), verifier.external->name());
}

void choose_case_passes(Case& content, bool has_header, const PassSetup& setup) {
  adopt_external(content, setup.verifier);
  if (!content.target) require_something_to_round(setup.options.outside);
  if (content.target && names_passes(setup.options))
    throw InputError("two programs are compared as they are, with no passes");
  const bool is_graph = std::holds_alternative<Graph>(content.program);
  if (content.target) {
    content.may_round = content.may_round || setup.options.outside.may_round;
    content.passes.clear();
  } else if (chooses_passes(setup.options) || (!has_header && (is_graph || !setup.joining.passes.empty()))) {
    content.passes = chosen_passes(setup, compile_options(setup.options), is_graph);
  } else {
    require_form(setup.joining, is_graph);
    content.passes = joined(std::move(content.passes), setup.joining);
  }
}

}  // namespace tileproof
