// The laws of arithmetic that a proof of a rule knows, and trusts:
//
// - A sum or GEMM that accumulates onto another is one sum of all their terms.
// - A GEMM's factors commute, and zero products at the end of K change nothing. Zero times a value is zero only if that
//   is zero too, or an input under `finite_scratch` or in a graph over the reals.
// - Casts and GeLU keep +0, and a cast by way of F32 is one cast.
// - For bits: any identity of F16 and F32 that Z3 shows in a few seconds, if both sides read the same values. An F16
//   operation is the F32 one, rounded again. `exp`, `tanh` and FP8 are unknown functions.
// - For reals: sums and products associate, commute and distribute, and BiasGeLU is GeLU of a sum. No term cancels
//   another, and casts stay.
#include "smt/rules/terms.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/ir/text.h"

namespace tileproof::smt::rules {
namespace {

using enum Term::Kind;

Run single(const Value& value) {
  return {1, [value](const Polynomial&) { return value; }};
}

Runs joined(Runs first, const Runs& second) {
  constexpr std::size_t kMostRuns = 256;
  first.insert(first.end(), second.begin(), second.end());
  if (first.size() > kMostRuns) throw BeyondProver("a value of the rule multiplies out to too many terms");
  return first;
}

Value sum_of(Runs runs) {
  if (runs.empty()) return zero_value();
  return runs.size() == 1 && runs[0].count == 1 ? runs[0].at(0) : make({.kind = Sum, .runs = std::move(runs)});
}

/// The count of a run that is short enough to write out.
std::optional<std::int64_t> few(const Run& run) {
  for (const std::int64_t count : {1, 2, 3, 4}) {
    if (run.count == count) return count;
  }
  return std::nullopt;
}

Value number(float value) { return make({.kind = Operation, .scalar = Scalar::Number, .number = value, .to = kF32}); }

bool is_minus_one(const Value& value) {
  return value->kind == Operation && value->scalar == Scalar::Number && value->number == -1;
}

/// A value that is read twice is written out twice, so a short rule can ask for more terms than memory holds.
class CountedTerm : public Term {
 public:
  explicit CountedTerm(Term term) : Term(std::move(term)) {
    constexpr std::size_t kMostAlive = std::size_t{1} << 20;
    if (alive() >= kMostAlive)
      throw BeyondProver(fmt::format("written out, the values of the rule pass the limit of {} terms", kMostAlive));
    ++alive();
  }
  CountedTerm(const CountedTerm&) = delete;
  CountedTerm& operator=(const CountedTerm&) = delete;
  ~CountedTerm() { --alive(); }

