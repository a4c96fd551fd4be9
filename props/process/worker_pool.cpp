#include "props/process/worker_pool.h"

#include <unistd.h>

#include "compiler/io/files.h"
#include "compiler/ir/lists.h"
#include "props/process/conversation.h"

namespace tileproof {

void Parent::send(std::string_view message) const {
  if (!write_all(pipe_, framed(message))) _exit(1);
}

void Parent::note(std::optional<std::size_t> position, std::optional<std::chrono::milliseconds> limit) const {
  heartbeat_.deadline = limit ? (Clock::now() + *limit).time_since_epoch().count() : 0;
  heartbeat_.position = position ? static_cast<std::int64_t>(*position) : -1;
}

bool Retries::grant(const Death& death) {
  // A hang costs a whole time limit. Outside a pass it is a proof that overran, which blames nobody.
  if (death.hung) return death.position && ++hangs_ < 2;
  return death.killed && ++kills_ < 3;
}

WorkerPool::Worker::Worker(Task task)
    : task_(std::move(task)), child_(Child::Code::Ours, [this](int output) {
        task_.work(Parent(output, *heartbeat_));
        return 0;
      }) {}

bool WorkerPool::Worker::is_overdue() const {
  const Clock::rep deadline = heartbeat_->deadline;
  return deadline != 0 && Clock::now().time_since_epoch().count() > deadline;
}

bool WorkerPool::Worker::end_if_overdue() {
  if (!is_overdue()) return false;
  // It may just have moved on. Only while it is stopped does its heartbeat say for sure what is to blame.
  child_.suspend();
  const bool hung = is_overdue();
  hung ? child_.kill() : child_.resume();
  return hung;
}

void WorkerPool::Worker::deliver() {
  // A bounded number of reads, so that one talkative worker cannot starve the others.
  for (int reads = 0; reads < 64 && child_.read_output(unread_); ++reads) {
  }
  for (std::size_t line = 0; (line = unread_.find('\n')) != std::string::npos;) {
    const std::size_t length = std::stoull(unread_.substr(0, line));
    if (unread_.size() - line - 1 < length) break;
    if (task_.on_message) task_.on_message(unread_.substr(line + 1, length));
    unread_.erase(0, line + 1 + length);
  }
}

bool WorkerPool::Worker::poll(WorkerPool& pool) {
  const bool hung = end_if_overdue();
  deliver();
  if (!hung && !child_.has_closed_output()) return false;
  child_.await_exit();
  const int status = *child_.status();
  const std::int64_t position = heartbeat_->position;
  // A pass that calls exit(0) has not returned either.
  if (WIFEXITED(status) && WEXITSTATUS(status) == 0 && position < 0) return true;
  const Death death{hung, ending_text(status), position < 0 ? std::nullopt : std::optional<std::size_t>(position),
                    heartbeat_->case_index, !hung && WIFSIGNALED(status) && comes_from_outside(WTERMSIG(status))};
  if (task_.on_death && task_.on_death(death)) pool.waiting_.push_front(std::move(task_));
  return true;
}

void WorkerPool::advance() {
  for (; !waiting_.empty() && std::ssize(workers_) < size_; waiting_.pop_front())
    workers_.emplace_back(std::move(waiting_.front()));
  Child::wait_for_any(map_each(workers_, [](const Worker& worker) { return &worker.child(); }));
  for (auto worker = workers_.begin(); worker != workers_.end();)
    worker = worker->poll(*this) ? workers_.erase(worker) : std::next(worker);
}

std::variant<std::string, Death> answer_of_child(const std::function<void(const Parent&)>& work) {
  std::variant<std::string, Death> answer;
  Retries retries;
  WorkerPool pool(1);
  pool.add({work, [&](const std::string& message) { answer = message; },
            [&](const Death& death) {
              const bool again = retries.grant(death);
              answer = again ? decltype(answer){} : death;
              return again;
            }});
  while (!pool.is_idle()) pool.advance();
  return answer;
}

}  // namespace tileproof
