// All that a caller can see of one run of a function: its calls of external functions, and what it leaves.
//
// What an external function gives or writes is a new input, named by the number of the call. So two functions that make
// the same calls, on the same values, get the same answers, whatever the external functions are.
#pragma once

#include "compiler/io/mlir/signature.h"

namespace tileproof::mlir {

/// A scalar, or the elements of a tensor or memref in row-major order.
struct Observed {
  std::string name{};
  std::optional<Format> format{};
  Shape shape{};
  std::vector<Cell> cells{};
  bool is_freed = false;
  bool is_gone = false;      ///< A global that the module does not have, and so cannot depend on.
  bool is_borrowed = false;  ///< A memref result that is the buffer of a tensor, and not the caller's to write or free.
};

struct Event {
  std::string callee{};  ///< Empty for the return.
  std::int64_t line = 0;
  std::vector<Observed> values{};
  std::string sharing{};  ///< Which of its memrefs share memory, and how, and which are constant.
};

struct Behaviour {
  std::vector<Event> events{};  ///< The return is the last.
  std::string doubt{};          ///< Why MLIR allows other behaviour too, if it does.
  bool reduces_in_parallel = false;
  std::set<std::string> assumptions{};  ///< A function that refines another makes none that the other does not.
};

struct Function {
  const Symbols& symbols;
  const Operation& op;
};

/// How functions are run, and what their runs have come to, however they ended.
struct Runs {
  Layouts layouts{};
  std::int64_t work = 0;
};

/// Calls `function` as `original` would be called, which may be itself. Throws Fault or Unsupported with the
/// operation's name and line, or InterfaceChange.
Behaviour behaviour_of(const Function& function, const Function& original, Terms& terms, Runs& runs);

}  // namespace tileproof::mlir
