#include "props/outside/external_pass.h"

#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <iterator>
#include <ranges>
#include <utility>

#include "compiler/ir/size_limits.h"
#include "compiler/ir/text.h"
#include "props/cases/random.h"
#include "props/findings/lines.h"
#include "props/findings/listing.h"
#include "props/outside/program_json.h"
#include "props/process/system.h"

namespace tileproof {
namespace {

constexpr std::string_view kTinyProgram = "program tiny\nbuffer x tile=0 f16[4]\ninput x\noutput x\n";
constexpr std::string_view kTinyGraph = "graph tiny\ninput x f16[4] tiles=[0]\noutput x\n";
constexpr std::string_view kBlank = " \t\r\n";

/// Room for a pass that unrolls or splits, but not for one that prints for ever.
std::size_t output_cap(const std::string& request) { return (std::size_t{16} << 20) + 8 * request.size(); }

/// A hang may be the machine's doing, and a kill anybody's.
bool may_be_bad_luck(const Reply& reply) {
  // What a shell exits with when a signal has ended its command, less that signal.
  constexpr int kSignalled = 128;
  if (!reply.status) return reply.end == Reply::End::TimedOut;
  const int status = *reply.status;
  return comes_from_outside(WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status) - kSignalled);
}

std::vector<std::string> words_of(std::string_view text) { return split_at(" \t\n\v\f\r'\"`:,;()", text); }

/// An interpreter that cannot find its script has no exit status for that, but names it: a word of the command that is
/// no file, on a line that says so.
bool misses_its_script(const Reply& reply, const std::string& command) {
  constexpr std::array kComplaints{"No such file", "No module named", "Cannot find module",
                                   "Could not open input file"};
  const std::vector<std::string> arguments = words_of(command);
  for (const std::string& line : lines_of(reply.log)) {
    if (std::ranges::none_of(kComplaints, [&](const char* text) { return line.find(text) != std::string::npos; }))
      continue;
    for (const std::string& said : words_of(line)) {
      const auto is_missing = [&](const std::string& argument) {
        const std::string name = std::filesystem::path(argument).lexically_normal();
        return (said == argument || said.ends_with('/' + name)) && access(argument.c_str(), F_OK) != 0;
      };
      if (std::ranges::any_of(arguments | std::views::drop(1), is_missing)) return true;
    }
  }
  return false;
}

/// Whether the pass may never have begun. A missing module is no fault of its logic, if the program gives it nothing to
/// do.
bool may_not_have_started(const Reply& reply, const std::string& command) {
  if (reply.end != Reply::End::Died) return false;
  if (!reply.status) return true;
  const int code = WIFEXITED(*reply.status) ? WEXITSTATUS(*reply.status) : 0;
  const auto says = [&](const char* text) { return reply.log.find(text) != std::string::npos; };
  return code == kCannotExecute || code == kNotFound || misses_its_script(reply, command) || says("No module named") ||
         says("Cannot find module");
}

/// Lines that a pass wrote, set off under a title.
std::string quotation(std::string_view title, const std::vector<std::string>& lines) {
  constexpr std::size_t kWidest = 160;
  std::string text = lines.empty() ? "" : fmt::format("{}:\n", title);
  for (const std::string& line : lines) text += fmt::format("  | {}\n", line.substr(0, kWidest));
  return text;
}

std::string log_excerpt(std::string_view log) {
  constexpr std::ptrdiff_t kMostLines = 8;
  std::vector<std::string> lines = lines_of(log);
  if (std::ssize(lines) > kMostLines) lines.erase(lines.begin(), lines.end() - kMostLines);
  return quotation("Its standard error ends", lines);
}

std::string death_text(const Reply& reply) { return reply.status ? ending_text(*reply.status) : "ended"; }

Finding nonsense(std::string story) {
  return {
      .kind = FindingKind::Malformed, .headline = "the pass prints no well-formed program", .story = std::move(story)};
}

/// A parser's message, with the line that it points at: nobody has the file to look it up in.
std::string parse_story(const std::string& message, std::string_view text) {
  const std::vector<std::string> lines = lines_of(text);
  const std::size_t colon = message.find(':');
  const std::size_t line = colon == std::string::npos ? 0 : std::strtoull(&message[colon + 1], nullptr, 10);
  if (line == 0 || line > lines.size()) return message + ".\n";
  return quotation(message, {lines[line - 1]});
}

/// In a child that is about to become the command.
void ask_for_features(bool wanted) {
  constexpr const char* kVariable = "TILEPROOF_FEATURES";
  if (!wanted) {
    unsetenv(kVariable);
    return;
  }
  setenv(kVariable, "1", 0);
  // The order of a set of strings decides which branches run.
  setenv("PYTHONHASHSEED", "0", 0);
}

}  // namespace

