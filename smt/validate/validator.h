// Validates a program for every input and all junk. docs/proofs.md says what that means, and what it trusts.
#pragma once

#include <memory>

#include "compiler/ir/program.h"
#include "smt/verdict.h"

namespace tileproof::smt {

/// The obligation that failed, and where.
struct Failure {
  std::string obligation{};
  std::string message{};              ///< With no final full stop.
  std::optional<std::size_t> step{};  ///< None for a declaration, in a graph, and for a byte that no step touches.
  Tile tile = 0;
  std::string buffer{};    ///< In a graph, the output.
  Bytes byte = 0;          ///< From the start of `buffer`.
  bool in_source = false;  ///< It is `before` that is unsafe, and all of the above refers to it.
};

struct Witness {
  Tensors inputs{};
  std::uint64_t junk = 0;  ///< Eight bytes that unwritten memory repeats.
};

/// Refuted means only that an obligation failed. It is a counterexample once the interpreter has reproduced it on one
/// of the witnesses, and unknown if it does so on none.
struct Validation {
  Verdict verdict = Verdict::Unknown;
  std::string reason{};
  std::map<std::string, std::int64_t> obligations{};  ///< How many of each name were met, by `after` alone.
  std::optional<Failure> failure{};
  std::vector<Witness> witnesses{};  ///< The likeliest first.
  bool by_induction = false;         ///< It holds, and one trip of a loop has stood for the others.
  bool outputs_differ = false;       ///< It is refuted, though both programs are safe.
  bool to_rounding = false;          ///< It holds, but only if weights that agree to rounding are the same.
};

/// What a target owes its source's outputs. docs/verdicts.md defines the two claims that users see.
enum class Claim {
  Bits,
  Reordered,  ///< The same reals, by the choices that a compiler has for a graph that leaves its sums open.
  Reals,
};

struct Standard {
  Claim claim = Claim::Bits;
  /// Under Bits, whether labels that differ are compared by their values. That is slow, and so for a second try.
  bool decides_values = false;
  Tensors constants{};  ///< Weights that are known by their values. Either program may have or lack each.
  bool constants_are_rounded = false;  ///< Under Reals, whether it is enough that they agree to rounding.
};

/// Walking every trip is slower, and there to test the induction.
enum class Loops { ByInduction, TripByTrip };

/// For one thread. It keeps Z3's context, Z3's answers and the labels of the last two programs, all only for speed.
/// The time limit applies to each call. Programs must be well formed. If Z3 and the labels disagree, a call throws
/// InternalError.
class Validator {
 public:
  explicit Validator(Options options, Loops loops = Loops::ByInduction);
  ~Validator();

  Validation safety(const TileProgram& program);

  /// Whether both are safe, and `after` gives the outputs of `before`. Unknown if their ports differ, or if `after`
  /// promises less zero padding or asks for more. The assumptions of both are taken as promises about the run of
  /// `before`. Whether `after` may make its own is for the caller to judge.
  Validation refinement(const Program& before, const Program& after, const Standard& standard = {});

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace tileproof::smt
