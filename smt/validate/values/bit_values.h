// Labels as arithmetic on bits, one element at a time, for two that differ and may yet be equal.
//
// A value is a node of a hash-consed graph. One that depends on a single F16 or FP8 value is known by its *table*,
// which has its bits for each code of that value. So these have one number each:
//
//     x + x,  2 * x          x / 8,  x * 0.125          dot + -0,  dot * 1,  dot
//
// An F16 operation is that of F32, rounded again. That is exact for + - * /, since 24 bits are twice 11 and two more.
#pragma once

#include <unordered_map>

#include "compiler/ir/assumptions.h"
#include "smt/validate/labels/store.h"

namespace tileproof::smt {

class BitValues {
 public:
  using Id = std::uint32_t;

  enum class Kind : std::uint32_t {
    Constant,  ///< `detail` is its bits.
    Atom,      ///< An unknown function of its operands, which `detail` names.
    Widen,     ///< From the type that `detail` codes, to F32.
    Round,     ///< From F32, to that type.
    Scalar,
    Low,
    High,
    Join,
  };

  struct Node {
    Kind kind{};
    std::uint32_t detail = 0;
    Bytes size = 0;
    std::vector<Id> operands{};
    bool is_quiet = false;  ///< It is an F16 or F32 whose only NaN is the one that arithmetic writes.
    std::optional<Label> input{};
    std::optional<Id> variable{};  ///< What its table is indexed by.
    std::uint32_t table = 0;
  };

  /// Under any assumption, a run with an Inf or NaN among its inputs does not count. Then `x - x` is 0, and `x - 0` is
  /// x.
  BitValues(Store& store, Assumptions assumed)
      : store_(store),
        inputs_are_finite_(is_any(assumed)),
        keys_(store.budget()),
        atoms_(store.budget()),
        tables_(store.budget()),
        table_keys_(store.budget()) {}

  Id of(Label label, Bytes size);
  const Node& operator[](Id id) const { return nodes_[id]; }

  /// If the two depend on one variable at most: that, and a code of it on which they differ.
  std::optional<std::pair<Id, std::uint32_t>> telling_code(Id a, Id b) const;

 private:
  Id made(Label label, Bytes size);
  Id widened(Label label, ElementType type) {
    return make(Kind::Widen, code_of(type), 4, {of(label, element_bytes(type))});
  }
  Id rounded(Id value, ElementType type);
  Id scalar(Scalar op, std::vector<Id> operands);
  Id number(float value);
  Id formula(const FormulaUse& use, std::span<const Label> operands);
  Id of_row(Label label, Operator op);
  Id dot(Label label, const Expression& parts);
  bool is_finite(Id value) const;

  Id constant(std::uint32_t bits, Bytes size) { return intern({Kind::Constant, bits, size}); }
  Id atom(const Key& name, Bytes size, std::vector<Id> operands, Label like);
  Id make(Kind kind, std::uint32_t detail, Bytes size, std::vector<Id> operands);
  std::optional<std::uint32_t> table_of(const Node& node);
  std::uint32_t bits_at(Id id, std::uint32_t code) const;
  Id intern(Node node, bool has_no_negative_zero = false);

  Store& store_;
  bool inputs_are_finite_;
  std::deque<Node> nodes_;
  Interner keys_;
  std::vector<Id> by_key_;
  Interner atoms_;
  Interner tables_;
  Interner table_keys_;  ///< How each table was made, which is the same for every element of a tensor.
  std::vector<std::uint32_t> by_table_key_;
  std::map<std::tuple<Id, std::uint32_t, Bytes>, Id> by_table_;
  std::unordered_map<std::uint64_t, Id> by_label_;
  int depth_ = 0;
};

}  // namespace tileproof::smt