ExternalPass::ExternalPass(ExternalOptions options) : options_(std::move(options)) {
  if (is_server()) common_server_ = start(usual_tracing());
  if (!options_.plugin.empty() && usual_tracing() == Tracing::On) block_map_ = map_blocks(options_.plugin);
}

std::unique_ptr<Conversation> ExternalPass::start(Tracing tracing) const {
  const bool traced = tracing == Tracing::On;
  return std::make_unique<Conversation>([&] {
    if (options_.function) return serve_function(options_.function, traced);
    if (!options_.plugin.empty()) return serve_plugin(options_.plugin, traced);
    ask_for_features(traced && options_.json);
    return exec_shell(options_.command);
  });
}

void ExternalPass::finish() {
  for (Conversation* process : {server_.get(), common_server_.get()}) {
    if (process != nullptr) process->finish();
  }
  server_.reset();
}

std::string ExternalPass::request_for(const Program& program, Assumptions allowed) const {
  if (is_native()) return plugin_request(std::get<TileProgram>(program), allowed);
  if (!options_.json) return to_text(program);
  return std::visit([&](const auto& form) { return to_json(form, allowed); }, program);
}

Reply ExternalPass::call(std::unique_ptr<Conversation>& process, const std::string& request,
                         std::chrono::milliseconds timeout, Tracing tracing) const {
  if (!process || !process->is_ours()) process = start(tracing);
  const ReplyLimits limits{timeout, output_cap(request)};
  Reply reply = is_server() ? process->ask(request, limits) : process->filter(request, limits);
  if (!is_server() || reply.end != Reply::End::Answered) process.reset();
  return reply;
}

void ExternalPass::require_start() const {
  // Whatever is still running by then has started.
  constexpr std::chrono::milliseconds kLongEnough{2000};
  std::unique_ptr<Conversation> process;
  const Program tiny = parse_program(takes_graph(stage()) ? kTinyGraph : kTinyProgram);
  const Reply reply = call(process, request_for(tiny, {}), std::min(timeout_, kLongEnough), Tracing::Off);
  if (!may_not_have_started(reply, options_.command)) return;
  const std::string cause = reply.log.substr(0, reply.log.find_last_not_of(kBlank) + 1);
  throw CannotStart(fmt::format("{} cannot start: {}",
                                options_.plugin.empty() ? "the --pass-cmd command" : "the plugin " + options_.plugin,
                                cause.empty() ? "it " + death_text(reply) : cause));
}

ExternalPass::Answer ExternalPass::parsed(std::string_view output) const {
  const std::size_t first = output.find_first_not_of(kBlank);
  if (first == std::string::npos) {
    return {.fault = {.kind = FindingKind::Empty,
                      .headline = "the pass prints nothing",
                      .story = "A pass that has nothing to change prints the program that it was given.\n"}};
  }
  JsonAnswer said;
  try {
    said = options_.json && output[first] == '{' ? read_json_answer(output, takes_graph(stage()))
                                                 : JsonAnswer{std::string(output)};
    Answer answer{.unchanged = !said.text, .features = std::move(said.features), .code = std::move(said.code)};
    if (said.text && takes_graph(stage())) {
      Graph graph = parse_graph(*said.text, "output");
      require_room(graph);
      require_lowerable(graph);
      answer.program = std::move(graph);
    } else if (said.text) {
      answer.program = parse_tile_program(*said.text, "output");
    }
    return answer;
  } catch (const InputError& error) {
    return {.fault = nonsense(parse_story(error.what(), said.text.value_or("")))};
  }
}

