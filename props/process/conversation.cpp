#include "props/process/conversation.h"

#include <boost/algorithm/string/replace.hpp>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <charconv>

namespace tileproof {
namespace {

constexpr std::size_t kLogBytes = 16 << 10;

/// Strips the frame once the whole message is there. Nothing while more may come.
std::optional<Reply::End> unframe(std::string& bytes) {
  const char* const begin = bytes.data();
  const char* const end = begin + bytes.size();
  std::size_t length = 0;
  const auto [rest, error] = std::from_chars(begin, end, length);
  if (rest == end) return std::nullopt;
  if (error != std::errc{} || *rest != '\n') return Reply::End::Unframed;
  const auto arrived = static_cast<std::size_t>(end - rest - 1);
  if (arrived < length) return std::nullopt;
  if (arrived > length) return Reply::End::Unframed;
  bytes.erase(0, bytes.size() - length);
  return Reply::End::Answered;
}

}  // namespace

std::string shell_quoted(const std::string& text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("_-+./,:=@").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return text;
  return '\'' + boost::replace_all_copy(text, "'", R"('\'')") + '\'';
}

int exec_shell(const std::string& command) {
  execl("/bin/sh", "sh", "-c", command.c_str(), nullptr);
  return kNotFound;
}

std::string framed(std::string_view message) { return fmt::format("{}\n{}", message.size(), message); }

Conversation::Conversation(const std::function<int()>& body)
    : child_(Child::Code::Strangers, [&](int /*output*/) { return body(); }) {}

Reply Conversation::filter(std::string_view input, const ReplyLimits& limits) { return converse(input, false, limits); }

Reply Conversation::ask(std::string_view message, const ReplyLimits& limits) {
  Reply reply = converse(framed(message), true, limits);
  if (reply.end == Reply::End::Answered) {
    *claimed_ = false;
  } else {
    child_.kill();
  }
  return reply;
}

bool Conversation::claim() { return !claimed_->exchange(true); }

void Conversation::finish() {
  constexpr std::chrono::milliseconds kGrace{2000};
  if (!is_ours() || !claim()) return;
  child_.close_input();
  const auto deadline = Clock::after(kGrace);
  for (std::string unwanted; !child_.has_exited() && Clock::now() < deadline; unwanted.clear()) {
    Child::wait_for_any(std::array{&child_});
    child_.read_output(unwanted);
    child_.read_errors(unwanted);
  }
}

Reply Conversation::converse(std::string_view input, bool is_server, const ReplyLimits& limits) {
  const auto deadline = Clock::after(limits.time);
  Reply reply;
  std::optional<Reply::End> end;
  while (!end) {
    if (!input.empty()) child_.write_some(input);
    if (input.empty() && !is_server) child_.close_input();
    if (!child_.status()) Child::wait_for_any(std::array{&child_}, !input.empty());
    // Its exit is the end, and not that of its output, which something that it started may hold open. Both are
    // noted before reading, so that whatever it wrote until then is seen.
    const bool exited = child_.has_exited();
    const bool late = Clock::now() > deadline;
    const bool spoke = child_.read_output(reply.output);
    if (is_server) end = unframe(reply.output);
    child_.read_errors(reply.log);
    if (reply.log.size() > kLogBytes) reply.log.erase(0, reply.log.size() - kLogBytes);
    if (end) break;
    if (reply.output.size() > limits.output_bytes) {
      end = Reply::End::Flooded;
    } else if (exited && !spoke) {
      reply.status = child_.status();
      end = reply.status == 0 && !is_server ? Reply::End::Answered : Reply::End::Died;
    } else if (late && !exited) {
      end = Reply::End::TimedOut;
    }
  }
  reply.end = *end;
  return reply;
}

}  // namespace tileproof
