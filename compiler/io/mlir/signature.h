// What a function takes and gives, and how that may differ between two modules.
#pragma once

#include "compiler/io/mlir/executor.h"

namespace tileproof::mlir {

struct Signature {
  std::vector<Type> arguments{};
  std::vector<Type> results{};
};

/// The second function cannot be called as the first is.
struct InterfaceChange : std::runtime_error {
  using std::runtime_error::runtime_error;
};

Signature signature_of(const Operation& function);

/// Whether the attributes of an argument hold this one.
bool argument_says(const Operation& function, std::size_t argument, std::string_view text);
bool is_read_only(const Operation& function, std::size_t argument);

/// Throws InterfaceChange if the second type cannot stand for the first, and Unsupported if that is not known.
void require_alike(const Type& before, const Type& after, const std::string& name);

/// A memref that crosses the call must be what both sides take it for.
void require_layout(Value value, const Type& type, const std::string& name);

/// One external function serves both modules, so each must declare it alike.
void require_same_callee(const Signature& before, const Signature& after);

/// The second module may know less of how an external function uses its operands. Neither may say more than that.
void require_same_attributes(const Operation& before, const Operation& after);

}  // namespace tileproof::mlir