ExternalPass::Answer ExternalPass::read(const std::string& output, const std::string& request) const {
  if (!is_native()) return output == request ? Answer{.unchanged = true} : parsed(output);
  std::optional<PluginAnswer> said = plugin_answer(output);
  if (!said) return {.fault = nonsense("It has damaged the answer of its own process.\n")};
  Answer answer = said->text.empty() ? Answer{.unchanged = true} : parsed(said->text);
  answer.edges = std::move(said->edges);
  return answer;
}

ExternalPass::Answer ExternalPass::answer_of(Reply reply, const std::string& request) const {
  // A script that fails so on some programs only has started, and has a fault.
  if (may_not_have_started(reply, options_.command)) require_start();
  Answer answer;
  switch (reply.end) {
    case Reply::End::Answered: answer = read(reply.output, request); break;
    case Reply::End::Died:
      answer.fault = {
          .kind = FindingKind::Crash,
          .headline = "the pass crashes",
          .story = fmt::format("Its process {}{}.\n", death_text(reply), is_server() ? " before it had answered" : "")};
      break;
    case Reply::End::TimedOut:
      answer.fault = {.kind = FindingKind::Hang,
                      .headline = "the pass hangs",
                      .story = fmt::format("It was still running after {} s; --pass-timeout sets the limit.\n",
                                           std::chrono::duration<double>(timeout_).count())};
      if (options_.server)
        answer.fault.story += "A server must flush each answer, and not wait for its input to end.\n";
      break;
    case Reply::End::Flooded:
      answer.fault = {.kind = FindingKind::Flood,
                      .headline = "the pass prints without end",
                      .story = fmt::format("It was stopped after {} MiB.\n", output_cap(request) >> 20)};
      break;
    case Reply::End::Unframed:
      answer.fault = nonsense("A server answers with a line that holds a length, then exactly that many bytes.\n" +
                              quotation("This answer begins", {lines_of(reply.output)[0]}));
      break;
  }
  answer.log = std::move(reply.log);
  return answer;
}

/// The answer, or that of a fresh process if this one may have had bad luck.
ExternalPass::Answer ExternalPass::settled(Reply reply, const std::string& request, Tracing tracing) const {
  // Beyond this it is a habit of the pass, such as a server's that hangs on what it kept from earlier programs.
  constexpr int kMostExcused = 3;
  if (!may_be_bad_luck(reply) || excused_ >= kMostExcused) return answer_of(std::move(reply), request);
  std::unique_ptr<Conversation> fresh;
  Reply second = call(fresh, request, timeout_, tracing);
  const bool repeated = may_be_bad_luck(second) && second.end == reply.end;
  Answer answer = answer_of(std::move(second), request);
  answer.repeated = repeated;
  if (!answer.is_fault()) {
    ++excused_;
    fmt::print(stderr, "warning: '{}' {} once, and answered when it was run again\n", name(),
               reply.status ? death_text(reply) : "outlasted --pass-timeout");
  }
  return answer;
}

ExternalPass::Answer ExternalPass::ask(const std::string& request) {
  const bool has_own = server_ && server_->is_ours();
  const bool is_free = !has_own && common_server_ && common_server_->claim();
  return settled(is_free ? common_server_->ask(request, {timeout_, output_cap(request)})
                         : call(server_, request, timeout_, usual_tracing()),
                 request, usual_tracing());
}

