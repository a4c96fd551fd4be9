#include <fmt/format.h>
#include <fmt/ranges.h>

#include <csignal>

#include "cli/option_groups.h"
#include "cli/shared/installed.h"
#include "cli/shared/output.h"
#include "compiler/ir/errors.h"
#include "compiler/ir/scanner.h"
#include "props/generators/families.h"
#include "props/oracles/outside_pass.h"

namespace tileproof::cli {
namespace {

std::string folder_line(std::string_view name) {
  const auto folder = installed_folder(name);
  return folder ? fmt::format("\nThe {} are in {}", name, folder->string()) : "";
}

std::string example_text(const std::string& example) {
  const bool reads_examples = example.find("examples/") != std::string::npos;
  return "Example: tileproof " + example + (reads_examples ? folder_line("examples") : "");
}

std::string option_suggestion(const CLI::App& command, const std::vector<std::string>& unread) {
  const auto options = map_each(command.get_options(), [](const CLI::Option* option) { return option->get_name(); });
  const std::vector<std::string_view> known(options.begin(), options.end());
  const auto word = std::ranges::find_if(unread, [](const std::string& each) { return each.starts_with("--"); });
  return word == unread.end() ? "" : suggestion(word->substr(0, word->find('=')), known);
}

/// Later releases of CLI11 wrap the help, which would cut examples and paths, and the lists that completion reads.
void keep_lines_whole(auto& formatter) {
  constexpr std::size_t kWidth = 10'000;
  if constexpr (requires { formatter.right_column_width(kWidth); }) {
    formatter.right_column_width(kWidth);
    formatter.footer_paragraph_width(kWidth);
  }
}

CLI::Option* positional(CLI::App* to, const std::string& name, auto& value, const std::string& help) {
  return to->add_option(name, value, help)->type_name("");
}

class CommandLine {
 public:
  CommandLine() {
    keep_lines_whole(*app_.get_formatter());
    app_.set_version_flag("--version", "tileproof " TILEPROOF_VERSION);
    app_.require_subcommand(1);
    app_.footer(
        "Exit codes: 0 the claim holds, 1 a fault was found, 2 bad usage or input, 3 no verdict, 4 a fault in "
        "tileproof.\n'tileproof COMMAND --help' gives a command's options and an example. NO_COLOR turns colour off." +
        folder_line("docs") + folder_line("examples"));
    add_verify();
    add_report();
    add_generate();
    add_check();
    add_prove();
    add_shrink();
    add_mutants();
    add_corpus();
    add_compile();
    add_run();
    add_cost();
    command(app_, "passes", "List the passes", "passes", [this] { return passes_command(json_); });
  }

  Exit run(int argc, char** argv) {
    try {
      // CLI11 takes the words last first.
      std::vector<std::string> words(argv + std::min(argc, 1), argv + argc);
      if (!words.empty() && words.front() == "help") {
        words.erase(words.begin());
        words.emplace_back("--help");
      }
      std::ranges::reverse(words);
      app_.parse(words);
    } catch (const CLI::Success& done) {
      app_.exit(done);
      return Exit::Holds;
    } catch (const CLI::ParseError& error) {
      json_ = std::count(argv, argv + argc, std::string_view("--json")) > 0;
      throw InputError(usage_message(error));
    }
    try {
      return chosen_();
    } catch (const PassFault& fault) {
      return report_finding(fault.finding, json_);
    }
  }

  bool wants_json() const { return json_; }

 private:
  std::string usage_message(const CLI::ParseError& error) {
    CLI::App* reached = &app_;
    std::string typed = app_.get_name();
    while (!reached->get_subcommands().empty()) {
      reached = reached->get_subcommands().front();
      typed += ' ' + reached->get_name();
    }
    const std::vector<std::string> unread = reached->remaining();
    const auto commands = map_each<std::string_view>(reached->get_subcommands({}), &CLI::App::get_name);
    if (!commands.empty() && unread.empty()) return "no command was given\n\n" + app_.help();
    const std::string cause =
        commands.empty() ? error.what() + option_suggestion(*reached, unread)
                         : fmt::format("there is no command '{}'{}", unread[0], suggestion(unread[0], commands));
    return fmt::format("{}\nSee '{} --help'.", cause, typed);
  }

