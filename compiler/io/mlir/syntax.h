// MLIR's generic form, as `mlir-opt --mlir-print-op-generic --mlir-print-local-scope` prints it:
//
//     %0:2 = "dialect.name"(%a, %b#1) <{property = 1}> ({ ^bb0(%i: index): ... }) {attribute} : (T, U) -> (V, W)
//     loc(...)
//
// Each part keeps its text, from which alone it is printed. To edit a module, change those texts, print and parse
// again.
#pragma once

#include <memory>
#include <string_view>

#include "compiler/io/mlir/affine_map.h"
#include "compiler/io/mlir/types.h"

namespace tileproof::mlir {

constexpr std::size_t kMostTextBytes = std::size_t{1} << 24;

struct Attribute {
  std::string name{};
  std::string text{};  ///< Empty for a unit attribute.
  bool is_property = false;
  Shape integers{};               ///< Those of a whole number, or of a list of them, however it nests.
  std::vector<AffineMap> maps{};  ///< Those of an affine map or set, or of a list of maps.
};

/// A value, where it is defined or used.
struct Name {
  std::string text{};  ///< Such as `%arg0`, `%3` or `%5#1`.
  std::shared_ptr<const Type> type{};
  std::size_t slot = 0;  ///< The same for a definition and its uses, and below the module's `slots`.
};

struct Operation;

struct Block {
  std::string label{};  ///< Such as `^bb0`. A first block with no arguments has none.
  std::vector<Name> arguments{};
  std::vector<Operation> operations;
};

using Region = std::vector<Block>;

struct Operation {
  std::string name{};
  std::vector<Name> results{};
  std::vector<Name> operands{};
  std::string successors{};  ///< With their brackets.
  std::vector<Attribute> attributes{};
  std::vector<Region> regions{};
  std::int64_t line = 0;  ///< Of its location, if the text gives locations; otherwise in the text itself.
  std::size_t id = 0;     ///< Below the module's `operations`.

  const Attribute* find(std::string_view attribute) const;
};

struct Module {
  std::vector<Operation> top{};  ///< Usually one `builtin.module`.
  std::size_t slots = 0;
  std::size_t operations = 0;
};

/// Takes any operation, type and attribute. Throws InputError, with the line, if the text is not in the generic form or
/// is past a limit.
Module parse_module(std::string_view text);

/// In the generic form, with no locations. So two modules that differ only in those print alike.
std::string to_text(const Module& module);

}  // namespace tileproof::mlir
