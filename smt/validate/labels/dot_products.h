// The labels of GEMM results.
//
// A GEMM rounds after each panel, so its result is a chain of panels, each a list of products. Products that are known
// to be zero are left out, and then panels that are empty. What remains is split in two, and each half is interned:
//
//     panels   | a0*w0  a1*w1  0*0 | 0*0  0*0  0*0 | a6*w6  0*0  0*0 |
//     row      lengths 2, 1;  a0 a1 a6
//     column   w0 w1 w6                        the result is (Dot(row), column)
//
// Columns are numbered as they are first met, so a row of results is a run, and the cost is that of reading the
// operands, not of multiplying them. Accumulating onto a Dot lengthens its two halves.
//
// An FP8 factor is named by its exact value in F32. It so carries its scale, and one chain may mix scales and types.
#pragma once

#include <map>

#include "smt/validate/labels/terms.h"

namespace tileproof::smt {

/// What is taken to be finite, so that its product with a known zero can be left out.
enum class Finite { Nothing, Everything };

constexpr Finite finite_under(Assumptions assumed) {
  return assumed.finite_scratch ? Finite::Everything : Finite::Nothing;
}

inline Labels differences_under(Finite finite, const Labels& differences, Terms& terms) {
  return finite == Finite::Everything ? terms.of_finite_inputs(differences) : differences;
}

/// The rows of a left operand, or the columns of a right one.
class Factors {
 public:
  Factors(Terms& terms, ElementType element, const std::vector<Labels>& vectors);
  std::size_t footprint() const;

 private:
  friend class DotProducts;

  /// Vectors that have their zeros and their junk in the same lanes.
  struct Group {
    Labels pattern;
    std::vector<Labels> vectors{};
    std::map<Key, std::vector<std::uint32_t>> numbers{};  ///< The interned vectors, by the lanes that count.
  };
  struct Member {
    std::size_t group;
    std::size_t position;
  };

  std::vector<Group> groups_;
  std::vector<Member> members_;
};

class DotProducts {
 public:
  DotProducts(Terms& terms, Budget& budget) : terms_(terms), budget_(budget), rows_(budget), columns_(budget) {}

  /// Each row times each column, in row-major order, from +0. A Factors may serve as rows or as columns, never as both.
  Labels multiply(Factors& rows, Factors& columns, std::int64_t panel_lanes, Finite finite);

  /// The results of multiply(), had they started from the seeds.
  Labels accumulate(const Labels& seeds, const Labels& products);

  /// The two halves of a Dot, by their numbers.
  Labels row(std::uint32_t number) const;
  Labels column(std::int32_t number) const;

  /// How many products each panel of a row has.
  Shape panels(std::uint32_t row) const;

  /// Numbers for the halves of a sum over the reals, which has no panels.
  std::uint32_t unrounded_row(const Labels& row);
  std::int32_t column_number(const Labels& column);

 private:
  const std::vector<std::uint32_t>& numbers(Factors::Group& group, const Key& lanes, bool is_row);
  Label accumulate(Label seed, Label product);

  Terms& terms_;
  Budget& budget_;
  Interner rows_;     ///< The number of words that give the panels' lengths; those, as (length, repeats); the runs.
  Interner columns_;  ///< The runs.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> joined_rows_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> joined_columns_;
};

}  // namespace tileproof::smt