  CLI::App* command(CLI::App& parent, const std::string& name, const std::string& summary, const std::string& example,
                    const std::function<Exit()>& run) {
    CLI::App* added = parent.add_subcommand(name, summary);
    added->footer(example_text(example));
    added->add_flag("--json", json_, "Print one JSON object");
    added->callback([this, run] { chosen_ = run; });
    return added;
  }

  /// A command, and the options that it alone fills in and reads.
  template <typename Options>
  std::pair<CLI::App*, Options&> command(CLI::App& parent, const std::string& name, const std::string& summary,
                                         const std::string& example, Exit (*run)(const Options&, bool)) {
    const auto options = std::make_shared<Options>();
    return {command(parent, name, summary, example, [=, this] { return run(*options, json_); }), *options};
  }

  static void family_option(CLI::App* to, std::vector<std::string>& families) {
    to->add_option("--family", families,
                   fmt::format("Generate only these families: {}", fmt::join(family_names(), ", ")))
        ->delimiter(',')
        ->type_name("NAME");
  }

  void add_verify() {
    auto [to, options] = command(app_, "verify", "Generate programs, check every pass, shrink what fails",
                                 "verify --time 90s", verify_command);
    positional(to, "PATH", options.paths, "Programs to start from, or folders of them: .graph, .tile or .onnx");
    count_option(to, "--seed", options.seed, "The same seed gives the same cases (default: a fresh one)");
    count_option(to, "--cases", options.cases, "Stop after this many cases");
    time_option(to, "--time", options.time, "Stop after this long (default: 30s, unless --cases is given)");
    jobs_option(to, options.jobs);
    family_option(to, options.families);
    to->add_flag("--fail-fast", options.fail_fast, "Stop at the first finding that is not known, and shrink it");
    to->add_option("--since", options.since, "An earlier night: start from its pool, and replay its findings")
        ->type_name("DIR");
    to->add_option("--shard", options.shard, "Run only the cases whose index is I modulo N")->type_name("I/N");
    text_option(to, "--out", options.out,
                "Keep the campaign and its reports here (default: findings, if there are any)")
        ->type_name("DIR");
    to->add_flag("--resume", options.resume, "Go on with the campaign in --out");
    to->add_flag("--begin", options.begin, "Only record the campaign in --out, for --resume to run");
    count_option(to, "--validate-every", options.validate_every,
                 "Also validate every Nth case for all inputs; 0 for none (default: 8)");
    machine_option(to, options.machine);
    to->add_option("--pass", options.passes.under_test, "Aim the search at this built-in pass")->type_name("NAME");
    outside_options(to, options.passes.outside);
    corpus_option(to, options.corpus);
    timeout_option(to, options.passes);
  }

  void add_report() {
    auto [to, options] = command(app_, "report", "Merge the shards of a campaign, and judge the whole",
                                 "report night/shard-* --out night", report_command);
    positional(to, "DIR", options.folders, "Campaign folders, or folders of them")->required();
    to->add_option("--out", options.out, "Write the reports, the pool and night.json here")->type_name("DIR");
    to->add_option("--since", options.since, "An earlier night: tell new findings from still failing and fixed ones")
        ->type_name("DIR");
    outside_options(to, options.passes.outside);
    corpus_option(to, options.corpus);
    timeout_option(to, options.passes);
  }

  void add_generate() {
    auto [to, options] = command(app_, "generate", "Write the programs that a campaign would draw",
                                 "generate --seed 1 --cases 20 --family near-misses --out drawn", generate_command);
    count_option(to, "--seed", options.seed, "The same seed gives the same cases (default: a fresh one)");
    count_option(to, "--cases", options.cases, "How many to write (default: 100)");
    family_option(to, options.families);
    machine_option(to, options.machine);
    text_option(to, "--mlir-opt", options.mlir_opt, "Write MLIR, as for a campaign against this mlir-opt")
        ->type_name("CMD");
    to->add_option("--out", options.out, "Write a case file for each here")->required()->type_name("DIR");
  }

