#include "props/generators/graph_builder.h"

#include <algorithm>
#include <span>

#include "compiler/ir/formula.h"
#include "compiler/plan/layouts.h"
#include "props/generators/draw.h"
#include "props/generators/tensor_types.h"

namespace tileproof {
namespace {

/// A value that has grown past this is sliced before anything else is done to it.
constexpr std::int64_t kLarge = 700;

}  // namespace

void move_to_front(Graph& graph, bool (*picks)(OpKind)) {
  std::vector<std::size_t> order = numbers_from<std::size_t>(0, std::ssize(graph.ops));
  std::ranges::stable_partition(order, [&](std::size_t index) { return picks(graph.ops[index].kind); });
  std::vector<ValueId> renamed(order.size());
  std::vector<Op> ops;
  for (const std::size_t index : order) {
    renamed[index] = value_id(ops.size());
    ops.push_back(std::move(graph.ops[index]));
    for (ValueId& operand : ops.back().operands) operand = renamed[index_of(operand)];
  }
  graph.ops = std::move(ops);
}

GraphBuilder::GraphBuilder(std::string name, const Machine& machine)
    : graph_{std::move(name), machine},
      pin_chance_(draw::one_of({15, 60, 90})),
      unsplit_(draw::percent(12)),
      moves_{OpKind::Copy} {
  for (const OpKind kind :
       {OpKind::Transpose, OpKind::Reshape, OpKind::Slice, OpKind::Concat, OpKind::Broadcast, OpKind::Pad}) {
    if (draw::percent(55)) moves_.push_back(kind);
  }
}

GraphBuilder::GraphBuilder(const Graph& graph, std::size_t first) : GraphBuilder(graph.name, graph.machine) {
  pin_chance_ /= 4;
  std::vector<std::size_t> outside;
  for (const Op& op : graph.ops) taken_.insert(op.name);
  for (const Op& op : std::span(graph.ops).first(first)) {
    if (has_value(op.kind)) visible_.push_back(value_id(graph_.ops.size()));
    graph_.ops.push_back(op);
    if (op.kind == OpKind::Repeat) {
      open_trips_.push_back(op.trips);
      outside.push_back(visible_.size());
    } else if (op.kind == OpKind::End) {
      visible_.resize(outside.back());
      open_trips_.pop_back();
      outside.pop_back();
    }
  }
}

ValueId GraphBuilder::of_kind(OpKind kind, ValueId from) {
  if (is_move(kind)) {
    moves_ = {kind};
    return move(from);
  }
  switch (kind) {
    case OpKind::Matmul: return matmul(from);
    case OpKind::Sum: return sum(from);
    case OpKind::Attention: {
      if (type(from).shape.size() <= 1) return any(from);
      const bool same_shape = draw::percent(50);
      return attention(as_f16(from), same_shape);
    }
    case OpKind::Cast: return cast(from, draw::one_of({kF16, kF16, kF32, draw_f8()}));
    case OpKind::Repeat:
    case OpKind::Each: return loop(from);
    default: break;
  }
  if (is_binary(kind) || kind == OpKind::Gelu) return elementwise(from, kind);
  return description_of(kind).kernel ? row_operation(from, draw::percent(15), kind) : any(from);
}

ValueId GraphBuilder::append(Op op, bool may_pin) {
  for (std::size_t number = graph_.ops.size(); has_value(op.kind); ++number) {
    op.name = (is_source(op.kind) ? "x" : "v") + std::to_string(number);
    if (taken_.insert(op.name).second) break;
  }
  const ValueId id = add_op(graph_, std::move(op));
  if (!has_value(graph_[id].kind)) return id;
  if (may_pin && draw::percent(pin_chance_)) graph_[id].layout = draw_layout(type(id), graph_.machine);
  visible_.push_back(id);
  return id;
}

ValueId GraphBuilder::recent() const { return draw::percent(75) ? visible_.back() : draw::one_of(visible_); }

ValueId GraphBuilder::source(const TensorType& type) {
  const bool may_pin = draw::percent(70);
  return append({.kind = draw::percent(50) ? OpKind::Input : OpKind::Param, .type = type}, may_pin);
}

ValueId GraphBuilder::operand_of_type(const TensorType& wanted) {
  std::vector<ValueId> known;
  std::ranges::copy_if(visible_, std::back_inserter(known), [&](ValueId value) { return type(value) == wanted; });
  if (!known.empty() && draw::percent(50)) return draw::one_of(known);
  if (open_trips_.size() != 1 || wanted.shape.size() >= 4 || draw::percent(40)) return source(wanted);
  TensorType all = wanted;
  all.shape.insert(all.shape.begin(), open_trips_[0]);
  const bool may_pin = draw::percent(30);
  return append({.kind = OpKind::Each, .operands = {source(all)}}, may_pin);
}

ValueId GraphBuilder::slice(ValueId from) {
  Op op{.kind = OpKind::Slice, .operands = {from}};
  for (const std::int64_t extent : type(from).shape) {
    const bool whole = draw::percent(35) && element_count(type(from).shape) <= kLarge;
    const std::int64_t step = whole ? 1 : draw::one_of<std::int64_t>({1, 1, 1, 1, 2, 3, -1, -2});
    const std::int64_t start = whole ? 0 : draw::between(0, extent - 1);
    const std::int64_t most = (step > 0 ? extent - 1 - start : start) / std::abs(step) + 1;
    op.start.push_back(start);
    op.step.push_back(step);
    op.type.shape.push_back(whole || draw::percent(50) ? most : draw::between(1, most));
  }
  return append(std::move(op));
}

ValueId GraphBuilder::reshape(ValueId from) {
  Op op{.kind = OpKind::Reshape, .operands = {from}};
  Shape& shape = op.type.shape;
  if (draw::percent(40)) shape.push_back(type(from).shape[0]);
  std::int64_t rest = element_count(type(from).shape) / element_count(shape);
  for (std::int64_t more = draw::between(0, 2 - std::ssize(shape)); more > 0; --more) {
    Shape divisors;
    for (std::int64_t divisor = 1; divisor <= std::min<std::int64_t>(rest, 16); ++divisor) {
      if (rest % divisor == 0) divisors.push_back(divisor);
    }
    shape.push_back(draw::one_of(divisors));
    rest /= shape.back();
  }
  shape.push_back(rest);
  return append(std::move(op));
}

ValueId GraphBuilder::concat(ValueId from) {
  Op op{.kind = OpKind::Concat, .operands = {from}, .axis = draw::between(0, std::ssize(type(from).shape) - 1)};
  const std::int64_t most = std::clamp<std::int64_t>(kLarge / element_count(type(from).shape), 1, 20);
  const bool repeats = draw::percent(15);
  for (std::int64_t more = draw::percent(25) ? draw::count(1, most) : draw::one_of({0, 1, 1, 1, 2}); more > 0; --more) {
    TensorType other = type(from);
    if (draw::percent(60)) other.shape[op.axis] = draw_extent(other.shape[op.axis] + 2);
    op.operands.push_back(repeats ? from : operand_of_type(other));
  }
  draw::shuffle(op.operands);
  return append(std::move(op));
}

ValueId GraphBuilder::pad(ValueId from) {
  Op op{.kind = OpKind::Pad, .type = type(from), .operands = {from}};
  for (std::int64_t& extent : op.type.shape) {
    const auto amount = [&] { return draw::percent(60) ? 0 : draw_extent(&extent == &op.type.shape.back() ? 17 : 2); };
    op.before.push_back(amount());
    extent += op.before.back() + amount();
  }
  return append(std::move(op));
}

ValueId GraphBuilder::broadcast(ValueId from) {
  Op op{.kind = OpKind::Broadcast, .type = type(from), .operands = {from}};
  Shape& shape = op.type.shape;
  if (shape.size() < 4 && draw::percent(60)) shape.insert(shape.begin(), 1);
  for (std::int64_t& extent : shape) {
    if (extent == 1 && draw::percent(70))
      extent = draw_extent(std::min<std::int64_t>(17, kLarge / element_count(shape)));
  }
  return append(std::move(op));
}

ValueId GraphBuilder::move(ValueId from) {
  switch (element_count(type(from).shape) > kLarge ? OpKind::Slice : draw::one_of(moves_)) {
    case OpKind::Transpose:
      return append({.kind = OpKind::Transpose, .operands = {from}, .perm = draw_permutation(type(from).shape.size())});
    case OpKind::Reshape: return reshape(from);
    case OpKind::Slice: return slice(from);
    case OpKind::Concat: return concat(from);
    case OpKind::Broadcast: return broadcast(from);
    case OpKind::Pad: return pad(from);
    default: return append({.kind = OpKind::Copy, .operands = {from}});
  }
}

ValueId GraphBuilder::rearrange(ValueId from) {
  const Shape shape = type(from).shape;
  if (shape.size() == 2 && shape[0] == shape[1] && draw::percent(70))
    return append({.kind = OpKind::Transpose, .operands = {from}, .perm = {1, 0}});
  Op mirror{.kind = OpKind::Slice, .type = type(from), .operands = {from}, .step = Shape(shape.size(), -1)};
  for (const std::int64_t extent : shape) mirror.start.push_back(extent - 1);
  return append(std::move(mirror));
}

ValueId GraphBuilder::cast(ValueId from, ElementType to) {
  return append({.kind = OpKind::Cast, .type = {to}, .operands = {from}});
}

ValueId GraphBuilder::as_f16(ValueId from) { return type(from).element == kF16 ? from : cast(from, kF16); }

ValueId GraphBuilder::elementwise(ValueId from, std::optional<OpKind> wanted) {
  from = as_f16(from);
  const OpKind kind = wanted              ? *wanted
                      : draw::percent(20) ? draw::one_of({OpKind::Sub, OpKind::Div})
                                          : draw::one_of({OpKind::Gelu, OpKind::Add, OpKind::Mul});
  if (kind == OpKind::Gelu) return append({.kind = kind, .operands = {from}}, draw::percent(40));
  TensorType other = type(from);
  if (draw::percent(50)) {
    other.shape.erase(other.shape.begin(), other.shape.begin() + draw::between(0, std::ssize(other.shape) - 1));
    for (std::int64_t& extent : other.shape) extent = draw::percent(25) ? 1 : extent;
  }
  // Within a loop the type has to stay; elsewhere the other operand may be the larger on some axis.
  if (open_trips_.empty() && type(from).shape.back() == 1 && draw::percent(50)) other.shape.back() = draw_extent(4);
  std::vector operands{from, operand_of_type(other)};
  draw::shuffle(operands);
  return append({.kind = kind, .operands = operands}, draw::percent(40));
}

ValueId GraphBuilder::copy(ValueId from, const Layout& layout) {
  return append({.kind = OpKind::Copy, .operands = {from}, .layout = layout}, false);
}

ValueId GraphBuilder::row_operation(ValueId from, bool to_f8, std::optional<OpKind> wanted) {
  from = as_f16(from);
  const Shape shape = type(from).shape;
  const auto row = [&] {
    return operand_of_type(
        {kF16, shape.size() > 1 && draw::percent(20) ? Shape{1, shape.back()} : Shape{shape.back()}});
  };
  Op op{.kind = draw::one_of({OpKind::Gelu, OpKind::Gelu, OpKind::Gelu, OpKind::BiasGelu, OpKind::LayerNorm,
                              OpKind::LayerNorm, OpKind::Softmax}),
        .operands = {from}};
  op.kind = wanted.value_or(op.kind);
  if (op.kind == OpKind::BiasGelu && shape.back() % 2 != 0) op.kind = OpKind::Gelu;
  if (op.kind == OpKind::Gelu && draw::percent(80)) {
    // Now and then the same number of values, but one for each row; or one for each element.
    const std::int64_t pick = shape.size() == 2 ? draw::between(0, 99) : 99;
    // Only in a square can the one be taken for the other.
    const bool by_row = pick < (shape.front() == shape.back() ? 55 : 8) && shape.size() == 2;
    std::vector operands{from, by_row ? source({kF16, {shape[0], 1}}) : (pick < 18 ? source({kF16, shape}) : row())};
    draw::shuffle(operands);
    const bool may_pin = draw::percent(15);
    op.operands = {append({.kind = draw::percent(90) ? OpKind::Add : OpKind::Mul, .operands = operands}, may_pin)};
  }
  if (has_row_parameters(op.kind)) op.operands.push_back(row());
  if (op.kind == OpKind::LayerNorm) {
    op.operands.push_back(row());
    op.epsilon = draw::one_of({kUsualEpsilon, kUsualEpsilon, 1e-5F, 0.25F});
  }
  if (to_f8 && may_write_f8(op.kind) && shape.back() % 4 == 0) op.type.element = draw_f8();
  return append(std::move(op), draw::percent(25));
}

void GraphBuilder::pin_seeds(ValueId value) {
  Op& op = graph_[value];
  if (!op.layout || (op.kind == OpKind::Matmul && !op.grid) || draw::percent(65)) return;
  op.sum_order.emplace();
  if (op.grid) op.sum_order->k_block = split_by_grid(*op.grid, type(op.operands[0]), type(op.operands[1])).k_block;
  for (std::int64_t part = 0; part < part_count(*op.layout); ++part) {
    op.sum_order->seeds.push_back(draw::between(0, contributor_count(graph_, op) - 1));
  }
}

ValueId GraphBuilder::sum(ValueId from) {
  from = as_f16(from);
  const Shape shape = type(from).shape;
  std::int64_t axis = draw::between(0, std::ssize(shape) - 1);
  if (shape[axis] > 9 && draw::percent(85)) axis = std::ranges::min_element(shape) - shape.begin();
  const std::int64_t stage = draw::percent(50) ? 0 : draw::between(ceil_div(shape[axis], 6), shape[axis]);
  const ValueId result = append({.kind = OpKind::Sum, .operands = {from}, .axis = axis, .stage = stage});
  pin_seeds(result);
  return result;
}

ValueId GraphBuilder::matmul(ValueId from, std::optional<std::int64_t> columns) {
  const bool in_f8 = type(from).element.format == Format::F8;
  if (!in_f8) from = as_f16(from);
  if (type(from).shape.size() < 2)
    from = append({.kind = OpKind::Reshape, .type = {kF16, {1, type(from).shape[0]}}, .operands = {from}});
  const std::int64_t k = type(from).shape.back();
  const std::int64_t rows = element_count(type(from).shape) / k;
  if (!columns) columns = draw_extent(std::min(kLarge / rows, 1200 / k));
  Shape right = type(from).shape;
  if (matrix_count(right) > 6 || draw::percent(50)) right.resize(2);
  right.end()[-2] = k;
  right.back() = *columns;
  Op op{.kind = OpKind::Matmul, .operands = {from, operand_of_type({in_f8 ? draw_f8() : kF16, right})}};
  if (draw::percent(92)) {
    const std::int64_t tiles = std::min(graph_.machine.tiles, 40);
    Grid grid{.k = draw::between(1, std::min(tiles, ceil_div(k, 16) + 1))};
    grid.rows = draw::between(1, std::min<std::int64_t>(draw::percent(10) ? 9 : 3, tiles / grid.k));
    grid.columns = draw::between(1, std::min<std::int64_t>(3, tiles / grid.k / grid.rows));
    // A result that already lies as the next matmul wants it reaches that with no copy between.
    op.grid = unsplit_ ? Grid{} : grid;
  }
  if (draw::percent(40)) op.stage = draw::between(1, 3);
  const ValueId result = append(std::move(op), draw::percent(50));
  pin_seeds(result);
  return result;
}

ValueId GraphBuilder::formula_call(ValueId from) {
  const FormulaKernel kernel = draw::one_of(graph_.machine.kernels);
  if (type(from).element.format == Format::F8) from = as_f16(from);
  Op op{.kind = kernel.formula->fold ? OpKind::Fold : OpKind::Call, .operands = {from}, .kernel = kernel.name};
  while (op.operands.size() < kernel.formula->parameters) {
    TensorType other = type(from);
    for (std::int64_t& extent : other.shape) extent = draw::percent(20) ? 1 : extent;
    op.operands.push_back(operand_of_type(other));
  }
  draw::shuffle(op.operands);
  return append(std::move(op));
}

ValueId GraphBuilder::any(ValueId from) {
  if (!graph_.machine.kernels.empty() && draw::percent(35)) return formula_call(from);
  const std::int64_t pick = element_count(type(from).shape) > kLarge ? 0 : draw::between(0, 99);
  if (pick < 25) return move(from);
  if (pick < 47) return elementwise(from);
  if (pick < 55) return row_operation(from, draw::percent(20));
  if (pick < 80 && type(from).shape.back() <= 100) return matmul(from);
  if (pick < 88) return sum(from);
  return cast(from, draw::one_of({kF32, kF32, kF16, draw_f8()}));
}

ValueId GraphBuilder::same_type_step(ValueId from) {
  const TensorType own = type(from);
  const std::int64_t pick = draw::between(0, 99);
  if (pick < 8 && open_trips_.size() < 2) return loop(from);
  if (pick < 30 || own.element != kF16) return append({.kind = OpKind::Copy, .operands = {from}});
  if (pick < 55 && own.shape.size() >= 2 && own.shape.back() <= 33) return matmul(from, own.shape.back());
  return elementwise(from);
}

ValueId GraphBuilder::loop(ValueId from, bool of_layers) {
  std::vector<ValueId> starts{from};
  if (draw::percent(35)) starts.push_back(draw::percent(50) ? from : source(type(from)));
  open_trips_.push_back(draw::percent(8) ? draw::count(1, 17) : draw::between(1, of_layers ? 4 : 3));
  append({.kind = OpKind::Repeat, .trips = open_trips_.back()});
  const std::size_t outside = visible_.size();
  const auto carried =
      map_each(starts, [&](ValueId start) { return append({.kind = OpKind::Carry, .operands = {start}}); });
  std::vector<ValueId> candidates = carried;
  if (of_layers) candidates.push_back(layer(candidates.back()));
  for (std::int64_t steps = draw::between(1, 2) - (of_layers ? 1 : 0); steps > 0; --steps)
    candidates.push_back(same_type_step(candidates.back()));
  for (const ValueId value : carried) {
    append({.kind = OpKind::Next,
            .operands = {value, value == carried[0] ? candidates.back() : draw::one_of(candidates)}});
  }
  append({.kind = OpKind::End});
  open_trips_.pop_back();
  visible_.resize(outside);
  visible_.insert(visible_.end(), carried.rbegin(), carried.rend());
  return carried[0];
}

Graph GraphBuilder::finish(ValueId last) && {
  const std::vector<int> uses = count_uses(graph_);
  for (const ValueId value : std::vector(visible_)) {
    const bool unread = uses[index_of(value)] == (graph_[value].kind == OpKind::Carry ? 1 : 0);
    if (value == last || draw::percent(unread ? 80 : 10)) append({.kind = OpKind::Output, .operands = {value}});
  }
  // A source that was made inside a loop may not stay there.
  move_to_front(graph_, is_source);
  return std::move(graph_);
}

}  // namespace tileproof
