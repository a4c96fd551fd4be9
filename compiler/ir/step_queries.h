// Questions about steps that need no knowledge of kernels or memory.
#pragma once

#include <algorithm>
#include <span>

#include "compiler/ir/tile_program.h"

namespace tileproof {

inline bool is_loop_marker(const Step& step) {
  return std::holds_alternative<Repeat>(step) || std::holds_alternative<End>(step);
}

/// Null unless the step calls one of these.
inline const Call* call_of(const Step& step, std::initializer_list<Kernel> kernels) {
  const auto* call = std::get_if<Call>(&step);
  return call != nullptr && std::ranges::count(kernels, call->kernel) > 0 ? call : nullptr;
}

/// None unless the step is an exchange. They are constant if the step is.
auto sends_of(auto& step) {
  auto* exchange = std::get_if<Exchange>(&step);
  return exchange != nullptr ? std::span(exchange->sends) : decltype(std::span(exchange->sends)){};
}

/// Pointers to the steps of one kind, in order.
template <typename Kind>
auto all_steps(auto& program) {
  std::vector<decltype(std::get_if<Kind>(program.steps.data()))> found;
  for (auto& step : program.steps) {
    if (auto* one = std::get_if<Kind>(&step)) found.push_back(one);
  }
  return found;
}

}  // namespace tileproof
