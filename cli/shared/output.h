// What commands print, where more than one prints it.
#pragma once

#include "cli/commands.h"
#include "props/jobs/warning.h"
#include "props/report/data_report.h"

namespace tileproof::cli {

void print(std::string_view text);
void print_json(const Json& object);

/// Prints whichever form is asked for.
void print_answer(bool json, const Json& object, std::string_view text);

/// `PASS`, `FAIL` or `UNKNOWN`, and then the text, as a line.
std::string verdict_line(Verdict verdict, std::string_view text);

/// Throws InputError if standard output could not be written.
void finish_output();

/// Colour if standard output is a terminal and NO_COLOR is not set.
TextStyle text_style(const PassOptions& passes = {}, const std::string& corpus = {});

/// On standard error, and with `json` also as the object on standard output.
Exit report_error(Exit exit, const std::string& message, bool json);

Exit exit_of(Verdict verdict);

/// What was found to hold of the case, as in "a.tile is safe".
std::string claim_text(const Case& content, const Outcome& outcome, const Subject& subject);

/// ", assuming ..." if the verdict rests on anything.
std::string assumption_text(const Outcome& outcome);

/// The lines that say so, if a verdict is about the reals.
std::string reals_text(const Outcome& outcome);

/// The keys that say what a verdict is about.
Json claim_json(const Outcome& outcome, const Subject& subject);

/// Prints a concluded campaign and, given a folder, writes its reports there.
Exit publish(CampaignReport report, const std::filesystem::path& folder, const TextStyle& style, bool json,
             const std::vector<std::string>& shards = {});

/// Prints a finding against a program that a command was given, and returns Exit::Fault.
Exit report_finding(const Finding& finding, bool json);

}  // namespace tileproof::cli
