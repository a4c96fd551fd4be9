// Runs the user's `mlir-opt`, which is all of MLIR that tileproof touches.
#pragma once

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace tileproof {

/// What `mlir-opt` made of one text.
struct MlirAnswer {
  enum class End {
    Result,
    Declined,  ///< It reported an error in an orderly way: the text does not parse, or a pass does not take it.
    Crashed,
    Hung,     ///< It outlasted its time, or printed without end.
    Invalid,  ///< A pass made IR that MLIR's verifier refuses.
  };
  End end = End::Result;
  std::string text{};    ///< Of a result.
  std::string log{};     ///< The end of its standard error, which calls the text `<stdin>`.
  std::string ending{};  ///< Of a crash or a hang, as in "was ended by signal 11 (Segmentation fault)".
};

enum class MlirSyntax {
  Generic,
  Located,   ///< Generic, and each operation ends with `loc("<stdin>":LINE:COLUMN)` of the text that was given.
  Ordinary,  ///< For people.
};

/// A tool and its passes, such as `mlir-opt-22 --canonicalize --cse`.
class MlirOpt {
 public:
  /// `command` is split into words as a shell would, but no shell runs it. If it is empty or begins with an option, the
  /// tool is the newest `mlir-opt` on the PATH. Throws CannotStart if there is none, or if the command cannot run.
  explicit MlirOpt(std::string_view command = {}, std::chrono::milliseconds timeout = std::chrono::seconds(10));

  /// Those on the PATH: the one that an empty command gets, and then those of other versions, the newest first.
  static std::vector<std::string> find_tools();

  /// LLVM's major version.
  int version() const { return version_; }

  /// The options, but for those that load a plugin or a dialect. An option and its value are one word.
  const std::vector<std::string>& passes() const { return passes_; }

  /// The same tool with other passes. With none, it only parses, verifies and prints.
  MlirOpt with_passes(std::vector<std::string> passes) const;

  /// Quoted for a shell.
  std::string command() const;

  /// For each run.
  void set_timeout(std::chrono::milliseconds timeout) { timeout_ = timeout; }

  /// The text as the tool reads it, with no passes and with locations. Throws InputError, with the tool's own message
  /// about `file`, if it does not take the text.
  std::string read(std::string_view text, std::string_view file) const;

  /// The text through the passes.
  MlirAnswer run(std::string_view text, MlirSyntax syntax = MlirSyntax::Generic) const;

  /// The answer to each text in generic form, from few processes: starting one costs as much as thirty small texts.
  /// Results and refusals need not have their logs. The answers end with the first that is a hang.
  std::vector<MlirAnswer> run_all(std::span<const std::string> texts) const;

 private:
  std::vector<std::string> tool_;
  std::vector<std::string> passes_;
  int version_ = 0;
  std::chrono::milliseconds timeout_;
};

}  // namespace tileproof
