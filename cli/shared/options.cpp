#include "cli/shared/options.h"

#include <fmt/format.h>
#include <sched.h>

#include <charconv>
#include <cmath>
#include <map>

#include "compiler/io/files.h"
#include "compiler/ir/common_syntax.h"
#include "compiler/ir/errors.h"
#include "compiler/ir/formula.h"

namespace tileproof::cli {

std::uint64_t parse_count(std::string_view text, std::string_view option) {
  const bool hex = text.starts_with("0x");
  std::uint64_t count = 0;
  const auto [end, error] = std::from_chars(text.begin() + (hex ? 2 : 0), text.end(), count, hex ? 16 : 10);
  if (error != std::errc{} || end != text.end())
    throw InputError(fmt::format("{} takes a whole number from 0 up, not '{}'", option, text));
  return count;
}

std::optional<std::chrono::milliseconds> parse_time(std::string_view text, std::string_view option) {
  if (text.empty()) return std::nullopt;
  constexpr double kLongest = 1e12;
  const std::map<std::string_view, double> units{{"ms", 1},   {"", 1e3},     {"s", 1e3},
                                                 {"m", 60e3}, {"min", 60e3}, {"h", 3600e3}};
  double amount = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), amount);
  const auto unit = units.find({end, text.end()});
  if (error != std::errc{} || unit == units.end() || std::isnan(amount) || amount < 0 ||
      amount * unit->second > kLongest) {
    throw InputError(fmt::format("{} takes a time such as 250ms, 90s, 10m or 8h, not '{}'", option, text));
  }
  return std::chrono::milliseconds(std::llround(amount * unit->second));
}

std::map<std::string, std::string> by_name(const std::vector<std::string>& pairs, std::string_view option,
                                           std::string_view form) {
  std::map<std::string, std::string> values;
  for (const std::string& pair : pairs) {
    const std::size_t equals = pair.find('=');
    if (equals == std::string::npos) throw InputError(fmt::format("{} takes {}, not '{}'", option, form, pair));
    const std::string name = pair.substr(0, equals);
    if (!values.emplace(name, pair.substr(equals + 1)).second)
      throw InputError(fmt::format("{} names '{}' twice", option, name));
  }
  return values;
}

int job_count(int jobs) {
  if (jobs > 0) return jobs;
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

std::optional<Machine> read_machine(const std::string& file) {
  if (file.empty()) return std::nullopt;
  const std::string text = read_file(file, FileKind::Text);
  Scanner scanner(text, file);
  std::optional<Machine> machine;
  Machine declared;
  skip_version(scanner);
  do {
    const Position where = scanner.position();
    if (scanner.accept_word("kernel")) {
      parse_kernel(scanner, declared);
      continue;
    }
    if (!scanner.accept_word("machine")) {
      scanner.rest_of_line();
      continue;
    }
    const Machine described = parse_machine(scanner);
    // A saved case may hold two programs, each with its line.
    if (machine && *machine != described) scanner.fail(where, "this is a second, different machine");
    machine = described;
  } while (scanner.next_statement());
  if (!machine && declared.kernels.empty())
    throw InputError(fmt::format("{} has no line such as 'machine tiles=4'", file));
  if (!machine) return declared;
  machine->kernels = declared.kernels;
  return machine;
}

}  // namespace tileproof::cli
