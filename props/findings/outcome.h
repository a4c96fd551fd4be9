// What checking one case comes to. It is all text and numbers, so that it can leave the process that found it.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace tileproof {

/// What a finding may blame that is no pass.
enum class Party {
  Source,     ///< The given program is not safe.
  Target,     ///< The second of two programs does not refine the first.
  Binding,    ///< The kernels and the interpreter differ on what is valid.
  Levels,     ///< A higher `-O` gives a slower program.
  Simulator,  ///< The simulator and the interpreter differ on a byte.
};

/// A pass, by its name, or another party.
class Blame {
 public:
  Blame() = default;
  Blame(Party party) : who_(party) {}
  static Blame of_pass(std::string name);

  /// The inverse of `name`. No pass may be named like a party.
  static Blame named(std::string_view name);

  /// As reports, signatures and stored campaigns spell it.
  std::string name() const;

  bool is_pass() const { return std::holds_alternative<std::string>(who_); }
  bool operator==(const Blame&) const = default;

 private:
  std::variant<std::string, Party> who_;
};

/// docs/verdicts.md and docs/own-passes.md say what each means.
enum class FindingKind {
  None,
  Bounds,
  Alignment,
  Operands,
  Overlap,
  Memory,
  Junk,
  Padding,
  Parameter,
  Mismatch,
  Rounding,
  Narrowing,
  Interface,
  Malformed,
  Contract,
  Crash,
  Hang,
  Empty,
  Flood,
  Nondeterministic,
  Disagreement,
  Saturation,
  SlowerAtO1,
  SlowerAtO2
};

/// As reports, signatures and stored campaigns spell it.
std::string_view kind_word(FindingKind kind);

/// Throws InputError if it is no such word.
FindingKind kind_named(std::string_view word);

struct Finding {
  Blame blame{};
  FindingKind kind{};
  std::string writer = "none";  ///< The word of the statement that made the offending byte.
  std::string reader = "none";  ///< The word of the statement that took it up.
  std::string headline{};
  std::string listing{};      ///< The program, with what the pass changed marked.
  std::string story{};        ///< What went wrong, a sentence a line.
  std::string focus{};        ///< The buffer in which it showed, if any.
  std::string before{};       ///< The text of the program that the pass was given, unless it is very large.
  std::string after{};        ///< The same, of what it made.
  std::string log{};          ///< What an outside pass wrote to its standard error.
  std::int64_t position = 0;  ///< Of the pass in the case's pipeline.
  std::int64_t steps = 0;     ///< In the program that the pass was given.
  bool from_padding = false;  ///< Whether the offending byte began in a buffer's padding.
  std::string command{};      ///< Of an `mlir-opt`, for people to run. tileproof never does.
};

/// Whether the fault is the compiler's, and not that of a program that it was given.
inline bool blames_the_compiler(const Finding& finding) {
  return finding.blame != Party::Source && finding.blame != Party::Target;
}

inline std::string signature(const Finding& finding) {
  return finding.blame.name() + ':' + std::string(kind_word(finding.kind)) + ':' + finding.writer + ':' +
         finding.reader;
}

enum class Verdict { Pass, Fail, Unknown };

/// A fault outweighs an unknown, and that a pass.
constexpr Verdict worse(Verdict a, Verdict b) { return a == Verdict::Fail || b == Verdict::Pass ? a : b; }

enum class Result : std::int64_t {
  Pass,
  Fail,
  Unknown,          ///< A proof ran out of time or could not be decided, or there was nothing to check.
  DoesNotFit,       ///< Placement refused the program. Everything before it passed.
  BrokeAssumption,  ///< Every trial left what the program assumes: neither pass nor fault.
  BadInput,
  InternalFault,
  Declined,  ///< An `mlir-opt` refused the program with an error: neither pass nor fault.
};

/// How often a pass asked for one of its legality conditions, by the answer.
struct ConditionCount {
  std::string pass{};
  std::string name{};
  std::uint64_t held = 0;
  std::uint64_t failed = 0;
};

/// How far the machine's outputs are from the exact ones: the root mean square of the error, over that of the values.
struct RoundingErrors {
  double before = 0;
  double after = 0;
};

struct Outcome {
  Result result = Result::Pass;
  Finding finding{};
  std::string reason{};                ///< For any result but Pass and Fail.
  std::vector<std::string> fired{};    ///< The passes that changed the program.
  std::vector<std::string> assumed{};  ///< What the verdict rests on.
  std::map<std::string, std::int64_t> obligations{};
  std::int64_t trials = 0;  ///< The draws of data that kept the assumptions to the end.
  std::vector<ConditionCount> conditions{};
  std::set<std::string> kernels{};         ///< The statement words of the last program, if every pass was accepted.
  std::set<std::array<int, 3>> layouts{};  ///< Of its buffers: the Format, the OrderKind, and 1 if it is padded.
  bool as_reals = false;                   ///< Whether any step was held to the same reals, and not the same bits.
  bool to_rounding = false;                ///< Whether weights that agree to rounding were taken for the same.
  std::vector<RoundingErrors> errors{};    ///< For each step that was allowed to round, if they could be measured.
};

std::string encode(const Outcome& outcome);
Outcome decode_outcome(std::string_view bytes);

}  // namespace tileproof
