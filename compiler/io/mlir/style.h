// The choices that turn one program into one of many MLIR functions.
#pragma once

#include <cstdint>
#include <initializer_list>

namespace tileproof::mlir {

enum class Choice {
  Form,   ///< A tile program or a graph. The generator reads this and the next two.
  Kinds,  ///< Of step.
  MoreKinds,
  Tensors,    ///< Or memrefs.
  Element,    ///< F32 or F16.
  Way,        ///< Loops of scalars, or operations on slices.
  Loops,      ///< Affine or scf, in order or parallel.
  Bounds,     ///< Whether a loop starts above 0, takes long steps, or runs too far and has a guard.
  UnitLoops,  ///< Whether an extent of 1 is written out.
  Indices,    ///< By `affine.apply` or by `arith`; and whether a sum is carried by its loop.
  Views,      ///< Whether a view becomes a `memref.subview`.
  Memory,     ///< Where temporaries are allocated, and whether they are freed.
  Results,    ///< Returned, or written to arguments.
  Packing,    ///< Whether a value with a layout is packed, and in what tiles.
  Calls,      ///< Whether a statement is a private function.
  Mixing,     ///< Whether each statement has a way and loops of its own.
};

/// Four bits for each choice. So any number is a style, and a style with a few digits changed is like the first.
struct Style {
  std::uint64_t bits = 0;

  static constexpr std::uint64_t mask(Choice choice) { return std::uint64_t{15} << 4 * static_cast<int>(choice); }

  /// From 0 to 15.
  constexpr int operator[](Choice choice) const { return static_cast<int>(bits >> 4 * static_cast<int>(choice) & 15); }

  /// Each option has an equal share of the sixteen values, so one that is listed twice is twice as likely.
  template <typename T>
  constexpr T pick(Choice choice, std::initializer_list<T> options) const {
    return options.begin()[static_cast<std::size_t>((*this)[choice]) * options.size() / 16];
  }

  /// With the choices of `which` taken from `other`.
  constexpr Style crossed(std::uint64_t other, std::uint64_t which) const {
    return {(bits & ~which) | (other & which)};
  }
};

}  // namespace tileproof::mlir
