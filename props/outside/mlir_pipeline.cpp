#include "props/outside/mlir_pipeline.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "compiler/ir/lists.h"
#include "compiler/ir/scanner.h"
#include "props/cases/mlir_text.h"
#include "props/cases/trial_draws.h"
#include "props/findings/lines.h"
#include "props/oracles/mlir_pair.h"

namespace tileproof {
namespace {

using Ending = MlirAnswer::End;

/// The names of its operations.
std::set<std::string> operations_in(const std::string& generic) {
  std::set<std::string> names;
  for (std::size_t end = 0; (end = generic.find("\"(", end + 1)) != std::string::npos;) {
    const std::size_t begin = generic.rfind('"', end - 1) + 1;
    names.insert(generic.substr(begin, end - begin));
  }
  return names;
}

/// The innermost functions of MLIR in a stack trace, each without its parameters.
std::vector<std::string> frames_in(const std::string& log) {
  constexpr std::size_t kMostFrames = 4;
  std::vector<std::string> frames;
  for (const std::string& line : lines_of(log)) {
    const std::size_t name = line.find(' ', line.find(" 0x") + 1) + 1;
    if (line.find(" 0x") != std::string::npos && line.compare(name, 6, "mlir::") == 0 && frames.size() < kMostFrames)
      frames.push_back(line.substr(name, line.find_first_of("(< ", name) - name));
  }
  return frames;
}

/// The verifier names an operation, as in `error: 'scf.for' op ...`. Complaints about two are two faults.
Finding invalid_result(const std::string& log) {
  Finding finding{
      .kind = FindingKind::Malformed, .writer = "none", .headline = "the pass makes invalid IR", .log = log};
  constexpr std::string_view kError = "error: ";
  const std::size_t at = log.find(kError);
  const std::string said =
      at == std::string::npos ? "" : log.substr(at + kError.size(), log.find('\n', at) - at - kError.size());
  finding.story = fmt::format("MLIR's verifier refuses its result{}{}\n", said.empty() ? "." : ": ", said);
  if (said.starts_with('\'')) finding.writer = said.substr(1, said.find('\'', 1) - 1);
  std::ranges::replace_if(finding.writer, [](char c) { return !is_name_char(c); }, '_');
  return finding;
}

Finding mishap(const MlirAnswer& answer) {
  if (answer.end == Ending::Invalid) return invalid_result(answer.log);
  Finding finding{.story = fmt::format("Its process {}.\n", answer.ending), .log = answer.log};
  finding.kind = answer.end == Ending::Hung ? FindingKind::Hang : FindingKind::Crash;
  finding.headline = answer.end == Ending::Hung ? "the pass hangs" : "the pass crashes";
  for (const std::string& line : lines_of(answer.log)) {
    const auto says = [&](const char* words) { return line.find(words) != std::string::npos; };
    if (says("LLVM ERROR") || says("Assertion") || says("UNREACHABLE")) finding.story += "It says: " + line + '\n';
  }
  const std::vector<std::string> frames = frames_in(answer.log);
  if (frames.empty()) return finding;
  finding.story += fmt::format("It was in {}.\n", fmt::join(frames, ",\n  called from "));
  // Crashes in two places are two faults.
  finding.writer = frames[0].substr(frames[0].rfind(':') + 1);
  std::ranges::replace_if(finding.writer, [](char c) { return !is_name_char(c); }, '_');
  return finding;
}

void show(Finding& finding, std::string before, std::string after) {
  finding.listing = after.empty() ? before : fmt::format("{}\nbecomes\n\n{}", before, after);
  finding.before = std::move(before);
  finding.after = std::move(after);
}

/// Without its layout, and with its values numbered as they first appear.
std::string canonical(std::string_view generic) {
  std::map<std::string_view, std::size_t> numbers;
  std::string text;
  for (std::size_t at = 0; at < generic.size();) {
    std::size_t end = at + 1;
    if (generic[at] == '%') {
      while (end < generic.size() && is_name_char(generic[end])) ++end;
      text += fmt::format("%{};", numbers.try_emplace(generic.substr(at, end - at), numbers.size()).first->second);
    } else if (generic[at] != ' ' && generic[at] != '\n') {
      text += generic[at];
    }
    at = end;
  }
  return text;
}

}  // namespace

bool MlirRun::is_unchanged() const {
  return after.end == Ending::Result && canonical(before.text) == canonical(after.text);
}

/// Most of the cost of a text is a new context, which texts can share if no pass runs. So each becomes a module in one.
std::vector<MlirAnswer> read_all(const MlirOpt& tool, std::span<const std::string> texts) {
  const MlirOpt reader = tool.with_passes({});
  if (texts.size() < 2) return reader.run_all(texts);
  const MlirAnswer whole = reader.run(fmt::format("module {{\n{}}}\n", fmt::join(texts, "}\nmodule {\n")));
  std::vector<MlirAnswer> answers;
  for (const std::string& line : lines_of(whole.text)) {
    if (line.starts_with("  \"builtin.module\"")) answers.emplace_back();
    if (line.starts_with("  ") && !answers.empty()) answers.back().text.append(line, 2) += '\n';
  }
  return answers.size() == texts.size() ? answers : reader.run_all(texts);
}

std::vector<MlirRun> run_both_ways(const MlirOpt& tool, std::span<const std::string> texts) {
  std::vector<MlirAnswer> after = tool.run_all(texts);
  std::vector<MlirAnswer> before = read_all(tool, texts.first(after.size()));
  std::vector<MlirRun> runs;
  runs.reserve(before.size());
  for (std::size_t each = 0; each < before.size(); ++each)
    runs.push_back({std::move(before[each]), std::move(after[each])});
  return runs;
}

void MlirPipeline::prepare(std::span<const Case> cases) {
  const auto texts = map_each(cases, [](const Case& content) { return content.mlir->text; });
  std::vector<MlirRun> runs = run_both_ways(tool_, texts);
  prepared_.clear();
  for (std::size_t each = 0; each < runs.size(); ++each) prepared_[texts[each]] = std::move(runs[each]);
}

Outcome MlirPipeline::judge(const MlirRun& run, const Case& content, Verifier verifier, const Watch& watch) const {
  const auto& [before, after] = run;
  if (after.end == Ending::Declined || (after.end == Ending::Result && before.end != Ending::Result)) {
    const std::vector<std::string> said = lines_of(after.log);
    return {.result = Result::Declined,
            .reason = fmt::format("'{}' declines it{}", name_, said.empty() ? "" : ": " + said[0])};
  }
  Outcome outcome{.result = Result::Fail};
  if (after.end != Ending::Result) {
    outcome.finding = mishap(after);
    outcome.finding.blame = Blame::of_pass(name_);
  } else if (run.is_unchanged()) {
    return {};
  } else {
    verifier.trials = kThoroughDraws;
    outcome = check_mlir(before.text, after.text,
                         {Blame::of_pass(name_), content.validate, content.may_round, content.seed}, verifier, watch);
  }
  outcome.kernels = operations_in(before.text);
  outcome.layouts.clear();
  outcome.fired.assign(outcome.result == Result::Unknown ? 0 : 1, name_);
  if (outcome.result != Result::Fail) return outcome;
  outcome.finding.command = tool_.command();
  outcome.finding.steps = static_cast<std::int64_t>(count_steps(content));
  outcome.finding.focus.clear();
  show(outcome.finding, before.text, after.text);
  return outcome;
}

Outcome MlirPipeline::check(const Case& content, const Verifier& verifier, const Watch& watch) const {
  const std::string& text = content.mlir->text;
  if (const auto run = prepared_.find(text); run != prepared_.end())
    return judge(run->second, content, verifier, watch);
  const MlirOpt reader = tool_.with_passes({});
  const MlirRun run{reader.run(text), tool_.run(text)};
  Outcome outcome = judge(run, content, verifier, watch);
  if (outcome.result != Result::Fail) return outcome;
  if (run.after.end != Ending::Result) {
    show(outcome.finding, code_of(text), "");
    return outcome;
  }
  // With locations, the story names lines of the case's own text.
  const Outcome located =
      judge({reader.run(text, MlirSyntax::Located), tool_.run(text, MlirSyntax::Located)}, content, verifier, watch);
  if (located.result == Result::Fail) outcome = located;
  show(outcome.finding, code_of(text), unwrapped(tool_.run(text, MlirSyntax::Ordinary).text));
  return outcome;
}

bool MlirPipeline::catches_canary(const Verifier& verifier) const {
  const auto storing = [](const char* source) {
    return fmt::format(R"(func.func @f(%x: memref<f32>, %y: memref<f32>) {{
  %junk = memref.alloc() : memref<f32>
  %value = memref.load {}[] : memref<f32>
  memref.store %value, %y[] : memref<f32>
  return
}})",
                       source);
  };
  const auto read = read_all(tool_, std::vector{storing("%x"), storing("%junk"), storing("%y")});
  const auto kind = [&](std::size_t wrong) { return judge({read[0], read[wrong]}, {}, verifier).finding.kind; };
  return read.size() == 3 && kind(1) == FindingKind::Junk && kind(2) == FindingKind::Mismatch;
}

}  // namespace tileproof
