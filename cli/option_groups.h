// The options that several commands take, and the ways to read one.
#pragma once

#include <CLI/CLI.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "cli/commands.h"
#include "cli/shared/options.h"
#include "compiler/ir/scanner.h"
#include "compiler/passes/graph/fuse_output.h"

namespace tileproof::cli {

/// An option that takes one of a few words, each of which stands for a value.
template <typename Target, typename Value>
void choice_option(CLI::App* to, const std::string& name, Target& target, const std::vector<std::string_view>& words,
                   const std::vector<Value>& values, const std::string& help) {
  const auto refusal = [words](const std::string& word) {
    if (std::ranges::count(words, word) > 0) return std::string();
    return fmt::format("there is no '{}'{}", word, suggestion_or_list(word, words, "choices"));
  };
  const auto take = [=, &target](const std::string& word) {
    target = values.at(std::ranges::find(words, word) - words.begin());
  };
  to->add_option_function<std::string>(name, take, help)
      ->check(refusal)
      ->type_name(fmt::to_string(fmt::join(words, "|")));
}

inline void count_option(CLI::App* to, const std::string& name, std::optional<std::uint64_t>& value,
                         const std::string& help) {
  const auto take = [&value, name](const std::string& text) { value = parse_count(text, name); };
  to->add_option_function<std::string>(name, take, help)->type_name("N");
}

inline void time_option(CLI::App* to, const std::string& name, std::optional<std::chrono::milliseconds>& value,
                        const std::string& help) {
  const auto take = [&value, name](const std::string& text) { value = parse_time(text, name); };
  to->add_option_function<std::string>(name, take, help)->type_name("TIME");
}

/// Names with commas between them.
template <typename List>
CLI::Option* list_option(CLI::App* to, const std::string& name, List& list, const std::string& help) {
  const auto take = [&list](const std::string& names) { list = split_at_commas(names); };
  return to->add_option_function<std::string>(name, take, help)->type_name("A,B");
}

/// Unlike an option that the library reads into an optional, it tells an empty text from none.
inline CLI::Option* text_option(CLI::App* to, const std::string& name, std::optional<std::string>& value,
                                const std::string& help) {
  return to->add_option_function<std::string>(name, [&value](const std::string& text) { value = text; }, help);
}

inline void jobs_option(CLI::App* to, int& jobs,
                        const std::string& help = "Worker processes (default: one for each core)") {
  to->add_option("-j,--jobs", jobs, help)->check(CLI::Range(1, 1024).description(""))->type_name("N");
}

inline void timeout_option(CLI::App* to, PassOptions& passes) {
  time_option(to, "--pass-timeout", passes.timeout, "When a pass counts as hung (verify: 10s; otherwise 2m)");
}

inline void machine_option(CLI::App* to, std::string& file) {
  to->add_option("--machine", file, "Generate programs for the machine line of this file")->type_name("FILE");
}

inline void corpus_option(CLI::App* to, std::string& folder) {
  to->add_option("--corpus", folder, "The corpus (default: corpus, or for reading the installed one)")
      ->type_name("DIR");
}

inline void outside_options(CLI::App* to, OutsideOptions& outside) {
  to->add_option("--rule", outside.rules, "Run this rule as a pass")->allow_extra_args(false)->type_name("FILE");
  text_option(to, "--pass-cmd", outside.command, "Run this shell command as a pass: a program in, another out")
      ->type_name("CMD");
  choice_option(to, "--pass-format", outside.format, {"text", "json"}, std::vector{PassFormat::Text, PassFormat::Json},
                "What --pass-cmd is given (default: text)");
  to->add_flag("--pass-server", outside.server, "Keep one --pass-cmd process for many programs");
  text_option(to, "--plugin", outside.plugin, "Run this shared library as a pass")->type_name("LIB");
  text_option(to, "--mlir-opt", outside.mlir_opt, "Run this mlir-opt, with its passes, on MLIR functions")
      ->type_name("CMD");
  text_option(to, "--pass-name", outside.name,
              "The name of that command or library in reports, cases and known faults (default: external)")
      ->type_name("NAME");
  to->add_flag("--may-round", outside.may_round,
               "That pass, or the second of two programs, owes only the same function over the reals");
  to->add_option(
        "--after", outside.after,
        "Where an outside pass runs (default: just before keep-clears and place). After source, plan or a graph "
        "pass, it takes a graph")
      ->type_name("PASS");
}

inline void subject_options(CLI::App* to, Subject& subject) {
  ModelOptions& model = subject.model;
  PassOptions& passes = subject.passes;
  outside_options(to, passes.outside);
  to->add_option("--tiles", model.tiles, "Use a machine of this many tiles")->type_name("N");
  to->add_option("-O", passes.level, "0 only widens long sums, plans, lowers and places (default: 2)")
      ->check(CLI::Range(0, 2).description(""))
      ->type_name("0|1|2");
  list_option(to, "--passes", passes.passes, "Run these passes in place of the level's");
  list_option(to, "--without", passes.without, "Leave these passes out");
  list_option(to, "--print-after", passes.print_after, "Print the program after this pass, or 'all', on standard error")
      ->type_name("PASS");
  to->add_option("--fp8-scale", model.fp8_scale, "Run every matmul in FP8, with values scaled by 2^N")
      ->check(CLI::Range(-16, 15).description(""))
      ->type_name("N");
  choice_option(to, "--fuse-at", passes.fuse_at, {"consumer", "producer"}, std::vector{kAtConsumer, kAtProducer},
                "The one place that fuse-output may try (default: either)");
  to->add_flag("--force-fusion", passes.force_fusion, "With --fuse-at: fuse wherever it is legal, whatever the price");
  count_option(to, "--host-bytes", passes.host_bytes,
               "The most that a plan may have the host write for one run (default: 160000000)");
  to->add_option("--input", model.inputs,
                 to->get_name() == "run" ? "Feed an input or parameter; the others are drawn"
                                         : "Give an ONNX model an input that it needs as a constant, or for its shape")
      ->allow_extra_args(false)
      ->type_name("NAME=FILE.npy");
  to->add_option("--dim", model.dims, "Settle a symbolic extent of an ONNX model")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->type_name("NAME=N");
  to->add_flag("--explain", passes.explain,
               "Print each priced decision, and what an outside pass says, on standard error");
  to->add_flag("--finite-scratch", passes.allowed.finite_scratch,
               "Let passes assume that junk is finite and no Inf or NaN is stored");
  to->add_flag("--assume-finite", passes.allowed.finite_values,
               "Let passes assume that no logical value is Inf or NaN");
}

}  // namespace tileproof::cli
