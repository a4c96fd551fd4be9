// How close a run is to a reference that was computed another way.
#pragma once

#include "compiler/ir/graph.h"

namespace tileproof {

using Reference = std::map<std::string, std::vector<float>>;

/// Over all elements of all outputs. An element that is the same Inf, or NaN, on both sides counts as exact; any
/// other that is not finite makes the error infinite, so that a NaN can never look like no error.
struct Accuracy {
  double max_abs_error = 0;
  double cosine = 1;
  std::int64_t elements = 0;
  std::int64_t not_finite = 0;  ///< In the run.

  /// Elements further from the reference than 0.03 + 0.05 of its size: the rule of the published hardware runs.
  std::int64_t beyond_tolerance = 0;
};

Accuracy measure_accuracy(const Tensors& outputs, const Reference& reference);

/// Whether more than two FP8 matmuls run one after another, trips counted. A sum that rounds the other way then flips
/// FP8 codes downstream, so that two right computations differ by as much as either does from plain F32, and no
/// tolerance for single elements tells right from wrong.
bool is_deep_in_f8(const Graph& graph);

}  // namespace tileproof
