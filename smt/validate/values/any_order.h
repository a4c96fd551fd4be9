// Labels in a form that does not depend on the choices that a compiler makes for an open sum.
//
//     (x[0:16].w[0:16]) + (x[16:40].w[16:40])     one sum of products, in the order of the row's labels, with no panels
//     merge(block 0, block 1)                      an attention of one block
//     mix_gelu(a),  a + 0                          gelu(a),  a
//     merge(one block),  under the claim Reals     softmax(scores * scale) . values
//
// Each step keeps the function over the reals, and every cast. It works on runs, and on the two halves of a Dot apart,
// so a whole model costs about what its walk did.
#pragma once

#include "smt/validate/labels/store.h"

namespace tileproof::smt {

/// Throws GaveUp past a depth that the stack is sure to hold.
class Depth {
 public:
  explicit Depth(int& depth) : depth_(depth) {
    constexpr int kDeepest = 2500;
    if (++depth_ > kDeepest) throw GaveUp("an expression is too deep to compare by its value");
  }
  Depth(const Depth&) = delete;
  Depth& operator=(const Depth&) = delete;
  ~Depth() { --depth_; }

 private:
  int& depth_;
};

class AnyOrder {
 public:
  /// Which additions may be regrouped: those of the partial results of GEMMs, or all.
  enum class Sums { OfProducts, All };

  /// Whether an attention is the same as its matmuls and softmax. That is no choice that a planner has.
  enum class Attention { AsAKernel, SpelledOut };

  AnyOrder(Store& store, Sums sums, Attention attention = Attention::AsAKernel);

  Labels of(const Labels& labels);

  bool is_for(Sums sums, Attention attention) const { return sums == sums_ && attention == attention_; }

 private:
  /// Keeps what was made of each key. A reference stays valid.
  template <typename Value>
  class Memo {
   public:
    explicit Memo(Budget& budget) : keys_(budget) {}

    const Value& get(std::span<const std::uint32_t> key, const auto& make) {
      const std::uint32_t number = keys_.intern(key);
      if (number == values_.size()) values_.emplace_back();
      if (!values_[number]) values_[number] = make();
      return *values_[number];
    }

   private:
    Interner keys_;
    std::deque<std::optional<Value>> values_;
  };

  /// The rows of several Dots as one. `order` names where each of its lanes comes from, and which lanes are equal.
  struct JoinedRow {
    std::uint32_t row = 0;
    std::uint32_t order = 0;
  };

  Labels kept(Labels labels);
  const Labels& of(const Run& run);
  Labels made(const Run& run);
  const Labels& whole_result(Label element);

  bool is_sum_of_products(Label label);
  Labels sum(const Run& run);
  Labels sorted_sum(const std::vector<Labels>& terms);
  Labels joined(std::vector<Run> dots);
  const Labels& row(const Run& dot);
  const Labels& column(std::int32_t number);
  void find_scattered_columns(const Run& dot);
  JoinedRow join_rows(const std::vector<Run>& dots);
  Labels join_columns(const std::vector<Run>& dots, std::uint32_t order);

  std::optional<Labels> in_one_block(Label merge, const Labels& blocks);
  Labels softmax_of_scaled(const Labels& scores, float scale);

  Store& store_;
  Terms& terms_;
  DotProducts& dots_;
  Sums sums_;
  Attention attention_;
  Memo<std::uint32_t> scalings_;
  int depth_ = 0;
  Memo<Labels> runs_;
  Memo<Labels> results_;
  Memo<bool> is_of_products_;
  Memo<Labels> rows_;
  Memo<Labels> columns_;
  Memo<JoinedRow> joined_rows_;
  Interner orders_;
  Memo<Labels> joined_runs_;
  Memo<std::int32_t> joined_columns_;
};

/// Sums that formula kernels compute, perhaps in F32 and in several levels.
/// If the run is of F16 values that formula kernels made only by adding F16 values, those terms, each as long as the
/// run. Over the reals the run is their sum, and nothing on the way is narrower than F16:
///
///     f16(add_2(f32(a), f32(b)))   gives  a, b
///     add_row(a b c)               gives  a, b, c
std::optional<std::vector<Run>> terms_of_formula_sum(Store& store, const Run& run);

}  // namespace tileproof::smt
