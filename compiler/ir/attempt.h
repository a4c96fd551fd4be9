// Refusing bad input, and trying what may be refused.
#pragma once

#include <fmt/format.h>

#include <optional>

#include "compiler/ir/errors.h"

namespace tileproof {

template <typename... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> cause, Args&&... args) {
  throw InputError(fmt::format(cause, std::forward<Args>(args)...));
}

template <typename... Args>
void require(bool holds, fmt::format_string<Args...> cause, Args&&... args) {
  if (!holds) refuse(cause, std::forward<Args>(args)...);
}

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
