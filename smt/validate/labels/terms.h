// The expressions that labels stand for. Arithmetic is uninterpreted, but for the identities in terms.cpp.
//
// A binary term holds its operands' terms and the distance between their indices, so a run of results is one term:
//
//     (a,i) + (b,j)  =  (Add(a, b, j - i), i)
//
// An expression has one label, however the runs around it are cut.
//
// A label names bits, and not a number. The type at which they are read belongs to the expression that reads them, so
// the same FP8 byte read at two scales gives two expressions.
#pragma once

#include <deque>
#include <string>

#include "compiler/ir/formula.h"
#include "smt/validate/labels/interner.h"
#include "smt/validate/labels/labels.h"

namespace tileproof::smt {

enum class Operator : std::uint32_t {
  Constant,  ///< Zero or junk.
  Input,     ///< Indexed by the element's row-major position in its tensor.
  Dot,       ///< A GEMM result, indexed by its column: see dot_products.h.
  Add,
  Sub,
  Mul,
  Div,
  Gelu,
  MixGelu,    ///< GeLU with the MIX polynomial, which rounds differently.
  Normalize,  ///< LayerNorm before its scale and shift. This and the next four are of rows: see rows.h.
  Softmax,
  BlockSoftmax,
  Merge,
  Fold,     ///< A formula kernel that folds a row.
  Formula,  ///< Any other, of its operand or of a Pair of the first operands and the last.
  Pair,
  Cast,
  Quiet,     ///< The operand, with any NaN made the one that arithmetic writes.
  PlusZero,  ///< The operand plus +0: quiet, and with -0 made +0.
  Low,       ///< The first half of the operand's bytes.
  High,
  Join,     ///< The bytes of one operand, then as many of the other.
  Literal,  ///< A byte other than zero, indexed by its value.
  Opaque,   ///< What an opaque call writes, indexed by the byte's position in all its destinations.
  Carried,  ///< On a generic trip, what has become of the operand. This and OnTrip: see induction.h.
  OnTrip,   ///< The first operand on one trip, and the second on any other.
};

constexpr bool reads_row(Operator op) {
  return op == Operator::Normalize || op == Operator::Softmax || op == Operator::BlockSoftmax ||
         op == Operator::Merge || op == Operator::Fold;
}

/// A loop of which one generic trip stands for those from `first` on.
struct GenericLoop {
  std::int64_t ordinal = 0;  ///< How many such loops come before it in its program.
  std::int64_t first = 0;
  std::int64_t trips = 0;
  auto operator<=>(const GenericLoop&) const = default;
};

inline void append(Key& key, const GenericLoop& loop) {
  for (const std::int64_t number : {loop.ordinal, loop.first, loop.trips}) append_wide(key, number);
}

/// Moving the indices of all operands by one distance moves the result's by the same. So the operands of a run's first
/// label begin runs of its stride, and one evaluation serves the whole run.
constexpr Run run_like(const Run& run, Label first) {
  return {first.term, first.index, is_constant(first.term) ? 0 : run.stride, run.count};
}

/// In 16 bits: the format, then the scale.
constexpr std::uint32_t code_of(ElementType type) {
  return word(type.format) << 8 | static_cast<std::uint8_t>(type.scale);
}
constexpr ElementType type_of(std::uint32_t code) {
  return {static_cast<Format>(code >> 8 & 0xFF), static_cast<std::int8_t>(code & 0xFF)};
}

/// Whether a cast between the two is exact.
bool keeps_every_value(ElementType from, ElementType to);

/// A label, taken apart.
struct Expression {
  Operator op{};
  Label first{};  ///< For a Dot, the value that the sum starts from.
  Label second{};
  std::uint32_t detail = 0;  ///< Which input, row or formula, or the two types of a cast.
};

/// A formula kernel, at the types of one call.
struct FormulaUse {
  FormulaKernel kernel{};
  std::vector<ElementType> operands{};
  ElementType result{};
};

/// An opaque call, as far as its result depends on it.
struct OpaqueUse {
  std::uint32_t signature = 0;  ///< Stands for its name, and the sizes of its spans.
  Labels bytes{};
};

ElementType cast_source(const Expression& cast);
ElementType cast_target(const Expression& cast);

class Terms {
 public:
  explicit Terms(Budget& budget);

  /// All the elements of an input or parameter.
  Run input(const std::string& name, const TensorType& type);

  Label literal(std::uint8_t byte);

  /// One element that holds the pattern.
  Label literal(Pattern pattern, Bytes size);

  /// The value of a label of this size, if all its bytes are literal.
  std::optional<std::uint32_t> literal_bits(Label value, Bytes size) const;

