// Why an answer of true can be believed.
//
// - Only the laws of a field are used, and each other function is an atom of its arguments' forms. A quotient is a
//   product with the atom 1/b, which nothing cancels. The target may have no such atom, and no root, that the source
//   lacks.
// - A value made of an Inf or NaN obeys no law: whatever is made of it is an atom too.
// - A cast that narrows marks each monomial that passes through it. The target's forms are made first, and a cast of
//   the source marks a monomial only if the target has marked it so. Equal forms then have each of the target's marks
//   on the same path in the source, which may round more.
#include <cmath>
#include <set>
#include <unordered_map>

#include "compiler/ir/lists.h"
#include "smt/validate/values/any_order.h"
#include "smt/validate/values/float_bits.h"
#include "smt/validate/values/polynomials.h"
#include "smt/validate/values/same_values.h"

namespace tileproof::smt {
namespace {

/// Of one side. Beyond it, a proof would take more memory than it is worth.
constexpr std::size_t kMostTermsKept = 12 << 20;

/// The first word of an atom's key, where that is not an operator.
enum Tag : std::uint32_t { kScalar = 1000, kInfinite, kInverse, kBytes, kNarrowed, kShared, kRow };

using Marks = std::set<Key>;
using Forms = std::unordered_map<std::uint64_t, Sum>;

std::uint64_t key_of(Label label) { return std::uint64_t{word(label.term)} << 32 | word(label.index); }

/// The labels that are taken for variables, and whether each is wide.
using Cuts = std::unordered_map<std::uint64_t, bool>;

class Side {
 public:
  Side(Store& store, Polynomials& algebra, const Cuts& cuts, Marks& marks, bool is_target)
      : store_(store), terms_(store.terms()), algebra_(algebra), cuts_(cuts), marks_(marks), is_target_(is_target) {}

  /// The label, read as this type.
  Sum read(Label label, ElementType type) {
    if (const auto bits = terms_.literal_bits(label, element_bytes(type))) return number(decode(type, *bits));
    if (store_.type_made(label) == type) return form(label);
    // Any bytes may be an Inf or NaN, just as an input may.
    return wide(algebra_.atom({kBytes, code_of(type), bytes_of(label)}), type == kF32);
  }

  const Forms& forms() const { return forms_; }
  const std::set<std::uint32_t>& partial_atoms() const { return partial_; }

 private:
  static Sum wide(Sum sum, bool is_wide) {
    sum.is_wide = is_wide;
    return sum;
  }

  Sum number(float value) {
    if (std::isfinite(value)) return Polynomials::constant(Rational(value));
    Sum sum = partial(algebra_.atom({kInfinite, encode(kF32, value)}));
    sum.is_infinite = true;
    return sum;
  }

  Sum partial(Sum atom) {
    partial_.insert(atom.terms[0].monomial);
    return atom;
  }

  Sum function(Key name, std::span<const Sum> arguments) {
    for (const Sum& argument : arguments) name.push_back(algebra_.number_of(argument));
    Sum result = wide(algebra_.atom(name), std::ranges::any_of(arguments, &Sum::is_wide));
    result.is_infinite = std::ranges::any_of(arguments, &Sum::is_infinite);
    return result;
  }

  /// A number that is the same for bytes that are the same function of real values.
  std::uint32_t bytes_of(Label label) {
    const Depth depth(depth_);
    const Expression parts = terms_.expression(label);
    Key key{kBytes, word(parts.op)};
    if (const auto type = store_.type_made(label)) {
      key = {kBytes, kBytes, code_of(*type), algebra_.number_of(form(label))};
    } else if (parts.op == Operator::Opaque) {
      const Sum& whole = once_for(label.term, [&] {
        const OpaqueUse use = terms_.opaque_use(parts);
        Key call{word(parts.op), use.signature};
        for (const Label byte : listed(use.bytes)) call.push_back(bytes_of(byte));
        return algebra_.atom(call);
      });
      key.insert(key.end(), {word(label.index), whole.terms[0].monomial});
    } else if (parts.op == Operator::Constant || parts.op == Operator::Literal) {
      key.insert(key.end(), {parts.detail, word(label.index)});
    } else {
      key.insert(key.end(), {parts.detail, bytes_of(parts.first), bytes_of(parts.second)});
    }
    return algebra_.atom(key).terms[0].monomial;
  }