void ExternalPass::note_what_ran(Answer& answer) {
  add(lines_ran_, answer.code);
  for (const Edge& edge : answer.edges) {
    blocks_ran_.insert(edge.to);
    if (edge.count > 0) answer.features.push_back(feature_of(edge));
  }
  std::ranges::sort(answer.features);
  answer.features.erase(std::ranges::unique(answer.features).begin(), answer.features.end());
}

Program ExternalPass::run(Program program, const PassContext& context) {
  std::string request = request_for(program, context.allowed);
  const pid_t caller = getpid();
  if (last_ && last_->caller != caller) {
    last_.reset();
    lines_ran_ = {};
    blocks_ran_.clear();
  }
  if (!last_ || last_->request != request) {
    Answer answer = ask(request);
    note_what_ran(answer);
    last_ = {caller, std::move(request), std::move(answer)};
  }
  for (const std::string& line : lines_of(log())) context.explain(line);
  if (last_->answer.unchanged) return program;
  if (!last_->answer.program) throw PassFault(last_->answer.fault);
  Program result = *last_->answer.program;
  // A new title is no change to the program.
  std::visit([&]<typename Form>(Form& form) { form.name = std::get<Form>(program).name; }, result);
  return result;
}

std::span<const std::uint64_t> ExternalPass::features() const {
  if (!last_) return {};
  return last_->answer.features;
}

void ExternalPass::take_coverage(CodeByPass& sum) {
  if (!last_ || last_->caller != getpid()) return;
  if (!lines_ran_.files.empty()) add(sum[name()], std::exchange(lines_ran_, {}));
  if (!blocks_ran_.empty()) add(sum[name()], coverage_of(std::exchange(blocks_ran_, {}), block_map_));
}

bool ExternalPass::wants_second_run() const {
  // A server's second run needs a fresh process, which costs as much as a hundred answers.
  const std::uint64_t one_in = !is_server() ? 16 : (last_->answer.unchanged ? 2048 : 256);
  return options_.always_twice || quick_hash(last_->request) % one_in == 0;
}

std::optional<Finding> ExternalPass::find_nondeterminism() const {
  std::unique_ptr<Conversation> fresh;
  const std::string& request = last_->request;
  Answer first = last_->answer;
  Answer second = settled(call(fresh, request, timeout_, Tracing::Off), request, Tracing::Off);
  if (first.unchanged && second.unchanged) return std::nullopt;
  for (Answer* answer : {&first, &second}) {
    // A request is also the answer that changes nothing.
    if (answer->unchanged) answer->program = parsed(request).program;
  }
  if (first.program == second.program && first.fault.kind == second.fault.kind) return std::nullopt;
  const auto told = [](const Answer& answer) {
    return answer.program ? "it gives a program.\n" : answer.fault.headline + ". " + answer.fault.story;
  };
  std::string story = first.program && second.program
                          ? "Run again on the same program, it gives another result. From the first to the second:\n" +
                                listing(*first.program, *second.program)
                          : "In one run, " + told(first) + "In another on the same program, " + told(second);
  if (is_server()) story += "The second run had a fresh process, so look for state kept from earlier programs.\n";
  return Finding{.kind = FindingKind::Nondeterministic,
                 .headline = "the pass is not deterministic",
                 .story = story + log_excerpt(first.log),
                 .log = first.log};
}

Finding ExternalPass::confirmed(Finding finding) const {
  if (finding.kind == FindingKind::Nondeterministic) return finding;
  if (auto unsteady = last_->answer.repeated ? std::nullopt : find_nondeterminism()) return *unsteady;
  finding.log = log();
  finding.story += log_excerpt(log());
  return finding;
}

Pass external_row(const std::shared_ptr<ExternalPass>& external, bool may_round) {
  return {.name = external->name(),
          .summary = "run a command or a plugin",
          .stage = external->stage(),
          .level = kOutsideLevel,
          .may_round = may_round,
          .run = [external](Program program, const PassContext& context) -> Program {
            return external->run(std::move(program), context);
          }};
}

}  // namespace tileproof