  void add_check() {
    auto [to, subject] = command(
        app_, "check", "Test on the interpreter that A is safe, that its passes are right, or that B refines it",
        "check examples/k_tail.tile examples/k_tail_uncleared.tile", check_command);
    positional(to, "A", subject.file, "A graph, an ONNX model, a tile program, MLIR or a saved case")->required();
    positional(to, "B", subject.second_file, "A program that should refine A");
    count_option(to, "--seed", subject.seed, "Of the drawn values (default: the case's, or 0)");
    subject_options(to, subject);
    timeout_option(to, subject.passes);
  }

  void add_prove() {
    auto [to, options] =
        command(app_, "prove", "The claims of check for every input and all junk; a rule, for every size",
                "prove examples/extend_fill.rule", prove_command);
    Subject& subject = options.subject;
    positional(to, "A", subject.file, "A graph, an ONNX model, a tile program, MLIR, a saved case or a rule");
    positional(to, "B", subject.second_file, "A program that should refine A");
    to->add_option("--pass", subject.passes.under_test,
                   "Prove this pass's rules, and validate it on many programs, or on A")
        ->type_name("NAME");
    to->add_flag("--lemmas", options.lemmas, "Prove what the other proofs lean on");
    time_option(to, "--timeout", options.timeout, "For each proof (default: 30s; up to 5m for a large model)");
    to->add_option("--smt2", options.smt2, "Write each query here, in SMT-LIB")->type_name("DIR");
    to->add_option("--out", options.out, "Where counterexamples are saved (default: findings)")->type_name("DIR");
    to->add_option("--corpus", options.corpus, "The corpus for the keep line of a finding")->type_name("DIR");
    count_option(to, "--seed", subject.seed, "Of the programs that --pass generates (default: 0)");
    count_option(to, "--cases", options.cases,
                 "How many programs --pass generates (default: 3000, unless --time is given)");
    time_option(to, "--time", options.time, "How long --pass validates programs");
    jobs_option(to, options.jobs, "Worker processes for --pass (default: one for each core)");
    machine_option(to, options.machine);
    subject_options(to, subject);
    timeout_option(to, subject.passes);
  }

  void add_shrink() {
    auto [to, options] = command(app_, "shrink", "Make a failing case minimal",
                                 "shrink examples/k_tail_uncleared.tile -o small.tile", shrink_command);
    Subject& subject = options.subject;
    positional(to, "CASE", subject.file, "A graph, an ONNX model, a tile program or a saved case")->required();
    positional(to, "B", subject.second_file, "A program that fails to refine it");
    to->add_option("-o", options.output_file, "Write the case here (default: standard output)")->type_name("FILE");
    to->add_option("--test", options.test,
                   "Keep the candidates on which this shell command, given their file, fails alike")
        ->type_name("CMD");
    time_option(to, "--time", options.time, "Stop after this long (default: 2m)");
    count_option(to, "--seed", subject.seed, "Of the drawn values (default: the case's, or 0)");
    subject_options(to, subject);
    timeout_option(to, subject.passes);
  }

  void add_mutants() {
    auto [to, options] = command(app_, "mutants", "Measure the verifier on faulty passes, lowerings and kernels",
                                 "mutants --only merge-fills/evenly-spaced --seeds 2", mutants_command);
    count_option(to, "--seeds", options.seeds, "Hunt each mutant under the seeds 1 to N (default: 10)");
    count_option(to, "--cases", options.cases, "When a mutant counts as a survivor (default: 20000)");
    to->add_option("--only", options.only, "Only this mutant, or those of this pass")
        ->delimiter(',')
        ->type_name("NAME");
    jobs_option(to, options.jobs);
  }

  void add_corpus() {
    CLI::App& corpus =
        *app_.add_subcommand("corpus", "Replay, extend and show the regression corpus")->require_subcommand(1);
    corpus.footer(example_text("corpus list"));
    const auto run = command(corpus, "run", "Replay every case", "corpus run", corpus_run_command);
    const auto add = command(corpus, "add", "Keep cases", "corpus add examples/reused_padding.tile --corpus my-corpus",
                             corpus_add_command);
    const auto list = command(corpus, "list", "Show the cases", "corpus list", corpus_list_command);
    positional(add.first, "CASE", add.second.files, "Saved findings, graphs or tile programs")->required();
    add.first->add_option("--known", add.second.known, "Mark the fault as known and not fixed yet")->type_name("NOTE");
    for (const auto& [to, options] : {run, add, list}) corpus_option(to, options.corpus);
    for (const auto& [to, options] : {run, add}) {
      outside_options(to, options.passes.outside);
      timeout_option(to, options.passes);
    }
  }

