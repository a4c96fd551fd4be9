// A rule at given values, judged without the solver. No model counts for anything until it has been through here.
#pragma once

#include "compiler/ir/rule.h"

namespace tileproof::smt {

/// Two rows of a copy that share a byte.
struct RowOverlap {
  std::size_t step = 0;
  std::int64_t to_row = 0;
  std::int64_t from_row = 0;
};

struct RuleInstance {
  bool applies = false;                 ///< The requirements are met, and `before` is well formed.
  std::optional<RowOverlap> overlap{};  ///< Set if this is why `before` is not.
  std::optional<std::string> fault{};   ///< How `after` goes wrong, if it was seen to.

  std::vector<std::int64_t> values{};
  std::vector<Bytes> sizes{};  ///< The least that `before` fits in, which leaves `after` the least room.
  std::vector<Step> before{}, after{};
};

/// Contents are compared at `suspect` and at the edges of spans only, so a fault may be missed; but one that is
/// reported is real. Values too large to work with count as not applying, or as showing no fault.
RuleInstance judge_instance(const Rule& rule, RuleValues values, Bytes suspect);

/// The steps as a program in which every buffer is an input, and each one but scratch is an output. Nothing if no
/// machine can hold the buffers.
std::optional<TileProgram> as_program(const Rule& rule, std::span<const Bytes> sizes, std::vector<Step> steps);

}  // namespace tileproof::smt
