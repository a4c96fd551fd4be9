// The second engine: Z3 answers each question that the walk has answered in its own way.
#pragma once

#include <map>
#include <memory>
#include <unordered_map>

#include "smt/validate/obligations/questions.h"
#include "smt/validate/validator.h"

namespace tileproof::smt {

/// The names of obligations. Z3 discharges the first four; the labels alone settle the others.
namespace obligation {
constexpr const char* kBounds = "bounds";
constexpr const char* kAlias = "alias";
constexpr const char* kMemory = "memory";
constexpr const char* kPaddingSurvival = "padding-survival";
constexpr const char* kOperands = "operands";
constexpr const char* kDefined = "defined";
constexpr const char* kParameter = "parameter";
constexpr const char* kFinite = "finite";
constexpr const char* kRefinement = "refinement";
}  // namespace obligation

/// Either function throws InternalError if Z3 contradicts the walk, and GaveUp if it has no answer.
class SolverCheck {
 public:
  SolverCheck(Options options, Budget& budget);
  SolverCheck(const SolverCheck&) = delete;
  SolverCheck& operator=(const SolverCheck&) = delete;
  ~SolverCheck();

  /// Z3 may be asked later, so nothing is established until settle() has returned.
  void expect(const char* name, Question question, bool holds);
  void settle();

  /// Drops the questions of a walk that was cut short.
  void abandon() { pending_.clear(); }

 private:
  struct Expectation {
    const char* name;
    bool holds;
  };

  struct Hash {
    std::size_t operator()(const Question& question) const;
  };
  struct Z3;

  Options options_;
  Budget& budget_;
  std::unique_ptr<Z3> z3_;  ///< Made when it is first needed.
  std::map<Question, Expectation> pending_;
  std::unordered_map<Question, bool, Hash> answers_;
  const std::pair<const Question, bool>* last_answer_ = nullptr;  ///< The receivers of a send ask one question.
  std::size_t answers_weight_ = 0;
};

/// The obligations of one program.
class Obligations {
 public:
  explicit Obligations(SolverCheck& solver_check) : solver_check_(solver_check) {}

  /// Returns `holds`, the walk's own answer.
  bool pose(const char* name, Question question, bool holds) {
    solver_check_.expect(name, std::move(question), holds);
    if (holds) count(name);
    return holds;
  }

  void count(const char* name) { ++met_[name]; }
  std::map<std::string, std::int64_t> met() const { return {met_.begin(), met_.end()}; }

 private:
  SolverCheck& solver_check_;
  std::map<std::string_view, std::int64_t> met_;
};

}  // namespace tileproof::smt
