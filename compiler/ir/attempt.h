#pragma once

#include <optional>

#include "compiler/ir/errors.h"

namespace tileproof {

/// What `make` returns, or nothing if it throws a `Refusal`. A result that is optional already is not wrapped again.
template <typename Refusal = InputError>
auto unless_refused(const auto& make) -> decltype(std::optional(make())) {
  try {
    return make();
  } catch (const Refusal&) {
    return std::nullopt;
  }
}

}  // namespace tileproof
