// Decides whether two labels that differ in their arithmetic have the same value.
#pragma once

#include "smt/validate/blame/leaves.h"
#include "smt/verdict.h"

namespace tileproof::smt {

// Decides whether labels that differ stand for the same bits: by their tables, and then in Z3's floating-point theory.

/// An element of an output, on both sides.
struct ElementPair {
  Label expected{};
  Label found{};
  ElementType type{};
};

struct BitsAnswer {
  bool same = false;
  std::vector<std::pair<InputElement, std::uint32_t>> telling{};  ///< Bits of inputs on which they may differ.
};

/// Whether each pair is the same for every input that keeps the assumptions.
BitsAnswer have_same_bits(std::span<const ElementPair> pairs, Store& store, Assumptions assumed,
                          const Options& options);

// Decides whether labels that differ are the same function over the reals, by a normal form of each element: a sum of
// products with exact coefficients, over kernels whose arguments are in normal form.

enum class Coefficients {
  Exact,
  ToRounding,  ///< Some are weights that an optimiser has computed and rounded, so two may differ by 2^-9 of either.
};

/// True only if each `found` is its `expected`, is rounded on no path through a narrower type, and has a value wherever
/// the source has one. The labels are those of AnyOrder.
bool have_same_reals(std::span<const ElementPair> pairs, Store& store, Coefficients coefficients);

}  // namespace tileproof::smt