  const Sum& once_for(Term term, const auto& make) {
    if (const auto known = by_term_.find(term); known != by_term_.end()) return known->second;
    Sum made = make();
    return by_term_[term] = std::move(made);
  }

  const Sum& form(Label label) {
    const std::uint64_t key = key_of(label);
    if (const auto known = forms_.find(key); known != forms_.end()) return known->second;
    const auto cut = cuts_.find(key);
    Sum sum = cut != cuts_.end() ? wide(algebra_.atom({kShared, word(label.term), word(label.index)}), cut->second)
                                 : made(label);
    terms_kept_ += 1 + sum.terms.size();
    if (terms_kept_ > kMostTermsKept) throw GaveUp("the normal forms are too large");
    return forms_[key] = std::move(sum);
  }

  Sum made(Label label) {
    const Depth depth(depth_);
    const Expression parts = terms_.expression(label);
    const auto binary = [&](Scalar op) { return scalar(op, {read(parts.first, kF16), read(parts.second, kF16)}); };
    switch (parts.op) {
      case Operator::Input:
        return wide(algebra_.atom({word(parts.op), parts.detail, word(label.index)}), terms_.input_type(parts) == kF32);
      case Operator::Dot: return dot(label, store_.dot_products().row(parts.detail));
      case Operator::Add: return binary(Scalar::Add);
      case Operator::Sub: return binary(Scalar::Sub);
      case Operator::Mul: return binary(Scalar::Mul);
      case Operator::Div: return binary(Scalar::Div);
      case Operator::Quiet:
      case Operator::PlusZero: return read(parts.first, kF16);
      case Operator::Gelu: return function({word(parts.op)}, std::array{read(parts.first, kF16)});
      case Operator::Cast:
        return narrowed(read(parts.first, cast_source(parts)), cast_source(parts), cast_target(parts));
      case Operator::Formula: return formula(terms_.formula_use(parts.detail), terms_.formula_operands(parts));
      case Operator::Fold:
        return formula(terms_.formula_use(store_.rows().setting_of(label)), listed(store_.rows().row_of(label)));
      case Operator::Merge:
        if (auto weighed = attention(label)) return std::move(*weighed);
        [[fallthrough]];
      case Operator::Normalize:
      case Operator::Softmax:
      case Operator::BlockSoftmax: return of_row(label, parts.op);
      default: throw GaveUp("a label has no real value to compare");
    }
  }

  Sum narrowed(Sum value, ElementType from, ElementType to) {
    // All that a kernel computes is rounded to F16, so only an F32 input can lose more by that.
    if (keeps_every_value(from, to) || (from == kF32 && to == kF16 && !value.is_wide)) return value;
    if (value.is_infinite) return function({kNarrowed, kInfinite, code_of(to)}, std::array{value});
    bool is_still_wide = false;
    for (Summand& term : value.terms) {
      const Key mark{kNarrowed, code_of(to), term.monomial};
      if (is_target_) marks_.insert(mark);
      // Where the source's rounding leaves no mark, the target may still have the F32 value, and mark it later.
      is_still_wide = is_still_wide || (value.is_wide && !marks_.contains(mark));
      if (marks_.contains(mark)) term.monomial = algebra_.atom(mark).terms[0].monomial;
    }
    return wide(Polynomials::collect(std::move(value)), is_still_wide);
  }

  Sum inverse(const Sum& value) {
    if (value.terms.empty()) return number(NAN);
    const Summand whole = algebra_.factored(value);
    Sum result = wide(Polynomials::constant(1 / whole.coefficient), value.is_wide);
    for (const std::uint32_t factor : algebra_.factors_of(whole.monomial))
      result = algebra_.multiply(result, partial(algebra_.atom({kInverse, factor})));
    return result;
  }

