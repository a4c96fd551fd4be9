// What commands print, where more than one prints it.
#pragma once

#include "cli/commands.h"
#include "props/report/data_report.h"

namespace tileproof::cli {

void print(std::string_view text);
void print_json(const Json::Object& object);

/// On standard error.
void warn(std::string_view message);

/// Throws InputError if standard output could not be written.
void finish_output();

/// Colour if standard output is a terminal and NO_COLOR is not set.
TextStyle text_style(const Arguments& arguments = {});

/// On standard error, and with `json` also as the object on standard output.
Exit report_error(Exit exit, const std::string& message, bool json);

Exit exit_of(Verdict verdict);

/// Throws if the outcome is bad input or an internal fault.
Verdict verdict_of(const Outcome& outcome);

/// What was found to hold of the case, as in "a.tile is safe".
std::string claim_text(const Case& content, const Outcome& outcome, const Arguments& arguments);

/// ", assuming ..." if the verdict rests on anything.
std::string assumption_text(const Outcome& outcome);

/// Prints a finding against a program that a command was given, and returns Exit::Fault.
Exit report_finding(const Finding& finding, const Arguments& arguments);

}  // namespace tileproof::cli
