#include <fmt/format.h>

#include <algorithm>

#include "cli/shared/models.h"
#include "cli/shared/named_files.h"
#include "cli/shared/options.h"
#include "cli/shared/output.h"
#include "cli/shared/progress.h"
#include "cli/shared/tensors.h"
#include "compiler/io/files.h"
#include "compiler/ir/size_limits.h"
#include "props/jobs/compiling.h"
#include "props/jobs/run_job.h"
#include "props/process/system.h"
#include "sim/profile.h"

namespace tileproof::cli {
namespace {

/// What a run has to say, in both of its forms.
struct Report {
  std::string text{};
  Json json{};
};

Json add_comparison(Report& report, const Comparison& comparison, bool at_top_level) {
  const Accuracy& accuracy = comparison.accuracy;
  report.text += verdict_line(comparison.verdict,
                              fmt::format("against {}: largest error {:.6f}, cosine {:.6f}{}", comparison.against,
                                          accuracy.max_abs_error, accuracy.cosine, comparison.causes));
  Json json{TILEPROOF_MEMBERS(accuracy, max_abs_error, cosine, relative_error, not_finite)};
  if (at_top_level) report.json.update(json);
  return json;
}

void add_saturation(Report& report, std::int64_t on_host, std::int64_t on_device) {
  report.json["saturated"] = on_host + on_device;
  if (on_host + on_device == 0) return;
  warn(
      fmt::format("{} values saturated in FP8, {} of inputs and parameters and {} in kernels; a larger scale would "
                  "hold them",
                  grouped(on_host + on_device), grouped(on_host), grouped(on_device)));
}

void add_checks(Report& report, const RunResult& result, int runs) {
  const Execution& execution = result.execution;
  report.json["runs"] = execution.first_to_differ.value_or(runs);
  if (execution.first_to_differ) {
    report.text += verdict_line(
        Verdict::Fail,
        fmt::format("run {} gives other outputs than the first, from the same inputs", *execution.first_to_differ));
  } else if (runs > 1) {
    report.text += fmt::format("all {} runs after one load give the same outputs, bit for bit\n", runs);
  }
  if (execution.broke_assumption) report.text += "the run stored an Inf or NaN, which the program assumes away\n";
  if (result.check) add_comparison(report, *result.check, true);
  if (const auto& plain = result.unrounded) {
    report.json["unrounded"] = {TILEPROOF_MEMBERS(*plain, max_abs_error, cosine)};
    if (!result.checked_unrounded) {
      report.text += fmt::format("      against plain F32, with nothing rounded: largest error {:.6f}, cosine {:.6f}\n",
                                 plain->max_abs_error, plain->cosine);
    }
  }
  if (result.engines_differ) report.text += verdict_line(Verdict::Fail, "the two engines must give the same bits");
  if (result.expectation) report.json["expect"] = add_comparison(report, *result.expectation, !result.check);
  if (result.verdict) report.json["verdict"] = verdict_word(*result.verdict);
}

}  // namespace

Exit run_command(const RunOptions& options, bool json) {
  const auto start = std::chrono::steady_clock::now();
  const Subject& subject = options.subject;
  Paths written = files_in(options.outputs);
  written.push_back(options.profile);
  const std::int64_t to_standard_output = std::ranges::count(written, kStandardStream);
  if (to_standard_output + (json ? 1 : 0) > 1)
    throw InputError("standard output can take only one of --json, --profile - and --output NAME=-");
  const Model loaded = load_leniently(subject.file, subject, true);
  require_sources_kept({files_read(subject), files_in(options.expected), weight_paths(loaded)}, written);
  const Program& model = loaded.content.program;
  if (const auto finding = static_finding(model)) return report_finding(*finding, json);
  if (options.runs > 1 && options.on_interpreter)
    throw InputError("--runs needs the simulator: the interpreter starts each run afresh");
  std::visit([](const auto& form) { require_runnable(form); }, model);
  const Progress milestone = milestones_for(model);
  const TileProgram program = compile_model(model, subject.passes, TileInput::AsItIs, milestone);
  require_runnable(program);
  const double compile_seconds = seconds_since(start);
  const auto files = by_output(options.outputs, "--output", program, loaded);
  Reference expected = expected_outputs(program, loaded, options.expected);
  milestone("reading and drawing values");
  Inputs inputs = gather_inputs(loaded, subject);
  const auto save = [&](const Tensors& outputs) {
    save_outputs(outputs, files, loaded);
    if (!options.profile.empty())
      write_file(options.profile, sim::profile_page(program, model_timeline(program), program.name));
  };
  const RunResult result = run_program({.program = program,
                                        .model = model,
                                        .as_written = loaded.as_written(),
                                        .inputs = std::move(inputs.device),
                                        .inputs_as_written = std::move(inputs.as_written),
                                        .on_interpreter = options.on_interpreter,
                                        .threads = job_count(options.jobs),
                                        .runs = options.runs,
                                        .check = options.check,
                                        .expected = std::move(expected),
                                        .progress = milestone,
                                        .on_outputs = save});
  const Execution& run = result.execution;
  if (run.finding) return report_finding(*run.finding, json);

  const Cycles cycles = model_cycles(program);
  const std::vector<std::string> assumed = assumption_names(program.assumptions);
  Report report{
      fmt::format("{} modelled cycles{}\ncompiled in {:.2f} s; the {} took {:.2f} s\n", grouped(cycles),
                  assumption_text({.assumed = assumed}), compile_seconds,
                  options.on_interpreter ? "interpreter" : "simulator", run.load_seconds + run.execute_seconds),
      {{"cycles", cycles},
       {"engine", options.on_interpreter ? "interp" : "sim"},
       {"assumptions", assumed},
       {"seconds", {{"compile", compile_seconds}, {"load", run.load_seconds}, {"execute", run.execute_seconds}}}}};
  add_saturation(report, inputs.saturated, run.saturated);
  add_checks(report, result, options.runs);
  if (json) {
    print_json(report.json);
  } else if (to_standard_output > 0) {
    fmt::print(stderr, "{}", report.text);
  } else {
    print(report.text);
  }
  return exit_of(result.verdict.value_or(Verdict::Pass));
}

}  // namespace tileproof::cli
