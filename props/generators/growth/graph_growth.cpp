#include "props/generators/growth/graph_growth.h"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "props/generators/draw.h"
#include "props/generators/edits/edits.h"
#include "props/generators/graph_builder.h"
#include "props/generators/tensor_types.h"

namespace tileproof {
namespace {

struct GraphEditor {
  Graph& graph;
  std::size_t& site;

  Op& op() const { return graph.ops[site]; }

  /// The site's value, one that it reads, or one that reads it.
  ValueId near_value() const {
    std::vector<ValueId> values = op().operands;
    if (has_value(op().kind)) values.insert(values.end(), 2, value_id(site));
    for (std::size_t index = site; index < graph.ops.size(); ++index) {
      const Op& user = graph.ops[index];
      if (has_value(user.kind) && std::ranges::count(user.operands, value_id(site)) > 0)
        values.push_back(value_id(index));
    }
    if (values.empty()) throw InputError("no value is near");
    return draw::one_of(values);
  }

  void observe(ValueId value) const {
    const auto is_its_output = [&](const Op& each) { return each.kind == OpKind::Output && each.operands[0] == value; };
    const bool is_visible = !enclosing_loops(graph)[index_of(value)] || graph[value].kind == OpKind::Carry;
    if (is_visible && std::ranges::none_of(graph.ops, is_its_output))
      graph.ops.push_back({.kind = OpKind::Output, .operands = {value}});
  }