  std::uint32_t opaque_signature(const std::string& name, Key sizes);

  /// The bytes that a call writes.
  Term opaque(const OpaqueUse& use);
  OpaqueUse opaque_use(const Expression& opaque) const;

  /// The same number for the same formula and types, whatever its names are.
  std::uint32_t number_of(FormulaUse use);
  const FormulaUse& formula_use(std::uint32_t number) const { return formulas_[number]; }

  /// Element by element.
  Labels formula(std::uint32_t use, std::span<const Labels> operands);
  std::vector<Label> formula_operands(const Expression& formula) const;

  /// The operator of `like`, on other operands. It is one that no identity speaks of, or one on bytes.
  Labels rebuilt(Label like, const Labels& first, const Labels& second);

  /// Gelu or MixGelu of each element.
  Labels map(Operator op, const Labels& operand);

  /// Between equal types, it is a copy.
  Label cast(ElementType from, ElementType to, Label value);
  Labels cast(ElementType from, ElementType to, const Labels& operand);

  /// Add, Sub, Mul or Div of each pair of elements.
  Labels combine(Operator op, const Labels& first, const Labels& second);
  Labels combine_repeating(Operator op, const Labels& first, const Labels& period);

  /// Results of Sub, as they are on a run whose inputs are finite.
  Labels of_finite_inputs(const Labels& differences);

  /// An operator that reads rows, on the row that has this number.
  Term of_row(Operator op, std::uint32_t row, ElementType result = kF16);

  /// The sum of products that a row and a column name, on top of a seed that is neither junk nor a Dot.
  Label dot(std::uint32_t row, std::int32_t column, Label seed);
  Label plus_zero(Label value);

  /// Zero and junk stay as they are.
  Labels carried(const GenericLoop& loop, const Labels& entry);
  Labels on_trip(const GenericLoop& loop, std::int64_t trip, const Labels& then, const Labels& otherwise);

  /// What arithmetic sees of an F16 operand: not the payload of a NaN.
  Term as_operand(Term term) const;

  /// What a GEMM, or a cast to FP8, sees of one: not the sign of a zero either.
  Term without_zero_sign(Term term) const;

  /// Byte `byte` of a value that has `size`.
  Label byte_of(Label value, Bytes size, Bytes byte);
  Label from_bytes(std::span<const Label> bytes);

  /// Whether that byte is the constant, for every index of the term.
  bool byte_is(Term constant, Term term, Bytes size, Bytes byte) const;

  /// Whether any byte is junk.
  bool has_junk(Term term) const { return traits_[static_cast<std::size_t>(term)].junk; }

  /// As F16: whether its only NaN is the one that arithmetic writes, and whether it is never -0.
  bool is_quiet(Label value) const { return traits(value).quiet; }
  bool has_no_negative_zero(Label value) const { return traits(value).no_negative_zero; }

  Expression expression(Label label) const;
  const std::string& input_name(const Expression& input) const { return tensors_[input.detail].name; }

  const Shape& input_shape(const Expression& input) const { return tensors_[input.detail].type.shape; }
  ElementType input_type(const Expression& input) const { return tensors_[input.detail].type.element; }
  const std::string& call_name(const Expression& opaque) const {
    return call_names_[call_keys_.key(opaque.detail).front()];
  }

 private:
  struct Traits {
    bool junk = false;
    bool quiet = false;             ///< As F16, its only NaN is the one that arithmetic writes.
    bool no_negative_zero = false;  ///< As F16.
  };
  struct Tensor {
    std::string name;
    TensorType type;
  };

  const Traits& traits(Label label) const { return traits_[static_cast<std::size_t>(label.term)]; }
  Term intern(Operator op, Term first, Term second, std::int32_t distance, std::uint32_t detail, Traits traits);
  Label make(Operator op, Traits traits, Label first, Label second = kZero, std::uint32_t detail = 0);
  Label without(Operator op, Label label) const;
  Label unary(Operator op, Label value);
  Labels each(const Labels& operand, const auto& function);
  Labels each_pair(const Labels& first, const Labels& second, const auto& function);
  Label binary(Operator op, Label first, Label second);
  Label half(Operator op, Label value);
  Label join(Label low, Label high);

  Budget& budget_;
  Interner nodes_;
  std::vector<Traits> traits_;
  Interner tensor_keys_;
  std::vector<Tensor> tensors_;
  Interner call_keys_;
  Interner signatures_;
  std::vector<std::string> call_names_;  ///< By signature.
  Interner formula_keys_;
  std::deque<FormulaUse> formulas_;
  Interner loop_keys_;
};

}  // namespace tileproof::smt
