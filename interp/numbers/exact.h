// The exact value of a sum or a GeLU, and how far rounding can take the machine from it.
#pragma once

#include <span>

#include "compiler/ir/graph.h"

namespace tileproof::interp {

/// A sentence, if that flat element of a matmul or sum is further from the exact value than any order of additions, or
/// any K blocking into whole panels, can take it. None for any other operation, and where no bound holds: a term is Inf
/// or NaN, some order might overflow, or a term can be rounded to F16 some 2,000 times.
std::optional<std::string> check_sum_error(const Op& op, std::span<const HostTensor* const> operands,
                                           const HostTensor& result, std::int64_t element);

/// A sentence, if that element of an F16 gelu or bias_gelu is further from the real tanh-GeLU of the exact `x + bias`
/// than the machine's steps can take it, with either polynomial. None for any other operation, for an FP8 result,
/// and where no bound holds: an operand is Inf or NaN, or `x + bias` overflows.
std::optional<std::string> check_gelu_error(const Op& op, std::span<const HostTensor* const> operands,
                                            const HostTensor& result, std::int64_t element);

/// A sentence, if that element of an attention is further from the real weighted mean of its values, given the
/// machine's own F16 scores, than any cutting of the keys into blocks can take it. None where no bound holds: a score
/// or value is Inf or NaN, or a sum might overflow.
std::optional<std::string> check_attention_error(const Op& op, std::span<const HostTensor* const> operands,
                                                 const HostTensor& result, std::int64_t element);

}  // namespace tileproof::interp
