#include "props/jobs/pass_options.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/driver/outside_passes.h"
#include "props/oracles/outside_pass.h"
#include "props/process/conversation.h"

namespace tileproof {
namespace {

/// The name goes into signatures, lists of passes, file names and commands, each of which has its separators.
void check_pass_name(const std::string& name) {
  constexpr std::size_t kLongest = 64;
  const auto is_word_char = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  if (name.empty() || name.size() > kLongest || !is_word_char(name[0]) ||
      !std::ranges::all_of(name, [&](char c) { return is_word_char(c) || c == '-' || c == '.'; })) {
    throw InputError(
        fmt::format("--pass-name takes up to {} ASCII letters, digits, '_', '-' and '.', with neither of the last two "
                    "first, not '{}'",
                    kLongest, name));
  }
}

}  // namespace

void check_options(const OutsideOptions& outside) {
  if (outside.command && outside.plugin)
    throw InputError("--pass-cmd and --plugin each bring the one external pass; give one of them");
  if (outside.command == "" || outside.plugin == "")
    throw InputError(outside.plugin ? "--plugin takes a library" : "--pass-cmd takes a command");
  if (outside.mlir_opt == "") throw InputError("--mlir-opt takes a command, such as 'mlir-opt-22 --canonicalize'");
  if (outside.mlir_opt && (has_external(outside) || !outside.rules.empty() || !outside.after.empty()))
    throw InputError("--mlir-opt is the whole pipeline, and takes no --pass-cmd, --plugin, --rule or --after");
  if (!outside.command && (outside.server || outside.format != PassFormat::Text))
    throw InputError("--pass-format and --pass-server describe a --pass-cmd, and none is given");
  if (outside.name && !has_external(outside) && !outside.mlir_opt)
    throw InputError(
        "--pass-name names a --pass-cmd or a --plugin, and none is given; a rule has its name in its file");
  if (outside.name) check_pass_name(*outside.name);
  if ((outside.plugin || outside.function) && takes_graph(stage_after(outside.after))) {
    throw InputError(fmt::format(
        "a {} takes tile programs only, and a pass after '{}' is given a graph; write it as a command, for --pass-cmd",
        outside.plugin ? "plugin" : "C++ function", outside.after));
  }
}

void require_something_to_round(const OutsideOptions& outside) {
  if (outside.may_round && !has_external(outside) && outside.rules.empty() && !outside.mlir_opt)
    throw InputError("--may-round describes an outside pass or the second of two programs, and neither is given");
}

std::string command_text(const OutsideOptions& outside) {
  std::string text;
  for (const std::string& rule : outside.rules) text += " --rule " + shell_quoted(rule);
  if (outside.command) text += " --pass-cmd " + shell_quoted(*outside.command);
  if (outside.plugin) text += " --plugin " + shell_quoted(*outside.plugin);
  if (outside.mlir_opt) text += " --mlir-opt " + shell_quoted(*outside.mlir_opt);
  if (outside.name && *outside.name != kExternalPass) text += " --pass-name " + shell_quoted(*outside.name);
  if (outside.format == PassFormat::Json) text += " --pass-format json";
  if (outside.server) text += " --pass-server";
  if (outside.may_round) text += " --may-round";
  // A case says where the pass runs, but only this says which form it takes.
  if (takes_graph(stage_after(outside.after))) text += " --after " + outside.after;
  return text;
}

std::string time_text(std::chrono::milliseconds time) {
  for (const auto& [unit, length] : {std::pair("h", 3'600'000), {"m", 60'000}, {"s", 1000}}) {
    if (time.count() % length == 0) return fmt::format("{}{}", time.count() / length, unit);
  }
  return fmt::format("{}ms", time.count());
}

}  // namespace tileproof