  /// Builds more operations just behind `anchor`. With `in_series`, what read that then reads their result.
  void splice(ValueId anchor, bool in_series, const std::function<ValueId(GraphBuilder&)>& build) const {
    const auto loops = enclosing_loops(graph);
    std::size_t position = index_of(anchor) + 1;
    while (position < graph.ops.size() &&
           (graph.ops[position].kind == OpKind::Carry || is_source(graph.ops[position].kind)))
      ++position;
    in_series =
        in_series || (position < graph.ops.size() && loops[position] && graph.ops[position].kind != OpKind::Repeat);
    GraphBuilder builder(graph, position);
    const ValueId made = build(builder);
    Graph longer = std::move(builder).so_far();
    const std::size_t added = longer.ops.size() - position;
    const int chance = in_series ? draw::one_of({100, 100, 60}) : 0;
    for (Op op : std::span(graph.ops).subspan(position)) {
      for (ValueId& operand : op.operands) {
        if (index_of(operand) >= position) operand = value_id(index_of(operand) + added);
        const bool is_carried = op.kind == OpKind::Next && &operand == op.operands.data();
        if (operand == anchor && !is_carried && draw::percent(chance)) operand = made;
      }
      longer.ops.push_back(std::move(op));
    }
    graph = std::move(longer);
    if (!in_series || count_uses(graph)[index_of(made)] == 0) observe(made);
    site = index_of(made);
  }
};

std::int64_t changed(std::int64_t value, std::int64_t least, std::int64_t most) {
  const std::int64_t pick = draw::between(0, 99);
  return std::clamp(pick < 50 ? value + draw::one_of({-1, 1})
                              : (pick < 75 ? draw::one_of({least, most}) : draw::between(least, most)),
                    least, most);
}

/// Of a slice, a pad, a broadcast or a reshape: what states its result.
void change_region(Op& op, const Shape& from) {
  Shape& shape = op.type.shape;
  const std::int64_t axis = draw::between(0, std::ssize(shape) - 1);
  if (op.kind == OpKind::Slice) {
    if (draw::percent(35)) op.step[axis] = draw::one_of<std::int64_t>({1, 1, -1, -1, 2, 3, -2});
    if (draw::percent(50)) op.start[axis] = changed(op.start[axis], 0, from[axis] - 1);
    const std::int64_t most = longest_slice(op, from, axis);
    shape[axis] = draw::percent(50) ? std::min(shape[axis], most) : changed(shape[axis], 1, most);
  } else if (op.kind == OpKind::Pad) {
    const std::int64_t after = draw::percent(50) ? shape[axis] - from[axis] - op.before[axis] : draw::count(0, 40);
    if (draw::percent(60)) op.before[axis] = draw::count(0, 40);
    shape[axis] = op.before[axis] + from[axis] + after;
  } else if (draw::percent(50)) {
    shape.insert(shape.begin() + (op.kind == OpKind::Reshape ? axis : 0),
                 op.kind == OpKind::Reshape ? 1 : draw::count(1, 9));
  } else {
    draw::shuffle(shape);
  }
}

void change_attribute(const GraphEditor& editor) {
  Op& op = editor.op();
  if (op.operands.empty()) {
    if (op.kind == OpKind::Repeat) return replace_extent(editor.graph, op.trips, draw::count(1, 280));
    if (draw::percent(50)) op.type.element = draw_element();
    op.kind = op.kind == OpKind::Input ? OpKind::Param : OpKind::Input;
    return;
  }
  const Shape from = editor.graph[op.operands[0]].type.shape;
  std::vector<std::string_view> keys(description_of(op.kind).keys.begin(), description_of(op.kind).keys.end());
  std::erase(keys, "");
  if (keys.empty()) return draw::shuffle(op.operands);
  const std::string_view key = draw::one_of(keys);
  op.sum_order.reset();
  if (key == "axis") op.axis = draw::between(0, std::ssize(from) - 1);
  if (key == "perm" && draw::percent(40)) draw::shuffle(op.perm);
  if (key == "perm" && op.perm.size() > 1) {
    const std::int64_t axis = draw::percent(40) ? std::ssize(op.perm) - 1 : draw::between(1, std::ssize(op.perm) - 1);
    std::swap(op.perm[axis], op.perm[draw::percent(70) ? axis - 1 : draw::between(0, axis)]);
  }
  if (key == "epsilon") op.epsilon = draw::one_of({kUsualEpsilon, 1e-5F, 0.25F, 3.0F});
  if (key == "heads") op.heads = std::gcd(from.back(), draw::count(1, 70));
  if (key == "stage") op.stage = draw::count(0, 40);
  if (key == "to" || key == "scale") op.type.element = draw_element();
  if (key == "grid" || key == "kblock") {
    op.grid = Grid{draw::count(1, 9), op.kind == OpKind::Matmul ? draw::count(1, 5) : 1, draw::count(1, 17)};
    Tile& tiles = editor.graph.machine.tiles;
    tiles = std::max(tiles, static_cast<Tile>(op.grid->rows * op.grid->columns * op.grid->k));
  }
  if (is_move(op.kind) && key != "axis" && key != "perm") change_region(op, from);
}

void change_kind(const GraphEditor& editor) {
  Op& op = editor.op();
  std::vector<OpKind> alike;
  for (const OpDescription& other : kOperations) {
    const bool computes = other.kernel && description_of(op.kind).kernel;
    if (computes && other.operands == std::ssize(op.operands) && other.kind != op.kind) alike.push_back(other.kind);
  }
  if (alike.empty()) return change_attribute(editor);
  op = {.kind = draw::one_of(alike), .name = op.name, .type = op.type, .operands = op.operands};
}

void change_operand(const GraphEditor& editor) {
  Op& op = editor.op();
  if (op.operands.empty() || op.kind == OpKind::Output) return;
  if (op.kind == OpKind::Concat && draw::percent(50)) {
    for (std::int64_t more = draw::count(1, 70); more > 0; --more) op.operands.push_back(draw::one_of(op.operands));
    return;
  }
  ValueId& operand = op.operands[draw::between(op.kind == OpKind::Next ? 1 : 0, std::ssize(op.operands) - 1)];
  const bool any_type = draw::percent(25);
  std::vector<ValueId> others;
  for (std::size_t index = 0; index < editor.site; ++index) {
    const Op& other = editor.graph.ops[index];
    if (has_value(other.kind) && value_id(index) != operand && (any_type || other.type == editor.graph[operand].type))
      others.push_back(value_id(index));
  }
  if (others.empty() || draw::percent(30)) return draw::shuffle(op.operands);
  operand = draw::one_of(others);
}

/// More values that the site's loop carries. Each is given what another is, or the one before it.
void add_carries(const GraphEditor& editor) {
  Graph& graph = editor.graph;
  const auto loops = enclosing_loops(graph);
  const std::optional<std::size_t> loop = editor.op().kind == OpKind::Repeat ? editor.site : loops[editor.site];
  std::vector<std::size_t> nexts;
  for (std::size_t index = 0; index < graph.ops.size(); ++index) {
    if (graph.ops[index].kind == OpKind::Next && loops[index] == loop) nexts.push_back(index);
  }
  if (nexts.empty()) throw InputError("the site is in no loop");

  FreshNames names(graph);
  const bool is_chain = draw::percent(60);
  std::size_t next = draw::one_of(nexts);
  const std::int64_t count = draw::count(1, 12);
  for (std::int64_t more = count; more > 0; --more, next += 2) {
    Op given = graph.ops[next];
    Op carry = graph[given.operands[0]];
    carry.name = names.like("c");
    editor.site = index_of(given.operands[0]) + 1;
    insert_op(graph, next + 1, std::move(given));
    insert_op(graph, editor.site, std::move(carry));
    graph.ops[next + 2].operands[0] = value_id(editor.site);
    if (is_chain) graph.ops[next + 2].operands[1] = value_id(editor.site - 1);
  }
  if (is_chain && draw::percent(70)) replace_extent(graph, graph.ops[*loop].trips, graph.ops[*loop].trips + count);
  editor.observe(value_id(editor.site));
}

/// The same again: beside it, or on its result.
void twin(const GraphEditor& editor) {
  if (!does_work(editor.op().kind)) return add_carries(editor);
  const ValueId original = value_id(editor.site);
  Op copy = editor.op();
  const bool on_result = draw::percent(35);
  if (on_result) copy.operands[draw::between(0, std::ssize(copy.operands) - 1)] = original;
  editor.splice(original, on_result, [&](GraphBuilder& builder) {
    for (ValueId& operand : copy.operands) {
      if (operand != original && draw::percent(copy.operands.size() > 1 ? 30 : 15))
        operand = builder.source(TensorType(builder.type(operand)));
    }
    copy.layout.reset();
    copy.sum_order.reset();
    ValueId made = builder.append(copy, false);
    ValueId last = original;
    for (std::int64_t more = on_result && draw::percent(30) ? draw::count(1, 70) : 0; more > 0; --more) {
      std::ranges::replace(copy.operands, std::exchange(last, made), made);
      made = builder.append(copy, false);
    }
    const bool can_join = !on_result && builder.type(made).element == kF16 && draw::percent(30);
    return can_join ? builder.append({.kind = draw::one_of({OpKind::Add, OpKind::Sub, OpKind::Concat}),
                                      .operands = {original, made}})
                    : made;
  });
  if (draw::percent(70)) (draw::percent(70) ? change_attribute : change_kind)(editor);
}

void add_operation(const GraphEditor& editor) {
  const ValueId from = editor.near_value();
  // Rewrites are mostly about an operation that meets its like.
  const OpKind kind = draw::percent(30) ? editor.graph[editor.near_value()].kind
                                        : draw::one_of(std::vector(kOperations.begin(), kOperations.end())).kind;
  editor.splice(from, draw::percent(50), [&](GraphBuilder& builder) { return builder.of_kind(kind, from); });
}

void add_detour(const GraphEditor& editor) {
  const ValueId from = editor.near_value();
  editor.splice(from, draw::percent(70), [&](GraphBuilder& builder) { return draw_detour(builder, from); });
}

void draw_again(const GraphEditor& editor) {
  const OpKind kind = editor.op().kind;
  if (!does_work(kind)) return add_operation(editor);
  const ValueId from = editor.op().operands[0];
  editor.splice(value_id(editor.site), true, [&](GraphBuilder& builder) { return builder.of_kind(kind, from); });
}

/// The source that a value mostly comes from.
Op& source_of(const GraphEditor& editor) {
  ValueId value = editor.near_value();
  while (!editor.graph[value].operands.empty()) value = draw::one_of(editor.graph[value].operands);
  return editor.graph[value];
}

void change_extent(const GraphEditor& editor) {
  const std::int64_t from = draw::one_of(source_of(editor).type.shape);
  const std::int64_t like = draw::one_of(editor.graph[editor.near_value()].type.shape);
  replace_extent(editor.graph, from, draw::percent(35) ? like : draw::count(1, 5000));
}

void change_type(TensorType& type) {
  const std::int64_t axis = draw::between(0, std::ssize(type.shape) - 1);
  switch (draw::between(0, 9)) {
    case 6: type.shape[axis] *= draw::between(2, 3); break;
    case 7: type.shape.back() *= draw::between(2, 3); break;
    case 8: type.shape[axis] += draw::count(1, 40); break;
    case 9:
    case 0: type.element = draw_element(); break;
    case 1: type.shape[axis] = 1; break;
    case 2: type.shape[axis] = draw::one_of(type.shape); break;
    case 3: type.shape.insert(type.shape.begin(), draw::count(1, 5)); break;
    case 4: type.shape = draw_shape(draw::between(1, 5), 100); break;
    default: type.shape.erase(type.shape.begin(), type.shape.begin() + axis);
  }
}

void change_source(const GraphEditor& editor) { change_type(source_of(editor).type); }

/// Every source that is typed like one gets the same new type, or every value of one FP8 scale the same new scale.
void change_all_types(const GraphEditor& editor) {
  const ElementType element = editor.graph[editor.near_value()].type.element;
  if (element.format == Format::F8) {
    const int scale = static_cast<int>(draw::between(-32, 31));
    for (Op& op : editor.graph.ops) op.type.element.scale = op.type.element == element ? scale : op.type.element.scale;
    return;
  }
  TensorType& changed = source_of(editor).type;
  const TensorType from = changed;
  change_type(changed);
  for (Op& op : editor.graph.ops) op.type = is_source(op.kind) && op.type == from ? changed : op.type;
}

/// Every value of one rank gains axes in front, which the operations pass through.
void add_axes(const GraphEditor& editor) {
  const std::size_t rank = editor.graph[editor.near_value()].type.shape.size();
  Shape more(draw::between(1, std::max<std::int64_t>(1, static_cast<std::int64_t>(kMaxRank - rank))));
  std::ranges::generate(more, [] { return draw::one_of({1, 2, 2, 2, 3}); });
  const auto widen = [&](Shape& list, const Shape& front) {
    if (!list.empty()) list.insert(list.begin(), front.begin(), front.end());
  };
  for (Op& op : editor.graph.ops) {
    if (!has_value(op.kind) || op.type.shape.size() != rank) continue;
    for (std::int64_t& axis : op.perm) axis += std::ssize(more);
    if (op.kind == OpKind::Concat || op.kind == OpKind::Sum) op.axis += std::ssize(more);
    widen(op.type.shape, more);
    widen(op.perm, numbers_from(0, std::ssize(more)));
    widen(op.start, Shape(more.size(), 0));
    widen(op.step, Shape(more.size(), 1));
    widen(op.before, Shape(more.size(), 0));
  }
}

void change_outputs(const GraphEditor& editor) {
  const ValueId value = editor.near_value();
  const auto is_its_output = [&](const Op& op) { return op.kind == OpKind::Output && op.operands[0] == value; };
  if (std::erase_if(editor.graph.ops, is_its_output) == 0) editor.observe(value);
}

void change_layout(const GraphEditor& editor) {
  Op& op = editor.graph[editor.near_value()];
  if (draw::percent(15))
    editor.graph.machine.tiles = std::max(editor.graph.machine.tiles, static_cast<Tile>(draw::count(2, 130)));
  op.layout = draw::percent(25) ? std::nullopt : std::optional(draw_layout(op.type, editor.graph.machine));
  op.sum_order.reset();
}

void shrink_once(const GraphEditor& editor) { draw::one_of(graph_edits(editor.graph))(editor.graph); }

/// Gives each operation the type that its operands now give it. One that has none becomes an input.
void retype(Graph& graph, const Graph& old) {
  const auto was = [&](const Op& op) {
    const auto found = std::ranges::find(old.ops, op.name, &Op::name);
    return found != old.ops.end() ? found->type : op.type;
  };
  for (Op& op : graph.ops) {
    if (!has_value(op.kind)) continue;
    if (const auto cause = type_defect(op.type); cause && is_source(op.kind)) throw InputError(*cause);
    try {
      if (!op.operands.empty()) {
        const Shape before = was(graph[op.operands[0]]).shape;
        const Shape& now = graph[op.operands[0]].type.shape;
        if (before != now && before.size() == now.size() && op.type == was(op)) refit_result(op, before, now);
        if (op.kind == OpKind::Transpose && op.perm.size() + 1 == now.size())
          op.perm.insert(op.perm.begin(), std::ssize(op.perm));
      }
      op.type = infer_type(graph, op);
    } catch (const InputError&) {
      op = {.kind = OpKind::Input, .name = op.name, .type = was(op)};
    }
    if (op.layout && op.type != was(op)) op.layout.reset();
    if (!op.layout) op.sum_order.reset();
  }
}

void tidy(Graph& graph, std::size_t& site) {
  const std::string name = graph.ops[std::min(site, graph.ops.size() - 1)].name;
  std::set<ValueId> outputs;
  std::erase_if(graph.ops,
                [&](const Op& op) { return op.kind == OpKind::Output && !outputs.insert(op.operands[0]).second; });
  move_to_front(graph, is_source);
  if (draw::percent(90)) remove_dead(graph);
  if (std::ranges::count(graph.ops, OpKind::Output, &Op::kind) == 0) throw InputError("no output is left");
  if (const auto defect = find_defect(graph)) throw InputError(defect->cause);
  site = std::min<std::size_t>(std::ranges::find(graph.ops, name, &Op::name) - graph.ops.begin(), graph.ops.size() - 1);
}

}  // namespace

void grow_graph(Graph& graph, std::size_t& site, std::uint64_t style) {
  static const std::vector<std::pair<int, void (*)(const GraphEditor&)>> kEdits{
      {20, add_operation}, {12, twin},          {14, change_attribute}, {5, change_kind},     {7, change_operand},
      {8, draw_again},     {10, change_extent}, {12, change_source},    {6, change_outputs},  {5, change_layout},
      {6, shrink_once},    {7, add_detour},     {3, add_axes},          {5, change_all_types}};
  const auto weights = map_each(kEdits, [](const auto& edit) { return edit.first; });
  const auto edit = kEdits[draw_weighted(weights, style)].second;
  site -= std::min<std::size_t>(site, std::ranges::count(std::span(graph.ops).first(site), OpKind::Output, &Op::kind));
  // `remove_ops` and the erasing of outputs need those at the end.
  move_to_front(graph, [](OpKind kind) { return kind != OpKind::Output; });
  if (does_work(graph.ops[site].kind) && draw::percent(45)) site = index_of(GraphEditor{graph, site}.near_value());
  const Graph old = graph;
  edit({graph, site});
  if (graph.ops.empty()) throw InputError("nothing is left");
  retype(graph, old);
  tidy(graph, site);
}

bool is_quick(const Graph& graph) {
  constexpr std::size_t kMostOperations = 80;
  constexpr std::int64_t kMostElements = 30'000;
  std::int64_t elements = 0;
  std::int64_t trips = 1;
  for (const Op& op : graph.ops) {
    if (op.kind == OpKind::Repeat) trips *= op.trips;
    if (trips > kMostElements || element_count(op.type.shape) > kMostElements) return false;
    if (has_value(op.kind)) elements += element_count(op.type.shape) * (is_source(op.kind) ? 1 : trips);
  }
  return graph.ops.size() <= kMostOperations && elements <= kMostElements;
}

void cut_graph(Graph& graph, std::size_t site) {
  // The site and a few of those that lead to it or from it. Everything that they read becomes an input.
  std::set<std::size_t> kept{site};
  for (std::int64_t more = draw::between(1, 8); more > 0; --more) {
    std::size_t from = draw::one_of(std::vector(kept.begin(), kept.end()));
    kept.insert(index_of(GraphEditor{graph, from}.near_value()));
  }
  Graph piece{graph.name, graph.machine};
  std::map<ValueId, ValueId> renamed;
  for (const std::size_t index : kept) {
    Op op = graph.ops[index];
    if (!does_work(op.kind)) continue;
    for (ValueId& operand : op.operands) {
      const Op& read = graph[operand];
      if (!renamed.contains(operand))
        renamed[operand] = add_op(piece, {.kind = read.kind == OpKind::Param ? read.kind : OpKind::Input,
                                          .name = read.name,
                                          .type = read.type,
                                          .layout = read.layout});
      operand = renamed.at(operand);
    }
    renamed[value_id(index)] = add_op(piece, std::move(op));
  }
  const std::vector<int> uses = count_uses(piece);
  for (std::size_t index = 0; index < uses.size(); ++index) {
    if (uses[index] == 0) add_op(piece, {.kind = OpKind::Output, .operands = {value_id(index)}});
  }
  for (int tries = 0; tries < 12 && !is_quick(piece); ++tries) {
    const Graph old = piece;
    std::int64_t largest = 0;
    for (const Op& op : piece.ops)
      largest = is_source(op.kind) ? std::max(largest, std::ranges::max(op.type.shape)) : largest;
    // What is left over from whole panels stays.
    const std::int64_t smaller = largest > 64 ? largest % 16 + 16 * draw::between(1, 3) : ceil_div(largest, 2);
    for (Op& op : piece.ops) {
      if (is_source(op.kind)) std::ranges::replace(op.type.shape, largest, smaller);
      if (op.kind == OpKind::Attention) op.heads = std::gcd(op.heads, smaller);
      op.grid.reset();
    }
    retype(piece, old);
  }
  graph = std::move(piece);
  if (graph.ops.empty()) throw InputError("the piece is empty");
  tidy(graph, site);
}

}  // namespace tileproof
