// What a command is told about the passes that it runs.
#pragma once

#include <chrono>

#include "compiler/ir/tile_program.h"

namespace tileproof {

enum class PassFormat { Text, Json };

/// Passes that are not built in.
struct OutsideOptions {
  std::vector<std::string> rules{};  ///< Their files.
  std::optional<std::string> command{};
  std::optional<std::string> plugin{};
  std::function<TileProgram(TileProgram, Assumptions)> function{};
  std::optional<std::string> name{};  ///< Of the command, plugin or function, like the next three.
  PassFormat format = PassFormat::Text;
  bool server = false;
  bool may_round = false;
  std::string after{};
  std::optional<std::string> mlir_opt{};  ///< An `mlir-opt` with its passes, as a shell command.
};

struct PassOptions {
  OutsideOptions outside{};
  std::optional<std::chrono::milliseconds> timeout{};  ///< For one run of one pass.
  std::optional<int> level{};
  std::optional<std::vector<std::string>> passes{};
  std::vector<std::string> without{};
  std::string under_test{};  ///< The pass of `prove --pass`.
  Assumptions allowed{};
  std::optional<std::string_view> fuse_at{};  ///< A variant of `fuse-output`.
  std::optional<std::uint64_t> host_bytes{};
  std::vector<std::string> print_after{};
  bool explain = false;
  bool force_fusion = false;
};

inline bool has_external(const OutsideOptions& outside) {
  return outside.command || outside.plugin || outside.function;
}

inline bool chooses_passes(const PassOptions& options) {
  return options.level || options.passes || !options.without.empty() || !options.under_test.empty();
}

/// Whether any option chooses or brings a pass.
inline bool names_passes(const PassOptions& options) {
  return chooses_passes(options) || has_external(options.outside) || !options.outside.rules.empty();
}

/// Throws InputError if they contradict each other, or describe a pass that is not given.
void check_options(const OutsideOptions& outside);

/// Throws InputError if `--may-round` is given with no outside pass. Only a pair or a rule takes it alone.
void require_something_to_round(const OutsideOptions& outside);

/// The options that bring the same outside passes to another command, each after a space.
std::string command_text(const OutsideOptions& outside);

/// As an option takes it, such as `90s`.
std::string time_text(std::chrono::milliseconds time);

}  // namespace tileproof
