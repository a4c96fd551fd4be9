// Questions about steps that need no knowledge of kernels or memory.
#pragma once

#include <algorithm>
#include <span>

#include "compiler/ir/tile_program.h"

namespace tileproof {

inline bool is_loop_marker(const Step& step) {
  return std::holds_alternative<Repeat>(step) || std::holds_alternative<End>(step);
}

/// One past the last step of the loop that begins here, or of this step if none does.
inline std::size_t end_of_statement(const std::vector<Step>& steps, std::size_t first) {
  int depth = 0;
  do {
    depth += std::holds_alternative<Repeat>(steps[first]) ? 1 : (std::holds_alternative<End>(steps[first]) ? -1 : 0);
  } while (++first < steps.size() && depth > 0);
  return first;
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

/// Calls `visit(span, is_write)` on each span that the step states, a transfer's destinations before its sources. A
/// built-in kernel states none.
void for_each_stated_span(auto& step, const auto& visit) {
  if (auto* fill = std::get_if<Fill>(&step)) {
    visit(fill->span, true);
  } else if (auto* copy = std::get_if<Copy>(&step)) {
    visit(copy->to, true);
    visit(copy->from, false);
  } else if (auto* opaque = std::get_if<Opaque>(&step)) {
    for (auto& span : opaque->to) visit(span, true);
    for (auto& span : opaque->from) visit(span, false);
  }
  for (auto& send : sends_of(step)) {
    for (auto& span : send.to) visit(span, true);
    visit(send.from, false);
  }
}

/// The same for the buffer of each span, or for a built-in kernel's result and operands.
void for_each_named_buffer(auto& step, const auto& visit) {
  auto* call = std::get_if<Call>(&step);
  if (call == nullptr)
    return for_each_stated_span(step, [&](auto& span, bool is_write) { visit(span.buffer, is_write); });
  visit(call->result, true);
  for (auto& operand : call->operands) visit(operand, false);
}

/// From tile 0 to the last that has a buffer, and at least one.
inline Tile tiles_in_use(const TileProgram& program) {
  Tile tiles = 1;
  for (const Buffer& buffer : program.buffers) tiles = std::max(tiles, buffer.tile + 1);
  return tiles;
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
