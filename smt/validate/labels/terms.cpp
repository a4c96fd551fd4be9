// The identities, each true bit for bit of every value. Arithmetic is F16:
//
//     a + b = b + a        a * b = b * a        0 + 0 = 0 * 0 = gelu(0) = mix_gelu(0) = cast(0) = 0
//     (a + 0) + b = (a + b) + 0                 a + 0 = a, if a is quiet and never -0
//     f16(f32(a)) = a - 0 = quiet(a)            quiet(a) = a, if arithmetic made a or reads it
//     (a - a) - (a - a) = a - a
//     f8(a + 0) = f8(a)                         cast(widen(a)) = cast(a), if widening keeps every value
//
// A sum is -0 only if both its operands are, and a GEMM never writes -0. FP8 has one zero and one NaN, so a round trip
// through a wider type keeps its bits. A cast to FP8 rounds and saturates, so nothing looks through one.
//
// Under `finite_scratch`, no run counts that has an Inf or NaN in an input. For an element x of one, x - x = 0 and
// x - 0 = x.
//
// dot_products.h and rows.h have those of GEMMs and rows. Kernels share labels too: bias_gelu(x, b) = mix_gelu(x + b),
// and layernorm(x, s, b) = normalize(x) * s + b. A value that is split into halves and joined again keeps its label.
#include "smt/validate/labels/terms.h"

#include <array>
#include <bit>

