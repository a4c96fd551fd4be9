#pragma once

#include <array>

#include "compiler/ir/graph.h"
#include "smt/validate/store.h"

namespace tileproof::smt {

/// The labels of an attention whose keys are cut into blocks of `key_block`, from those of its queries, keys and
/// values.
Labels label_attention(Store& store, const Graph& graph, const Op& attention, std::int64_t key_block,
                       const std::array<const Labels*, 3>& operands);

}  // namespace tileproof::smt
