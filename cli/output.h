// What commands print, where more than one prints it.
#pragma once

#include "cli/commands.h"
#include "cli/json.h"
#include "props/report/text_report.h"

namespace tileproof::cli {

void print(std::string_view text);

/// Throws InputError if standard output could not be written.
void finish_output();

/// Colour if standard output is a terminal and NO_COLOR is not set.
TextStyle text_style(const Arguments& arguments = {});

/// On standard error, and with `json` also as the object on standard output.
Exit report_error(Exit exit, const std::string& message, bool json);

/// One line on standard error that rewrites itself, if that is a terminal. It is gone once this is destroyed.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine();
  void show(const std::string& text);

 private:
  bool on_terminal_;
  std::chrono::steady_clock::time_point shown_;
};

/// Says on standard error what a long command is about to do, once it has run for `quiet`.
class Milestones {
 public:
  explicit Milestones(std::chrono::seconds quiet) : quiet_(quiet) {}
  void operator()(const std::string& line) const;

 private:
  std::chrono::seconds quiet_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

/// From the start for a model of about a transformer layer or more, and otherwise after ten seconds.
Milestones milestones_for(const Program& program);

/// From now on, the first SIGINT or SIGTERM only makes `was_interrupted` true.
void catch_interrupts();
bool was_interrupted();

/// Runs `work(on_progress)` under a progress line. Ctrl-C makes `on_progress` return false.
template <typename Work>
auto with_progress(const Work& work) {
  catch_interrupts();
  ProgressLine progress;
  return work(std::function<bool(const std::string&)>([&](const std::string& line) {
    progress.show(line);
    return !was_interrupted();
  }));
}

std::string_view verdict_word(Verdict verdict);
Exit exit_of(Verdict verdict);
Json::Object finding_json(const Finding& finding);
Json::Object group_json(const FindingGroup& group);

/// Throws if the outcome is bad input or an internal fault.
Verdict verdict_of(const Outcome& outcome);

/// What was found to hold of the case, as in "a.tile is safe".
std::string claim_text(const Case& content, const Outcome& outcome, const Arguments& arguments);

/// ", assuming ..." if the verdict rests on anything.
std::string assumption_text(const Outcome& outcome);

/// Prints a finding against a program that a command was given, and returns Exit::Fault.
Exit report_finding(const Finding& finding, const Arguments& arguments);

}  // namespace tileproof::cli