 private:
  static std::size_t& alive() {
    thread_local std::size_t count = 0;
    return count;
  }
};

}  // namespace

Value make(Term term) { return std::make_shared<const CountedTerm>(std::move(term)); }
Value zero_value() { return make({Zero}); }
Value sequence(Run run) { return make({.kind = Sequence, .runs = {std::move(run)}}); }

Value function(std::string name, std::vector<Value> operands, Polynomials indices) {
  return make({Function, std::move(name), std::move(indices), std::move(operands)});
}

Value join(const Value& low, const Value& high, Bytes size) {
  if (low->kind == Zero && high->kind == Zero) return low;
  return make({.kind = Join, .operands = {low, high}, .size = size});
}

Value half(const Value& whole, Bytes size, bool high) {
  if (whole->kind == Zero) return whole;
  if (whole->kind == Join) return whole->operands[high ? 1 : 0];
  if (whole->kind == Initial && whole->size == 2 * size)
    return make(
        {.kind = Initial, .name = whole->name, .indices = {whole->indices[0] + (high ? size : 0)}, .size = size});
  return make({.kind = Half, .indices = {high ? 1 : 0}, .operands = {whole}, .size = size});
}

Value convert(ElementType from, ElementType to, const Value& value) {
  if (value->kind == Zero) return value;
  // F32 holds every value of every type.
  if (from == kF32 && value->kind == Convert && value->to == kF32) return convert(value->from, to, value->operands[0]);
  return make({.kind = Convert, .operands = {value}, .from = from, .to = to});
}

Runs chain_of(const Value& value) {
  if (value->kind == Chain) return value->runs;
  if (value->kind != Operation || value->scalar != Scalar::Add || value->to != kF16) return {single(value)};
  return joined(chain_of(value->operands[0]), {single(value->operands[1])});
}

Runs summands_of(const Value& value) {
  if (value->kind == Zero) return {};
  return value->kind == Sum ? value->runs : Runs{single(value)};
}

bool Algebra::vanishes(const Value& a, const Value& b) const {
  const auto is_number = [&](const Value& x) { return x->kind == Zero || (inputs_are_numbers && x->kind == Initial); };
  return (a->kind == Zero || b->kind == Zero) && is_number(a) && is_number(b);
}

// No term ever cancels another, so that equal values depend on the same bytes, and are junk alike.
Value Algebra::multiply(const Value& a, const Value& b) const {
  if (vanishes(a, b)) return zero_value();
  if (a->kind != Sum && b->kind == Sum) return multiply(b, a);
  if (a->kind == Sum) {
    Runs runs;
    for (const Run& run : a->runs) {
      const Run scaled{run.count, [*this, run, b](const Polynomial& k) { return multiply(run.at(k), b); }};
      runs = joined(std::move(runs), run.count == 1 ? summands_of(scaled.at(0)) : Runs{scaled});
    }
    return sum_of(std::move(runs));
  }
  std::vector<Value> factors;
  for (const Value& side : {a, b}) {
    const bool is_flat = side->kind == Product;
    for (const Value& factor : is_flat ? side->operands : std::vector{side}) factors.push_back(factor);
  }
  if (factors.size() > 64) throw BeyondProver("a value of the rule has too many factors");
  if (std::ranges::count_if(factors, is_minus_one) == 2 && factors.size() > 2) std::erase_if(factors, is_minus_one);
  return factors.size() == 1 ? factors[0] : make({.kind = Product, .operands = std::move(factors)});
}

Value Algebra::scalar(Scalar op, ElementType type, std::vector<Value> operands) const {
  if (reals) {
    const Value& a = operands.front();
    const Value& b = operands.back();
    if (op == Scalar::Negate) return multiply(a, number(-1));
    if (op == Scalar::Add) return sum_of(joined(summands_of(a), summands_of(b)));
    if (op == Scalar::Sub) return sum_of(joined(summands_of(a), summands_of(multiply(b, number(-1)))));
    if (op == Scalar::Mul) return multiply(a, b);
    if (op == Scalar::Div) return multiply(a, function("reciprocal", {b}));
  }
  return make({.kind = Operation, .operands = std::move(operands), .scalar = op, .to = type});
}

Value Algebra::binary(Scalar op, const Value& a, const Value& b) const {
  if (op != Scalar::Div && a->kind == Zero && b->kind == Zero) return a;
  if (op != Scalar::Add || (a->kind == Chain) == (b->kind == Chain)) return scalar(op, kF16, {a, b});
  return make({.kind = Chain, .runs = a->kind == Chain ? joined(a->runs, {single(b)}) : joined(b->runs, {single(a)})});
}

Value Algebra::add_up(const Value& seed, const Run& terms) const {
  if (const auto count = few(terms)) {
    Value sum = seed;
    for (std::int64_t index = 0; index < *count; ++index) sum = binary(Scalar::Add, sum, terms.at(index));
    return sum;
  }
  if (reals) return sum_of(joined(summands_of(seed), {terms}));
  return make({.kind = Chain, .runs = joined(chain_of(seed), {terms})});
}

Value Algebra::add_up(const Run& terms) const {
  if (terms.count == 1) return terms.at(0);
  if (!few(terms)) return make({.kind = reals ? Sum : Chain, .runs = {terms}});
  return add_up(terms.at(0), {terms.count - 1, [terms](const Polynomial& k) { return terms.at(k + 1); }});
}

Value Algebra::gelu(const Value& x) const { return x->kind == Zero ? x : function("gelu", {x}); }

Value Algebra::bias_gelu(const Value& x, const Value& bias) const {
  const Value sum = binary(Scalar::Add, x, bias);
  return reals ? gelu(sum) : function("gelu by the mix polynomial", {sum});
}

Value Algebra::softmax(const Run& row, const Polynomial& column) const {
  return function("softmax", {sequence(row)}, {column});
}

Value Algebra::layernorm(const Run& row, const Polynomial& column, const Value& scale, const Value& shift,
                         float epsilon) const {
  const Value normal = function(fmt::format("normalised {}", epsilon), {sequence(row)}, {column});
  return binary(Scalar::Add, binary(Scalar::Mul, normal, scale), shift);
}

// A product of two F16 or FP8 values is exact in F32, so its factors commute.
Value Algebra::product(const Value& a, ElementType a_type, const Value& b, ElementType b_type) const {
  if (vanishes(a, b)) return zero_value();
  const auto factor = [](const Value& value, ElementType type) {
    return type == kF16 ? value : convert(type, kF32, value);
  };
  if (reals) return multiply(factor(a, a_type), factor(b, b_type));
  return make({.kind = Product, .operands = {factor(a, a_type), factor(b, b_type)}});
}

// Between panels the sum is an F16, as it is in memory. Storing it turns -0 to +0, and `gemm_resumes` shows that this
// changes only the sign of a later zero, which the last store does away with.
Value Algebra::dot(const Value& sum, const Run& products, Format format) const {
  if (reals) return sum_of(joined(summands_of(sum), {products}));
  const std::string name = to_text(ElementType{format});
  const bool resumes = sum->kind == Dot && sum->name == name;
  return make({.kind = Dot,
               .name = name,
               .operands = {resumes ? sum->operands[0] : sum},
               .runs = joined(resumes ? sum->runs : Runs{}, {products})});
}

Value Algebra::call(const Formula& formula, ElementType result, const std::vector<ElementType>& types,
                    const Polynomial& count,
                    const std::function<std::vector<Value>(const Polynomial&)>& arguments) const {
  // Over the reals a change of type stays in sight, so that no proof hides a narrower one.
  const bool converts = !reals || result.format == Format::F8 || std::ranges::count(types, result) < std::ssize(types);
  const Run elements{count, [*this, &formula, types, arguments, converts](const Polynomial& k) {
                       std::vector<Value> values = arguments(k);
                       for (std::size_t index = 0; converts && index < values.size(); ++index)
                         values[index] = convert(types[index], kF32, values[index]);
                       const auto apply = [&](Scalar op, const auto& operands) { return scalar(op, kF32, operands); };
                       Value value = evaluate_formula(formula, values, number, apply);
                       // An argument that the formula ignores can still make the result junk.
                       for (std::size_t index = 0; index < values.size(); ++index) {
                         const auto reads = [&](const FormulaNode& node) {
                           return node.op == Scalar::Parameter && node.parameter == index;
                         };
                         if (std::ranges::none_of(formula.nodes, reads))
                           value = function("first", {value, values[index]});
                       }
                       return value;
                     }};
  const Value value = !formula.fold || count == 1 ? elements.at(0)
                      : reals && formula.fold == Scalar::Add
                          ? add_up(elements)
                          : function(fmt::format("fold {}", static_cast<int>(*formula.fold)), {sequence(elements)});
  return converts ? convert(kF32, result, value) : value;
}

}  // namespace tileproof::smt::rules