  static void model_options(CLI::App* to, Subject& subject, bool required = true) {
    positional(to, "MODEL", subject.file, "A graph, an ONNX model or a tile program")->required(required);
    subject_options(to, subject);
  }

  void add_compile() {
    auto [to, options] = command(
        app_, "compile", "Compile a graph or an ONNX model to a placed tile program, or run passes on a tile program",
        "compile examples/mlp.graph -o mlp.tile", compile_command);
    to->add_option("-o", options.output_file, "Write the program here (default: standard output)")->type_name("FILE");
    to->add_option("--save-plan", options.plan_file, "Also write the planned graph, with its weights")
        ->type_name("FILE.graph");
    model_options(to, options.subject);
  }

  void add_run() {
    auto [to, options] = command(app_, "run", "Compile if needed, and execute",
                                 "run examples/mlp.graph --check --profile mlp.html", run_command);
    to->add_option("--output", options.outputs, "Save an output")->allow_extra_args(false)->type_name("NAME=FILE.npy");
    to->add_option("--expect", options.expected, "Hold an output to these values, as --check does")
        ->allow_extra_args(false)
        ->type_name("NAME=FILE.npy");
    choice_option(to, "--engine", options.on_interpreter, {"sim", "interp"}, std::vector{false, true},
                  "The simulator (default), or the slow interpreter, which also reports junk");
    jobs_option(to, options.jobs, "Threads of the simulator (default: one for each core)");
    count_option(to, "--seed", options.subject.seed, "Of the drawn values (default: 0)");
    to->add_flag("--check", options.check,
                 "Compare a graph with an F32 reference, or a tile program with the interpreter");
    to->add_option("--runs", options.runs, "Run this often after one load of the parameters (default: 1)")
        ->check(CLI::Range(1, 1'000'000).description(""))
        ->type_name("N");
    to->add_option("--profile", options.profile, "Write a page with the modelled timeline")->type_name("FILE.html");
    model_options(to, options.subject);
  }

  void add_cost() {
    auto [to, options] = command(app_, "cost", "Modelled cycles and the critical path, without executing",
                                 "cost examples/mlp_k_tail.graph -O0", cost_command);
    to->add_flag("--audit", options.audit, "Compare the model with hardware measurements, and run the fill fixture");
    to->add_option("--profile", options.profile, "Write a page with the modelled timeline")->type_name("FILE.html");
    model_options(to, options.subject, false);
    positional(to, "B", options.subject.second_file, "Another, to set beside it by kernel and by operation");
  }

  CLI::App app_{"A compiler for a tile machine, and the apparatus that shows each of its passes right.", "tileproof"};
  bool json_ = false;
  std::function<Exit()> chosen_;
};

Exit run_guarded(int argc, char** argv) {
  // A limit on the size of files then fails a write, as a full disk does, and does not end the process.
  std::signal(SIGXFSZ, SIG_IGN);
  offer_python_module();
  CommandLine command_line;
  try {
    const Exit exit = command_line.run(argc, argv);
    finish_output();
    return exit;
  } catch (const InputError& error) {
    return report_error(Exit::BadInput, error.what(), command_line.wants_json());
  } catch (const std::bad_alloc&) {
    return report_error(Exit::NoVerdict, "there is not enough memory", command_line.wants_json());
  } catch (const std::exception& error) {
    return report_error(Exit::InternalFault, error.what(), command_line.wants_json());
  }
}

}  // namespace
}  // namespace tileproof::cli

int main(int argc, char** argv) {
  try {
    return static_cast<int>(tileproof::cli::run_guarded(argc, argv));
  } catch (...) {
    return static_cast<int>(tileproof::cli::Exit::InternalFault);
  }
}