namespace tileproof::smt {
namespace {

Label label_at(Term term, std::int32_t index) { return {term, is_constant(term) ? 0 : index}; }

std::uint32_t cast_detail(ElementType from, ElementType to) { return code_of(from) << 16 | code_of(to); }

}  // namespace

bool keeps_every_value(ElementType from, ElementType to) {
  if (to == kF32 || to == from) return true;
  // FP8 steps by 2^(scale - 10) up to 240 * 2^scale, and F16 by 2^-24 up to 65,504.
  return from.format == Format::F8 && to == kF16 && from.scale >= -14 && from.scale <= 8;
}

ElementType cast_source(const Expression& cast) { return type_of(cast.detail >> 16); }
ElementType cast_target(const Expression& cast) { return type_of(cast.detail); }

Terms::Terms(Budget& budget)
    : budget_(budget),
      nodes_(budget),
      tensor_keys_(budget),
      call_keys_(budget),
      signatures_(budget),
      formula_keys_(budget),
      loop_keys_(budget) {
  intern(Operator::Constant, Term::Zero, Term::Zero, 0, word(Term::Zero), {.quiet = true, .no_negative_zero = true});
  intern(Operator::Constant, Term::Zero, Term::Zero, 0, word(Term::Junk), {.junk = true});
}

Term Terms::intern(Operator op, Term first, Term second, std::int32_t distance, std::uint32_t detail, Traits traits) {
  const std::uint32_t number = nodes_.intern(std::array{word(op), word(first), word(second), word(distance), detail});
  if (number == traits_.size()) traits_.push_back(traits);
  return Term{number};
}

Label Terms::make(Operator op, Traits traits, Label first, Label second, std::uint32_t detail) {
  const std::int32_t index = is_constant(first.term) ? second.index : first.index;
  const std::int32_t distance = is_constant(second.term) ? 0 : second.index - index;
  return {intern(op, first.term, second.term, distance, detail, traits), index};
}

Expression Terms::expression(Label label) const {
  const auto node = nodes_.key(word(label.term));
  const auto op = static_cast<Operator>(node[0]);
  const std::int32_t moved = label.index + static_cast<std::int32_t>(node[3]);
  if (op == Operator::Dot) return {op, label_at(Term{node[1]}, moved), kZero, node[4]};
  return {op, label_at(Term{node[1]}, label.index), label_at(Term{node[2]}, moved), node[4]};
}

Label Terms::without(Operator op, Label label) const {
  const auto node = nodes_.key(word(label.term));
  return node[0] == word(op) ? Label{Term{node[1]}, label.index} : label;
}

Run Terms::input(const std::string& name, const TensorType& type) {
  Key key{word(type.element.format), word(type.element.scale), word(type.shape.size())};
  for (const std::int64_t extent : type.shape) append_wide(key, extent);
  key.insert(key.end(), name.begin(), name.end());
  const std::uint32_t tensor = tensor_keys_.intern(key);
  if (tensor == tensors_.size()) tensors_.push_back({name, type});
  return {intern(Operator::Input, Term::Zero, Term::Zero, 0, tensor, {}), 0, 1, word(element_count(type.shape))};
}

Label Terms::literal(std::uint8_t byte) {
  return byte == 0 ? kZero : Label{intern(Operator::Literal, Term::Zero, Term::Zero, 0, 0, {}), byte};
}

Label Terms::literal(Pattern pattern, Bytes size) {
  std::vector<Label> bytes(size);
  for (Bytes byte = 0; byte < size; ++byte) bytes[byte] = literal(pattern.byte_at(byte));
  return from_bytes(bytes);
}

std::optional<std::uint32_t> Terms::literal_bits(Label value, Bytes size) const {
  if (value == kZero) return 0;
  const Expression parts = expression(value);
  if (parts.op == Operator::Literal) return value.index;
  if (parts.op != Operator::Join) return std::nullopt;
  const auto low = literal_bits(parts.first, size / 2);
  const auto high = low ? literal_bits(parts.second, size / 2) : std::nullopt;
  return high ? std::optional(*low | *high << 4 * size) : std::nullopt;
}

std::uint32_t Terms::opaque_signature(const std::string& name, Key sizes) {
  sizes.insert(sizes.end(), name.begin(), name.end());
  sizes.push_back(word(name.size()));
  const std::uint32_t signature = signatures_.intern(sizes);
  if (signature == call_names_.size()) call_names_.push_back(name);
  return signature;
}

Term Terms::opaque(const OpaqueUse& use) {
  return intern(Operator::Opaque, Term::Zero, Term::Zero, 0, call_keys_.intern(to_words(use.bytes, {use.signature})),
                {});
}

OpaqueUse Terms::opaque_use(const Expression& opaque) const {
  const auto key = call_keys_.key(opaque.detail);
  return {key.front(), from_words(key.subspan(1))};
}

std::uint32_t Terms::number_of(FormulaUse use) {
  const Formula& formula = *use.kernel.formula;
  Key key{code_of(use.result), word(formula.fold.value_or(Scalar::Parameter)), word(use.operands.size())};
  for (const ElementType type : use.operands) key.push_back(code_of(type));
  for (const FormulaNode& node : formula.nodes) {
    key.insert(key.end(), {word(node.op), std::bit_cast<std::uint32_t>(node.number), word(node.parameter)});
    for (const std::size_t operand : node.operands) key.push_back(word(operand));
  }
  const std::uint32_t number = formula_keys_.intern(key);
  if (number == formulas_.size()) formulas_.push_back(std::move(use));
  return number;
}

std::vector<Label> Terms::formula_operands(const Expression& formula) const {
  std::vector<Label> operands(formulas_[formula.detail].operands.size(), formula.first);
  for (std::size_t last = operands.size() - 1; last > 0; --last) {
    const Expression pair = expression(operands[0]);
    operands[0] = pair.first;
    operands[last] = pair.second;
  }
  return operands;
}

Label Terms::dot(std::uint32_t row, std::int32_t column, Label seed) {
  const std::int32_t distance = seed == kZero ? 0 : seed.index - column;
  return {intern(Operator::Dot, seed.term, Term::Zero, distance, row, {.quiet = true, .no_negative_zero = true}),
          column};
}

Label Terms::plus_zero(Label value) {
  if (traits(value).junk) return kJunk;
  if (traits(value).quiet && traits(value).no_negative_zero) return value;
  return make(Operator::PlusZero, {.quiet = true, .no_negative_zero = true}, without(Operator::Quiet, value));
}

Term Terms::of_row(Operator op, std::uint32_t row, ElementType result) {
  return intern(op, Term::Zero, Term::Zero, 0, row, {.quiet = result == kF16});
}

Term Terms::as_operand(Term term) const { return without(Operator::Quiet, {term}).term; }

Term Terms::without_zero_sign(Term term) const {
  return has_junk(term) ? Term::Junk : without(Operator::PlusZero, {as_operand(term)}).term;
}

Label Terms::unary(Operator op, Label value) {
  if (traits(value).junk) return kJunk;
  if (value == kZero) return kZero;
  return make(op, {.quiet = true}, without(Operator::Quiet, value));
}

Label Terms::cast(ElementType from, ElementType to, Label value) {
  if (from == to || value == kZero) return value;
  if (traits(value).junk) return kJunk;
  if (from == kF16) value.term = to.format == Format::F8 ? without_zero_sign(value.term) : as_operand(value.term);
  const Expression inner = expression(value);
  if (inner.op == Operator::Cast && cast_target(inner) == from && keeps_every_value(cast_source(inner), from)) {
    const bool may_lose_payload = cast_source(inner) == kF16 && to == kF16 && !traits(inner.first).quiet;
    if (may_lose_payload) return make(Operator::Quiet, {.quiet = true}, inner.first);
    return cast(cast_source(inner), to, inner.first);
  }
  return {intern(Operator::Cast, value.term, Term::Zero, 0, cast_detail(from, to), {.quiet = to == kF16}), value.index};
}

Label Terms::binary(Operator op, Label first, Label second) {
  if (traits(first).junk || traits(second).junk) return kJunk;
  first = without(Operator::Quiet, first);
  second = without(Operator::Quiet, second);
  if (op == Operator::Sub && second == kZero)
    return traits(first).quiet ? first : make(Operator::Quiet, {.quiet = true}, first);
  if (const Expression inner = expression(first);
      op == Operator::Sub && first == second && inner.op == op && inner.first == inner.second)
    return first;
  if (op == Operator::Sub || op == Operator::Div) return make(op, {.quiet = true}, first, second);
  if (second < first) std::swap(first, second);
  if (second == kZero) return kZero;
  if (op == Operator::Mul) return make(op, {.quiet = true}, first, second);
  if (first == kZero) return plus_zero(second);
  const Label bare_first = without(Operator::PlusZero, first);
  const Label bare_second = without(Operator::PlusZero, second);
  if (bare_first != first || bare_second != second) return plus_zero(binary(op, bare_first, bare_second));
  const bool no_negative_zero = traits(first).no_negative_zero || traits(second).no_negative_zero;
  return make(op, {.quiet = true, .no_negative_zero = no_negative_zero}, first, second);
}

Labels Terms::each(const Labels& operand, const auto& function) {
  budget_.tick(operand.runs().size());
  Labels result;
  for (const Run& run : operand.runs()) result.append(run_like(run, function(run.at(0))));
  return result;
}

Labels Terms::map(Operator op, const Labels& operand) {
  return each(operand, [&](Label value) { return unary(op, value); });
}

Labels Terms::cast(ElementType from, ElementType to, const Labels& operand) {
  if (from == to) return operand;
  return each(operand, [&](Label value) { return cast(from, to, value); });
}

Labels Terms::each_pair(const Labels& first, const Labels& second, const auto& function) {
  Labels result;
  zip(first, second, [&](Run a, Run b, std::int64_t /*position*/) {
    budget_.tick();
    if (a.stride == b.stride || is_constant(a.term) || is_constant(b.term)) {
      result.append(run_like(is_constant(a.term) ? b : a, function(a.at(0), b.at(0))));
      return;
    }
    for (std::int64_t at = 0; at < a.count; ++at) result.append(repeated(function(a.at(at), b.at(at))));
  });
  return result;
}

Labels Terms::combine(Operator op, const Labels& first, const Labels& second) {
  return each_pair(first, second, [&](Label a, Label b) { return binary(op, a, b); });
}

Labels Terms::of_finite_inputs(const Labels& differences) {
  return each(differences, [&](Label value) {
    const Expression parts = expression(value);
    const Expression operand = expression(parts.first);
    if (operand.op != Operator::Input || input_type(operand) != kF16) return value;
    if (parts.op == Operator::Quiet) return parts.first;
    return parts.op == Operator::Sub && parts.first == parts.second ? kZero : value;
  });
}

Labels Terms::formula(std::uint32_t use, std::span<const Labels> operands) {
  Labels packed = operands.front();
  for (const Labels& next : operands.subspan(1)) {
    packed = each_pair(packed, next, [&](Label a, Label b) {
      return traits(a).junk || traits(b).junk ? kJunk : make(Operator::Pair, {}, a, b);
    });
  }
  return each(packed, [&](Label value) {
    return traits(value).junk ? kJunk
                              : make(Operator::Formula, {.quiet = formulas_[use].result == kF16}, value, kZero, use);
  });
}

Labels Terms::rebuilt(Label like, const Labels& first, const Labels& second) {
  const Expression parts = expression(like);
  const Traits same = traits(like);
  return each_pair(first, second, [&](Label a, Label b) {
    if (parts.op == Operator::Low || parts.op == Operator::High) return half(parts.op, a);
    if (parts.op == Operator::Join) return join(a, b);
    return parts.op == Operator::OnTrip && a == b ? a : make(parts.op, same, a, b, parts.detail);
  });
}

Labels Terms::carried(const GenericLoop& loop, const Labels& entry) {
  Key key;
  append(key, loop);
  const std::uint32_t detail = loop_keys_.intern(key);
  return each(entry, [&](Label value) {
    if (traits(value).junk) return kJunk;
    return value == kZero ? kZero : make(Operator::Carried, {}, value, kZero, detail);
  });
}

Labels Terms::on_trip(const GenericLoop& loop, std::int64_t trip, const Labels& then, const Labels& otherwise) {
  Key key;
  append(key, loop);
  append_wide(key, trip);
  const std::uint32_t detail = loop_keys_.intern(key);
  return each_pair(then, otherwise, [&](Label a, Label b) {
    if (traits(a).junk || traits(b).junk) return kJunk;
    return a == b ? a : make(Operator::OnTrip, {}, a, b, detail);
  });
}

Labels Terms::combine_repeating(Operator op, const Labels& first, const Labels& period) {
  if (period.size() == first.size()) return combine(op, first, period);
  Labels second;
  if (period.size() == 1) second.append(period, 0, first.size(), 0);
  while (second.size() < first.size()) {
    budget_.tick(period.runs().size());
    second.append(period);
  }
  return combine(op, first, second);
}

Label Terms::half(Operator op, Label value) {
  if (is_constant(value.term)) return value;
  const Expression whole = expression(value);
  if (whole.op == Operator::Join) return op == Operator::Low ? whole.first : whole.second;
  return make(op, {}, value);
}

Label Terms::join(Label low, Label high) {
  if (is_constant(low.term) && low == high) return low;
  const Label whole = without(Operator::Low, low);
  if (whole != low && whole != high && whole == without(Operator::High, high)) return whole;
  return make(Operator::Join, {.junk = traits(low).junk || traits(high).junk}, low, high);
}

Label Terms::byte_of(Label value, Bytes size, Bytes byte) {
  for (size /= 2; size > 0; size /= 2) value = half((byte & size) == 0 ? Operator::Low : Operator::High, value);
  return value;
}

Label Terms::from_bytes(std::span<const Label> bytes) {
  if (bytes.size() == 1) return bytes.front();
  const Label low = from_bytes(bytes.first(bytes.size() / 2));
  return join(low, from_bytes(bytes.last(bytes.size() / 2)));
}

bool Terms::byte_is(Term constant, Term term, Bytes size, Bytes byte) const {
  for (size /= 2; size > 0; size /= 2) {
    const auto node = nodes_.key(word(term));
    if (node[0] != word(Operator::Join)) break;
    term = Term{node[(byte & size) == 0 ? 1 : 2]};
  }
  return term == constant;
}

}  // namespace tileproof::smt