  Sum scalar(Scalar op, std::vector<Sum> operands) {
    if (op == Scalar::Max || op == Scalar::Min) {
      const std::uint32_t neutral =
          algebra_.number_of(algebra_.atom({kInfinite, encode(kF32, op == Scalar::Max ? -INFINITY : INFINITY)}));
      const std::array numbers{algebra_.number_of(operands[0]), algebra_.number_of(operands[1])};
      if (numbers[0] == neutral || numbers[1] == neutral) return operands[numbers[0] == neutral ? 1 : 0];
      if (numbers[1] < numbers[0]) std::swap(operands[0], operands[1]);
    }
    if (op == Scalar::Div && !operands[1].is_infinite) return scalar(Scalar::Mul, {operands[0], inverse(operands[1])});
    if (std::ranges::any_of(operands, &Sum::is_infinite)) {
      if ((op == Scalar::Add || op == Scalar::Mul) && algebra_.number_of(operands[1]) < algebra_.number_of(operands[0]))
        std::swap(operands[0], operands[1]);
      return function({kScalar, word(op)}, operands);
    }
    switch (op) {
      case Scalar::Negate: return algebra_.add({}, operands[0], -1);
      case Scalar::Add: return algebra_.add(std::move(operands[0]), operands[1]);
      case Scalar::Sub: return algebra_.add(std::move(operands[0]), operands[1], -1);
      case Scalar::Mul: return algebra_.multiply(operands[0], operands[1]);
      case Scalar::Sqrt: return partial(function({kScalar, word(op)}, operands));
      default: return function({kScalar, word(op)}, operands);
    }
  }

  Sum formula(const FormulaUse& use, std::span<const Label> operands) {
    const Formula& formula = *use.kernel.formula;
    const auto apply = [&](Scalar op, const std::vector<Sum>& values) { return scalar(op, values); };
    std::optional<Sum> total;
    for (; !operands.empty(); operands = operands.subspan(formula.parameters)) {
      std::vector<Sum> arguments(formula.parameters);
      for (std::size_t at = 0; at < arguments.size(); ++at) arguments[at] = read(operands[at], use.operands[at]);
      Sum value = evaluate_formula(formula, arguments, [&](float x) { return number(x); }, apply);
      total = total ? scalar(*formula.fold, {std::move(*total), std::move(value)}) : std::move(value);
    }
    return narrowed(std::move(*total), kF32, use.result);
  }

  Sum factor(Label label) { return read(label, store_.type_made(label) == kF32 ? kF32 : kF16); }

  Sum sum_of_products(std::span<const Sum> row, const Labels& column) {
    Sum total;
    std::vector<Sum> infinite;
    for (const Label other : listed(column)) {
      Sum product = scalar(Scalar::Mul, {row.front(), factor(other)});
      row = row.subspan(1);
      product.is_infinite ? infinite.push_back(std::move(product)) : algebra_.accumulate(total, product);
    }
    total = Polynomials::collect(std::move(total));
    for (const Sum& product : infinite) total = scalar(Scalar::Add, {total, product});
    return total;
  }

  Sum dot(Label label, const Labels& row) {
    const std::vector<Sum> factors = map_each(listed(row), [&](Label each) { return factor(each); });
    return sum_of_products(factors, store_.dot_products().column(label.index));
  }

  std::vector<Sum> values_of(const Labels& row) {
    return map_each(listed(row), [&](Label each) { return read(each, kF16); });
  }

  /// An atom for each element. A score of -Inf has no weight, so the others are as they would be alone.
  std::vector<Sum> softmax(std::vector<Sum> row) {
    const std::uint32_t masked = algebra_.number_of(algebra_.atom({kInfinite, encode(kF32, -INFINITY)}));
    std::vector<Sum> kept;
    std::ranges::copy_if(row, std::back_inserter(kept),
                         [&](const Sum& each) { return algebra_.number_of(each) != masked; });
    const Sum whole = function({kRow, word(Operator::Softmax)}, kept);
    std::uint32_t index = 0;
    for (Sum& each : row) {
      const bool is_masked = algebra_.number_of(each) == masked;
      each = kept.empty() ? number(NAN) : (is_masked ? Sum{} : function({kRow, kRow, index++}, std::array{whole}));
    }
    return row;
  }

