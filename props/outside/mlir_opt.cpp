#include "props/outside/mlir_opt.h"

#include <boost/algorithm/string.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>
#include <wordexp.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cstdlib>

#include "compiler/ir/lists.h"
#include "props/findings/lines.h"
#include "props/oracles/outside_pass.h"
#include "props/process/conversation.h"
#include "props/process/system.h"

namespace tileproof {
namespace {

using Words = std::vector<std::string>;

constexpr std::string_view kSplitMarker = "// -----\n";
constexpr std::string_view kUnverified = "--verify-each=false";
constexpr std::size_t kLargestInput = std::size_t{32} << 20;
constexpr std::string_view kInput = "<stdin>";
constexpr std::string_view kAdvice =
    "install MLIR's tools (on Debian, the package mlir-22-tools or mlir-19-tools), or name yours with --mlir-opt";

/// The versions that Debian's names are tried for. A tool that does not say its own is taken for a recent one.
constexpr int kOldestVersion = 15;
constexpr int kRecentVersion = 22;
constexpr int kNewestVersion = 40;

Words words_of(std::string_view command) {
  wordexp_t expanded{};
  if (wordexp(std::string(command).c_str(), &expanded, WRDE_NOCMD) != 0) {
    throw CannotStart(
        fmt::format("--mlir-opt takes one tool and its options, with quotes closed and around any of ( ) {{ }} < > | & "
                    "; but got: {}",
                    command));
  }
  Words words(expanded.we_wordv, expanded.we_wordv + expanded.we_wordc);
  wordfree(&expanded);
  return words;
}

/// Whether the tool may need the option merely to read a text.
bool sets_up_the_tool(std::string_view option) {
  option.remove_prefix(std::min(option.find_first_not_of('-'), option.size()));
  constexpr std::array kPrefixes{"load-", "allow-unregistered-dialect", "irdl-file"};
  return std::ranges::any_of(kPrefixes, [&](const char* prefix) { return option.starts_with(prefix); });
}

bool is_on_path(const std::string& name) {
  const char* path = std::getenv("PATH");
  return std::ranges::any_of(split_at(":", path == nullptr ? "" : path), [&](const std::string& folder) {
    return access(fmt::format("{}/{}", folder, name).c_str(), X_OK) == 0;
  });
}

std::string trimmed(const std::string& log) { return log.substr(0, log.find_last_not_of(" \n") + 1); }

Reply call(Words words, std::string_view input, std::chrono::milliseconds timeout) {
  Conversation process([&] {
    // Looking up the lines of a stack trace takes seconds, and the trace names its functions anyway.
    setenv("LLVM_DISABLE_SYMBOLIZATION", "1", 0);
    std::vector<char*> arguments;
    for (std::string& word : words) arguments.push_back(word.data());
    arguments.push_back(nullptr);
    execvp(arguments[0], arguments.data());
    fmt::print(stderr, "{}: {}\n", words[0], std::strerror(errno));
    return kNotFound;
  });
  return process.filter(input, {timeout, (std::size_t{64} << 20) + 64 * input.size()});
}

Words joined(Words words, const Words& passes, MlirSyntax syntax) {
  words.insert(words.end(), passes.begin(), passes.end());
  words.insert(words.end(), {"-", "--mlir-disable-threading", "--mlir-print-local-scope"});
  if (syntax != MlirSyntax::Ordinary) words.emplace_back("--mlir-print-op-generic");
  if (syntax == MlirSyntax::Located) words.emplace_back("--mlir-print-debuginfo");
  return words;
}

/// An error ends it with status 1, and so does a fatal one of LLVM's that asks for no stack trace.
bool ended_in_order(const Reply& reply) {
  if (reply.end != Reply::End::Died) return reply.end == Reply::End::Answered;
  return reply.status && WIFEXITED(*reply.status) && WEXITSTATUS(*reply.status) == 1 &&
         reply.log.find("LLVM ERROR") == std::string::npos && reply.log.find("Sanitizer") == std::string::npos;
}

MlirAnswer answer_of(Reply reply, std::chrono::milliseconds timeout) {
  MlirAnswer answer{.log = reply.log};
  if (reply.end == Reply::End::Answered && !reply.output.empty()) {
    answer.text = std::move(reply.output);
  } else if (ended_in_order(reply)) {
    answer.end = MlirAnswer::End::Declined;
  } else if (reply.end == Reply::End::Died) {
    answer.end = MlirAnswer::End::Crashed;
    answer.ending = reply.status ? ending_text(*reply.status) : "ended";
  } else {
    answer.end = MlirAnswer::End::Hung;
    answer.ending = reply.end == Reply::End::Flooded
                        ? "printed without end"
                        : fmt::format("was still running after {} s", std::chrono::duration<double>(timeout).count());
  }
  return answer;
}

/// A text that was declined leaves nothing between its markers.
std::vector<MlirAnswer> split_answers(const std::string& output) {
  Words pieces;
  boost::iter_split(pieces, output, boost::first_finder(kSplitMarker));
  return map_each(pieces, [](const std::string& piece) {
    return trimmed(piece).empty() ? MlirAnswer{.end = MlirAnswer::End::Declined} : MlirAnswer{.text = piece};
  });
}

/// An error of a pass and one of the verifier look alike, but only the second goes away when nothing is verified.
std::optional<MlirOpt> without_verifier(const MlirOpt& tool) {
  Words passes = tool.passes();
  if (passes.empty() || passes.back() == kUnverified) return std::nullopt;
  passes.emplace_back(kUnverified);
  return tool.with_passes(std::move(passes));
}

/// Finds those of a batch's refusals that were the verifier's.
std::vector<MlirAnswer> sorted_out(std::vector<MlirAnswer> answers, const MlirOpt& tool,
                                   std::span<const std::string> texts) {
  const std::optional<MlirOpt> lax = without_verifier(tool);
  std::vector<std::size_t> places;
  Words declined;
  for (std::size_t at = 0; lax && at < answers.size(); ++at) {
    if (answers[at].end != MlirAnswer::End::Declined) continue;
    places.push_back(at);
    declined.push_back(texts[at]);
  }
  if (declined.empty()) return answers;
  const std::vector<MlirAnswer> again = lax->run_all(declined);
  for (std::size_t at = 0; at < again.size(); ++at) {
    if (again[at].end == MlirAnswer::End::Result) answers[places[at]] = tool.run(declined[at]);
  }
  return answers;
}

}  // namespace

std::vector<std::string> MlirOpt::find_tools() {
  Words tools{"mlir-opt"};
  for (int version = kNewestVersion; version >= kOldestVersion; --version)
    tools.push_back(fmt::format("mlir-opt-{}", version));
  std::erase_if(tools, std::not_fn(is_on_path));
  return tools;
}

MlirOpt::MlirOpt(std::string_view command, std::chrono::milliseconds timeout) : timeout_(timeout) {
  Words options;
  for (const std::string& word : words_of(command)) {
    if (word.starts_with('-')) {
      options.push_back(word);
    } else if (options.empty()) {
      tool_.push_back(word);
    } else {
      options.back() += (options.back().find('=') == std::string::npos ? '=' : ' ') + word;
    }
  }
  if (tool_.empty()) {
    const Words found = find_tools();
    if (found.empty()) throw CannotStart(fmt::format("there is no mlir-opt on the PATH: {}", kAdvice));
    tool_ = {found.front()};
  }
  if (tool_[0].find('=') < tool_[0].find('/')) tool_.insert(tool_.begin(), "env");
  for (std::string& option : options) (sets_up_the_tool(option) ? tool_ : passes_).push_back(std::move(option));

  Words asking = tool_;
  asking.emplace_back("--version");
  const Reply reply = call(asking, "", std::max<std::chrono::milliseconds>(timeout_, std::chrono::seconds(10)));
  if (reply.end != Reply::End::Answered) {
    const std::string cause = reply.log.empty() ? tool_[0] + " does not answer --version" : trimmed(reply.log);
    throw CannotStart(fmt::format("the --mlir-opt command cannot start: {}; {}", cause, kAdvice));
  }
  constexpr std::string_view kBefore = "LLVM version ";
  const std::size_t at = reply.output.find(kBefore);
  version_ = at == std::string::npos ? kRecentVersion
                                     : static_cast<int>(std::strtol(&reply.output[at + kBefore.size()], nullptr, 10));

  // A pass may decline even this, but then its message points into the text, or it gives none.
  const Reply trial = call(joined(tool_, passes_, MlirSyntax::Generic), "func.func @f() {\n  return\n}\n", timeout_);
  const bool is_silent = trial.end == Reply::End::Answered && trial.output.find("builtin.module") == std::string::npos;
  const bool is_refused = trial.end == Reply::End::Died && ended_in_order(trial) && !trial.log.empty() &&
                          trial.log.find(kInput) == std::string::npos;
  if (is_silent) throw CannotStart("the --mlir-opt command prints no MLIR: it must write to its standard output");
  if (is_refused) throw CannotStart("the --mlir-opt command cannot start: " + trimmed(trial.log));
}

MlirOpt MlirOpt::with_passes(std::vector<std::string> passes) const {
  MlirOpt other = *this;
  other.passes_ = std::move(passes);
  return other;
}

std::string MlirOpt::command() const {
  Words words = tool_;
  words.insert(words.end(), passes_.begin(), passes_.end());
  return fmt::to_string(fmt::join(map_each(words, shell_quoted), " "));
}

std::string MlirOpt::read(std::string_view text, std::string_view file) const {
  MlirAnswer answer = with_passes({}).run(text, MlirSyntax::Located);
  if (answer.end == MlirAnswer::End::Result) return std::move(answer.text);
  if (answer.end != MlirAnswer::End::Declined || answer.log.empty())
    throw InputError(fmt::format("{}: {} cannot read it, and {}", file, tool_[0],
                                 answer.ending.empty() ? "gives no reason" : answer.ending));
  throw InputError(boost::replace_all_copy(trimmed(answer.log), kInput, file));
}

MlirAnswer MlirOpt::run(std::string_view text, MlirSyntax syntax) const {
  text = without_byte_order_mark(text);
  if (text.size() > kLargestInput) {
    return {.end = MlirAnswer::End::Declined,
            .log = fmt::format("{} passes the limit of {} MiB for MLIR", kInput, kLargestInput >> 20)};
  }
  MlirAnswer answer = answer_of(call(joined(tool_, passes_, syntax), text, timeout_), timeout_);
  const std::optional<MlirOpt> lax = answer.end == MlirAnswer::End::Declined ? without_verifier(*this) : std::nullopt;
  if (lax && lax->run(text).end == MlirAnswer::End::Result) answer.end = MlirAnswer::End::Invalid;
  return answer;
}

std::vector<MlirAnswer> MlirOpt::run_all(std::span<const std::string> texts) const {
  if (texts.empty()) return {};
  if (texts.size() == 1) return {run(texts[0])};
  Words words = joined(tool_, passes_, MlirSyntax::Generic);
  words.emplace_back("--split-input-file");
  const Reply reply = call(words, fmt::format("{}", fmt::join(texts, fmt::format("\n{}", kSplitMarker))), timeout_);
  if (ended_in_order(reply)) {
    if (std::vector<MlirAnswer> answers = split_answers(reply.output); answers.size() == texts.size())
      return sorted_out(std::move(answers), *this, texts);
  }
  // To halve a batch that hangs would cost a time-out for each halving.
  const std::size_t part = reply.end == Reply::End::TimedOut ? 1 : (texts.size() + 1) / 2;
  std::vector<MlirAnswer> answers;
  while (answers.size() < texts.size() && (answers.empty() || answers.back().end != MlirAnswer::End::Hung)) {
    const auto rest = texts.subspan(answers.size());
    std::ranges::move(run_all(rest.first(std::min(part, rest.size()))), std::back_inserter(answers));
  }
  return answers;
}

}  // namespace tileproof
