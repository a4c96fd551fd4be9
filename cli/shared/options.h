// From the text of options to values. Each function throws InputError with the option's name and the cause.
#pragma once

#include <chrono>
#include <map>
#include <string_view>

#include "cli/commands.h"
#include "compiler/ir/machine.h"
#include "props/findings/lines.h"

namespace tileproof::cli {

std::uint64_t parse_count(std::string_view text, std::string_view option);

/// `90s`, `1.5m`, `8h`, `250ms`, or a number of seconds. Nothing if the text is empty.
std::optional<std::chrono::milliseconds> parse_time(std::string_view text, std::string_view option);

inline std::vector<std::string> split_at_commas(std::string_view text) { return split_at(", ", text); }

/// Splits each `NAME=VALUE` of an option, whose help writes it as `form`.
std::map<std::string, std::string> by_name(const std::vector<std::string>& pairs, std::string_view option,
                                           std::string_view form = "NAME=FILE.npy");

/// One for each core, if `jobs` is 0.
int job_count(int jobs);

/// The `machine` and `kernel` lines of the file that --machine names, if it names one.
std::optional<Machine> read_machine(const std::string& file);

}  // namespace tileproof::cli
