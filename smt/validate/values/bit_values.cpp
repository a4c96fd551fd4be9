#include "smt/validate/values/bit_values.h"

#include <cmath>

#include "compiler/ir/lists.h"
#include "smt/validate/values/any_order.h"
#include "smt/validate/values/float_bits.h"

namespace tileproof::smt {
namespace {

using Kind = BitValues::Kind;

constexpr std::size_t kMostNodes = 1 << 22;
constexpr std::uint32_t kOne = 0x3C00;

/// Each takes a quarter of a megabyte. A value with none is still compared by its structure, and by Z3.
constexpr std::size_t kMostTables = 256;

std::uint32_t computed(const BitValues::Node& node, const std::array<std::uint32_t, 3>& bits) {
  const auto number = [&](std::size_t at) { return decode(kF32, bits.at(at)); };
  switch (node.kind) {
    case Kind::Widen: return encode(kF32, decode(type_of(node.detail), bits[0]));
    case Kind::Round: return encode(type_of(node.detail), number(0));
    case Kind::Low: return bits[0] & ((1U << 8 * node.size) - 1);
    case Kind::High: return bits[0] >> 8 * node.size;
    case Kind::Join: return bits[0] | bits[1] << 4 * node.size;
    default: return encode(kF32, compute(Scalar{node.detail}, number(0), number(1), number(2)));
  }
}

Scalar scalar_of(Operator op) {
  return op == Operator::Add ? Scalar::Add
                             : (op == Operator::Sub ? Scalar::Sub : (op == Operator::Mul ? Scalar::Mul : Scalar::Div));
}

}  // namespace

BitValues::Id BitValues::intern(Node node, bool has_no_negative_zero) {
  Key key{word(node.kind), node.detail, word(node.size)};
  key.insert(key.end(), node.operands.begin(), node.operands.end());
  const std::uint32_t number = keys_.intern(key);
  if (number < by_key_.size()) return by_key_[number];
  if (nodes_.size() > kMostNodes) throw GaveUp("the values are too many to compare one by one");
  store_.budget().keep(sizeof node + key.size() * sizeof(Id));
  const auto id = static_cast<Id>(nodes_.size());
  if (node.kind == Kind::Constant && node.size > 1) {
    const ElementType type = node.size == 2 ? kF16 : kF32;
    node.is_quiet = encode(type, decode(type, node.detail)) == node.detail;
  } else if (node.kind != Kind::Constant && !node.variable && node.size <= 2) {
    // It is a variable itself. A code that it never has stands for one that it does.
    const bool is_number = inputs_are_finite_ && node.input && node.size == 2;
    node.is_quiet = node.is_quiet || is_number;
    const std::uint32_t made = table_keys_.intern(
        std::array{word(node.size), word(node.is_quiet), word(has_no_negative_zero), word(is_number)});
    if (made == by_table_key_.size()) {
      Key codes = numbers_from<std::uint32_t>(0, std::int64_t{1} << 8 * node.size);
      for (std::uint32_t& code : codes) code = node.is_quiet ? encode(kF16, decode(kF16, code)) : code;
      for (std::uint32_t& code : codes) code = is_number && !std::isfinite(decode(kF16, code)) ? kOne : code;
      if (has_no_negative_zero) codes.at(0x8000) = 0;
      by_table_key_.push_back(tables_.intern(codes));
    }
    node.variable = id;
    node.table = by_table_key_[made];
  }
  const Id same = node.variable ? by_table_.try_emplace({*node.variable, node.table, node.size}, id).first->second : id;
  if (same == id) nodes_.push_back(std::move(node));
  return by_key_.emplace_back(same);
}

std::uint32_t BitValues::bits_at(Id id, std::uint32_t code) const {
  return nodes_[id].kind == Kind::Constant ? nodes_[id].detail : tables_.key(nodes_[id].table)[code];
}

std::optional<std::uint32_t> BitValues::table_of(const Node& node) {
  constexpr std::uint32_t kNone = ~0U;
  Key key{word(node.kind), node.detail, word(node.size)};
  for (const Id id : node.operands)
    key.insert(key.end(),
               {word(nodes_[id].kind == Kind::Constant), nodes_[id].variable ? nodes_[id].table : nodes_[id].detail});
  const std::uint32_t made = table_keys_.intern(key);
  if (made == by_table_key_.size() && by_table_key_.size() > kMostTables) by_table_key_.push_back(kNone);
  if (made == by_table_key_.size()) {
    Key table(std::size_t{1} << 8 * nodes_[*node.variable].size);
    store_.budget().tick(table.size());
    for (std::uint32_t code = 0; code < table.size(); ++code) {
      std::array<std::uint32_t, 3> bits{};
      std::ranges::transform(node.operands, bits.begin(), [&](Id id) { return bits_at(id, code); });
      table[code] = computed(node, bits);
    }
    if (std::ranges::count(table, table[0]) == std::ssize(table)) table.resize(1);
    by_table_key_.push_back(tables_.intern(table));
  }
  return by_table_key_[made] == kNone ? std::nullopt : std::optional(by_table_key_[made]);
}

BitValues::Id BitValues::make(Kind kind, std::uint32_t detail, Bytes size, std::vector<Id> operands) {
  if (kind == Kind::Widen && type_of(detail) == kF32 && nodes_[operands[0]].is_quiet) return operands[0];
  const bool is_quiet = size > 1 && (kind == Kind::Widen || kind == Kind::Round || kind == Kind::Scalar);
  Node node{kind, detail, size, std::move(operands), is_quiet};
  std::array<std::uint32_t, 3> bits{};
  for (std::size_t at = 0; at < node.operands.size(); ++at) {
    const Node& operand = nodes_[node.operands[at]];
    bits.at(at) = operand.detail;
    if (operand.kind == Kind::Constant) continue;
    if (!operand.variable || node.variable.value_or(*operand.variable) != *operand.variable) {
      node.variable.reset();
      return intern(std::move(node));
    }
    node.variable = operand.variable;
  }
  if (!node.variable) return constant(computed(node, bits), size);
  const auto table = table_of(node);
  if (table && tables_.key(*table).size() == 1) return constant(tables_.key(*table)[0], size);
  node.table = table.value_or(0);
  if (!table) node.variable.reset();
  return intern(std::move(node));
}

BitValues::Id BitValues::atom(const Key& name, Bytes size, std::vector<Id> operands, Label like) {
  const Terms& terms = store_.terms();
  Node node{Kind::Atom, atoms_.intern(name), size, std::move(operands),
            size == 4 ? like == kZero : size == 2 && terms.is_quiet(like)};
  if (terms.expression(like).op == Operator::Input) node.input = like;
  return intern(std::move(node), size == 2 && terms.has_no_negative_zero(like));
}

BitValues::Id BitValues::number(float value) { return constant(encode(kF32, value), 4); }

BitValues::Id BitValues::rounded(Id value, ElementType type) {
  return type == kF32 ? value : make(Kind::Round, code_of(type), element_bytes(type), {value});
}

BitValues::Id BitValues::scalar(Scalar op, std::vector<Id> operands) {
  if (op == Scalar::Exp || op == Scalar::Tanh)
    return atom({word(Operator::Formula), word(op)}, 4, std::move(operands), kZero);
  const bool commutes = op == Scalar::Add || op == Scalar::Mul || op == Scalar::Max || op == Scalar::Min;
  if (commutes) std::ranges::sort(operands);
  return make(Kind::Scalar, word(op), 4, std::move(operands));
}

BitValues::Id BitValues::formula(const FormulaUse& use, std::span<const Label> operands) {
  const Formula& formula = *use.kernel.formula;
  const auto apply = [&](Scalar op, const std::vector<Id>& values) { return scalar(op, values); };
  std::optional<Id> total;
  for (; !operands.empty(); operands = operands.subspan(formula.parameters)) {
    std::vector<Id> arguments(formula.parameters);
    for (std::size_t at = 0; at < arguments.size(); ++at) arguments[at] = widened(operands[at], use.operands[at]);
    const Id value = evaluate_formula(formula, arguments, [&](float x) { return number(x); }, apply);
    total = total ? scalar(*formula.fold, {*total, value}) : value;
  }
  return rounded(*total, use.result);
}

/// A softmax gives -Inf no weight, and adds +0 for it, so the rest of the row is as it would be alone.
BitValues::Id BitValues::of_row(Label label, Operator op) {
  const Rows& rows = store_.rows();
  const std::vector<Label> row = listed(rows.row_of(label));
  if (op == Operator::Fold) return formula(store_.terms().formula_use(rows.setting_of(label)), row);
  std::vector<Id> values = map_each(row, [&](Label each) { return widened(each, kF16); });
  std::int64_t index = label.index;
  if (const Id masked = number(-INFINITY); op == Operator::Softmax) {
    index = values[index] == masked ? -1 : index - std::count(values.begin(), values.begin() + index, masked);
    std::erase(values, masked);
  }
  return atom({word(op), rows.setting_of(label), word(op == Operator::Merge ? rows.results_of(label) : 0), word(index)},
              2, std::move(values), label);
}

bool BitValues::is_finite(Id value) const {
  const auto is_number = [](std::uint32_t bits) { return std::isfinite(decode(kF32, bits)); };
  const Node& node = nodes_[value];
  if (node.kind == Kind::Constant) return is_number(node.detail);
  store_.budget().tick(node.variable ? tables_.key(node.table).size() / 16 : 1);
  return node.variable && std::ranges::all_of(tables_.key(node.table), is_number);
}

/// A product is the same in either order, and one of zero and a number changes no sum.
BitValues::Id BitValues::dot(Label label, const Expression& parts) {
  const DotProducts& dots = store_.dot_products();
  const std::vector<Label> row = listed(dots.row(parts.detail));
  const std::vector<Label> column = listed(dots.column(label.index));
  const auto factor = [&](Label each) { return widened(each, store_.type_made(each) == kF32 ? kF32 : kF16); };
  const auto is_zero = [&](Id id) { return nodes_[id].kind == Kind::Constant && decode(kF32, nodes_[id].detail) == 0; };
  const Id nan = number(NAN);
  Key name{word(Operator::Dot)};
  std::vector<Id> operands{widened(parts.first, kF16)};
  std::size_t lane = 0;
  for (const std::int64_t length : dots.panels(parts.detail)) {
    for (const std::size_t end = lane + length; lane < end; ++lane) {
      const auto [a, b] = std::minmax({factor(row[lane]), factor(column[lane])});
      if (a == nan || b == nan) return rounded(nan, kF16);
      if (!(is_zero(a) && is_finite(b)) && !(is_zero(b) && is_finite(a))) operands.insert(operands.end(), {a, b});
    }
    if (operands.size() > (name.size() == 1 ? 1 : name.back())) name.push_back(word(operands.size()));
  }
  if (operands.size() == 1) return rounded(scalar(Scalar::Add, {operands[0], number(0)}), kF16);
  return atom(name, 2, std::move(operands), label);
}

BitValues::Id BitValues::made(Label label, Bytes size) {
  const Depth depth(depth_);
  const Terms& terms = store_.terms();
  const Expression parts = terms.expression(label);
  if (reads_row(parts.op)) return of_row(label, parts.op);
  switch (parts.op) {
    case Operator::Literal: return constant(word(label.index), size);
    case Operator::Input: return atom({word(parts.op), parts.detail, word(label.index)}, size, {}, label);
    case Operator::Dot: return dot(label, parts);
    case Operator::Add:
    case Operator::Sub:
    case Operator::Mul:
    case Operator::Div:
      return rounded(scalar(scalar_of(parts.op), {widened(parts.first, kF16), widened(parts.second, kF16)}), kF16);
    case Operator::PlusZero: return rounded(scalar(Scalar::Add, {widened(parts.first, kF16), number(0)}), kF16);
    case Operator::Quiet: return rounded(widened(parts.first, kF16), kF16);
    case Operator::Cast: return rounded(widened(parts.first, cast_source(parts)), cast_target(parts));
    case Operator::Gelu:
    case Operator::MixGelu: return atom({word(parts.op)}, size, {widened(parts.first, kF16)}, label);
    case Operator::Formula: return formula(terms.formula_use(parts.detail), terms.formula_operands(parts));
    case Operator::Low: return make(Kind::Low, 0, size, {of(parts.first, 2 * size)});
    case Operator::High: return make(Kind::High, 0, size, {of(parts.first, 2 * size)});
    case Operator::Join: return make(Kind::Join, 0, size, {of(parts.first, size / 2), of(parts.second, size / 2)});
    case Operator::Opaque: {
      const OpaqueUse use = terms.opaque_use(parts);
      std::vector<Id> bytes = map_each(listed(use.bytes), [&](Label byte) { return of(byte, 1); });
      return atom({word(parts.op), use.signature, word(label.index)}, size, std::move(bytes), label);
    }
    default: throw GaveUp("a label has no value to compare");
  }
}

BitValues::Id BitValues::of(Label label, Bytes size) {
  store_.budget().tick();
  if (label == kZero) return constant(0, size);
  // Half of a value that is partly zero, and a join of such, can be of any size.
  const std::uint64_t key = std::uint64_t{word(label.term)} << 33 | std::uint64_t{word(label.index)} << 2 | size / 2;
  if (const auto known = by_label_.find(key); known != by_label_.end()) return known->second;
  const Id id = made(label, size);
  return by_label_[key] = id;
}

std::optional<std::pair<BitValues::Id, std::uint32_t>> BitValues::telling_code(Id a, Id b) const {
  const std::optional<Id> variable = nodes_[a].variable ? nodes_[a].variable : nodes_[b].variable;
  const auto is_tabled = [&](Id id) { return nodes_[id].kind == Kind::Constant || nodes_[id].variable == variable; };
  if (!variable || !is_tabled(a) || !is_tabled(b)) return std::nullopt;
  // From 1.0 on, since a plain number reads better than a subnormal.
  const std::uint32_t codes = 1U << 8 * nodes_[*variable].size;
  for (std::uint32_t tried = 0; tried < codes; ++tried) {
    const std::uint32_t code = (kOne + tried) % codes;
    if (bits_at(a, code) != bits_at(b, code)) return std::pair(*variable, code);
  }
  return std::nullopt;
}

}  // namespace tileproof::smt