  Sum of_row(Label label, Operator op) {
    const Rows& rows = store_.rows();
    if (op == Operator::Softmax) {
      if (!softmaxes_.contains(label.term)) softmaxes_[label.term] = softmax(values_of(rows.row_of(label)));
      return softmaxes_.at(label.term).at(label.index);
    }
    const Sum& whole = once_for(label.term, [&] {
      return function({kRow, word(op), rows.setting_of(label), word(rows.results_of(label))},
                      values_of(rows.row_of(label)));
    });
    return function({kRow, kRow, word(label.index)}, std::array{whole});
  }

  /// A merge of one block is the softmax of its scaled scores, times its values.
  std::optional<Sum> attention(Label merge) {
    const Rows& rows = store_.rows();
    const Labels block = rows.row_of(merge);
    const Label largest = block.at(0);
    if (block.size() != kRowStatistics + rows.results_of(merge) ||
        terms_.expression(largest).op != Operator::BlockSoftmax)
      return std::nullopt;
    const Labels scores = rows.row_of(largest);
    const Label weighed = block.at(kRowStatistics + merge.index);
    const Expression product = terms_.expression(weighed);
    if (largest.index != scores.size() || block.at(1) != Label{largest.term, largest.index + 1} ||
        product.op != Operator::Dot ||
        store_.dot_products().row(product.detail) != Labels({largest.term, 0, 1, word(scores.size())}))
      return std::nullopt;
    if (!softmaxes_.contains(largest.term)) {
      std::vector<Sum> scaled = values_of(scores);
      for (Sum& score : scaled) score = scalar(Scalar::Mul, {score, number(rows.scale_of(largest).value_or(1))});
      softmaxes_[largest.term] = softmax(std::move(scaled));
    }
    return sum_of_products(softmaxes_.at(largest.term), store_.dot_products().column(weighed.index));
  }

  Store& store_;
  Terms& terms_;
  Polynomials& algebra_;
  const Cuts& cuts_;
  Marks& marks_;
  bool is_target_;
  Forms forms_;
  std::map<Term, Sum> by_term_;
  std::map<Term, std::vector<Sum>> softmaxes_;
  std::set<std::uint32_t> partial_;
  std::size_t terms_kept_ = 0;
  int depth_ = 0;
};

/// Also gives the sums that both sides have made.
bool are_same(std::span<const ElementPair> pairs, Store& store, Polynomials algebra, const Cuts& cuts, Cuts& shared) {
  Marks marks;
  Side target(store, algebra, cuts, marks, true);
  Side source(store, algebra, cuts, marks, false);
  const auto found =
      map_each(pairs, [&](const ElementPair& pair) { return algebra.number_of(target.read(pair.found, pair.type)); });
  bool same = true;
  for (std::size_t at = 0; at < pairs.size(); ++at)
    same = algebra.number_of(source.read(pairs[at].expected, pairs[at].type)) == found[at] && same;
  for (const auto& [label, sum] : target.forms()) {
    if (sum.terms.size() > 1 && source.forms().contains(label)) shared[label] = sum.is_wide;
  }
  return same && std::ranges::includes(source.partial_atoms(), target.partial_atoms());
}

}  // namespace

bool have_same_reals(std::span<const ElementPair> pairs, Store& store, Coefficients coefficients) {
  const Rational tolerance = coefficients == Coefficients::Exact ? Rational(0) : Rational(1, 512);
  const auto algebra = [&](bool expands) { return Polynomials(store.budget(), expands, tolerance); };
  // Expanding nested GEMMs multiplies their sizes. So first nothing is expanded, and then only what the sides do not
  // share.
  Cuts shared;
  Cuts unused;
  return are_same(pairs, store, algebra(false), {}, shared) ||
         (!shared.empty() && are_same(pairs, store, algebra(true), shared, unused)) ||
         are_same(pairs, store, algebra(true), {}, unused);
}

}  // namespace tileproof::smt
