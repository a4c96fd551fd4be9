// What running a program on labels has found.
#pragma once

#include "smt/validate/validator.h"
#include "smt/validate/walk/finite_values.h"
#include "smt/validate/walk/history.h"
#include "smt/validate/walk/induction.h"

namespace tileproof::smt {

/// Each output's elements in row-major order, by its name.
using OutputLabels = std::map<std::string, Labels>;

/// All that is known of a program. A graph has only outputs and recurrences.
struct Walk {
  /// Why it is unsafe; it then has no outputs. Of a walk by induction it is blank, and means that nothing is known.
  std::optional<Failure> failure{};
  OutputLabels outputs{};
  Recurrences recurrences{};
  std::map<std::string, std::int64_t> obligations{};
  std::shared_ptr<const History> history{};  ///< For reports, and so not of a walk by induction.

  /// Failed survivals that are no fault by themselves, since the bytes may not matter or may be meant: a K tail that
  /// is not zero, and bytes that were written through another buffer. They name the cause if an output differs.
  std::vector<Failure> suspects{};

  FiniteValues finite_values{};  ///< Empty unless the walk assumes something.
  bool is_vacuous = false;       ///< The program assumes `finite_scratch`, and always divides by zero.
};

}  // namespace tileproof::smt
