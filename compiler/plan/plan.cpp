#include "compiler/plan/plan.h"

#include <algorithm>
#include <span>
#include <utility>

#include "compiler/kernels/costs.h"
#include "compiler/plan/attention_layouts.h"
#include "compiler/plan/host_budget.h"
#include "compiler/plan/layouts.h"
#include "compiler/plan/matmul_layouts.h"
#include "compiler/plan/residence.h"
#include "compiler/plan/shardwise.h"

namespace tileproof {
namespace {

struct Plan {
  Graph graph{};
  std::vector<ValueId> replicated{};  ///< The inputs that have replicas by the planner's own choice.
};

class Planner {
 public:
  /// The inputs named in `unreplicated` are stored once.
  Planner(const Graph& source, const PlanChoices& choices, const std::set<std::string>& unreplicated)
      : source_(source),
        choices_(choices),
        unreplicated_(unreplicated),
        uses_(count_uses(source)),
        planned_{source.name, source.machine},
        renamed_(source.ops.size()),
        names_(source) {}

  Plan run() && {
    for (std::size_t index = 0; index < source_.ops.size(); ++index) renamed_[index] = plan_op(index);
    for (std::size_t index = planned_.ops.size(); index-- > 0;) {
      if (has_value(planned_.ops[index].kind)) settle(value_id(index));
    }
    const std::vector<int> uses = count_uses(planned_);
    std::erase_if(loose_, [&](const LooseParameter& loose) {
      return uses[index_of(loose.value)] != 1 || uses[index_of(whole_tensor(planned_, loose.value))] != 1;
    });
    even_out_parameters(planned_, loose_);
    return {std::move(planned_), std::move(replicated_)};
  }

 private:
  ValueId append(Op op) {
    planned_.ops.push_back(std::move(op));
    return value_id(planned_.ops.size() - 1);
  }

  std::string fresh_name(const std::string& base) { return names_.like(base + "_moved"); }

  Layout usual_layout(const TensorType& type) const {
    return default_layout(type, source_.machine, logical_bytes(type));
  }

  /// Rows are cut only if tiles are left over, and then as evenly as an FP8 producer allows.
  Layout long_rows(const TensorType& type) const {
    Layout layout = usual_layout(type);
    layout.parts.back() = deal(type.shape.back(), std::ssize(layout.parts.back()), kF8ColumnGranule);
    return layout;
  }

  /// The layout nearest to `wanted` for the entries of a tensor that `each` steps through.
  Layout steppable(const Layout& wanted, ElementType element) const {
    if (entry_layout(stacked(wanted, 1), element, source_.machine)) return wanted;
    return with_size_granule(as_linear(wanted), 8 / element_bytes(element));
  }

  /// Gives a layout to an input, a parameter or an entry of one, if it is still open.
  void settle(ValueId id, const Layout& wanted) {
    Op& op = planned_[id];
    if (op.layout) return;
    Op& origin = planned_[whole_tensor(planned_, id)];
    const bool is_once = origin.kind == OpKind::Param || unreplicated_.contains(origin.name);
    op.layout = is_once ? stored_once(wanted, op.type.element) : wanted;
    if (origin.kind == OpKind::Input && op.layout->replicas > 1 && !follows_pin_)
      replicated_.push_back(whole_tensor(planned_, id));
    if (op.kind != OpKind::Each) return;
    op.layout = steppable(*op.layout, op.type.element);
    origin.layout = stacked(*op.layout, origin.type.shape[0]);
  }

  void settle(ValueId id) {
    if (!planned_[id].layout) settle(id, usual_layout(planned_[id].type));
  }

  /// The parameter that an open value is, or is an entry of.
  const Op* open_parameter(ValueId id) const {
    const Op& origin = planned_[whole_tensor(planned_, id)];
    return !planned_[id].layout && origin.kind == OpKind::Param ? &origin : nullptr;
  }

  /// For an operand that the lowering broadcasts. A parameter is cut so that no tile keeps much of it for all trips.
  void settle_anywhere(ValueId id) {
    constexpr Bytes kLargerShares = 4;
    const Op* parameter = open_parameter(id);
    if (parameter == nullptr) return settle(id);
    const TensorType& type = planned_[id].type;
    settle(id, default_layout(type, source_.machine,
                              std::max(logical_bytes(type), logical_bytes(parameter->type) / kLargerShares)));
    loose_.push_back({id});
  }

  ValueId copy_of(ValueId id, const Layout& layout, std::string name) {
    return append(
        {.kind = OpKind::Copy, .name = std::move(name), .type = planned_[id].type, .operands = {id}, .layout = layout});
  }

  /// The value in this layout.
  ValueId demand(ValueId id, const Layout& layout) {
    if (layout.replicas > 1 && open_parameter(id) != nullptr) loose_.push_back({id, layout});
    settle(id, layout);
    return planned_[id].layout == layout ? id : copy_of(id, layout, fresh_name(planned_[id].name));
  }

  /// Appends an operation that works in `layout`. If the user pinned another, a copy follows and takes the name.
  ValueId append_in(Op op, const Layout& layout) {
    const std::optional<Layout> pinned = std::exchange(op.layout, layout);
    if (!pinned || pinned == layout) return append(std::move(op));
    std::string name = std::exchange(op.name, fresh_name(op.name));
    return copy_of(append(std::move(op)), *pinned, std::move(name));
  }

  ValueId plan_op(std::size_t index) {
    Op op = source_.ops[index];
    follows_pin_ =
        op.kind == OpKind::Matmul || op.kind == OpKind::Attention ? op.grid.has_value() : op.layout.has_value();
    for (ValueId& operand : op.operands) operand = renamed_[index_of(operand)];
    const auto sited = choices_.work_places.find(value_id(index));
    const auto work_place = sited == choices_.work_places.end() ? std::nullopt : std::optional(sited->second);
    if (is_shardwise(op.kind)) return plan_shardwise(std::move(op), work_place);
    if (op.kind == OpKind::Matmul) return plan_matmul(std::move(op), choices_.matmuls.at(value_id(index)));
    if (op.kind == OpKind::Attention) return plan_attention(std::move(op), source_.ops[index]);
    if (op.kind == OpKind::Fold) return plan_fold(std::move(op));
    if (op.kind == OpKind::Each) return plan_each(std::move(op), index);
    if (op.kind == OpKind::Repeat) prepare_entries(index);
    if (op.kind == OpKind::Transpose && !op.layout) cut_into_blocks(op);
    for (const ValueId operand : op.operands) settle(operand);
    if (op.kind == OpKind::Sum) return plan_sum(std::move(op));
    if (op.kind == OpKind::Carry && !op.layout && work_place != WorkPlace::AtItsReader)
      op.layout = planned_[op.operands[0]].layout;
    if (op.kind == OpKind::Reshape && !op.layout) op.layout = as_column(planned_[op.operands[0]], op.type.shape);
    if (is_move(op.kind) && !op.layout) op.layout = usual_layout(op.type);
    return append(std::move(op));
  }

  void cut_into_blocks(Op& transpose) {
    const Op& operand = planned_[transpose.operands[0]];
    transpose.layout = transposed_blocks(transpose, operand.layout.value_or(usual_layout(operand.type)),
                                         usual_layout(transpose.type), source_.machine);
    if (transpose.layout) settle(transpose.operands[0], untransposed(transpose, *transpose.layout));
  }

  /// Work stays where the first full-sized operand already lies. A broadcast needs linear rows to repeat along.
  ValueId plan_shardwise(Op op, std::optional<WorkPlace> work_place) {
    std::vector<std::size_t> full;
    std::optional<Layout> wanted = op.layout;
    for (std::size_t position = 0; position < op.operands.size(); ++position) {
      if (!is_full_operand(planned_, op, position)) continue;
      full.push_back(position);
      const std::optional<Layout>& has = planned_[op.operands[position]].layout;
      if (has && (!wanted || work_place == WorkPlace::AtSecond)) wanted = has;
    }
    if (!wanted) wanted = usual_layout(op.type);
    if (work_place == WorkPlace::InLongRows) wanted = long_rows(op.type);
    if (!op.layout && full.size() < op.operands.size() && work_place != WorkPlace::InPanels)
      wanted = as_linear(*wanted);
    const Layout layout = working_layout(planned_, op, *wanted);
    for (const std::size_t position : full) {
      ValueId& operand = op.operands[position];
      const std::optional<Layout>& has = planned_[operand].layout;
      if (!has || !can_read(op, *has, layout)) operand = demand(operand, operand_layout(planned_, op, layout));
    }
    for (const ValueId operand : op.operands) settle_anywhere(operand);
    return append_in(std::move(op), layout);
  }

  ValueId plan_fold(Op op) {
    const Op& operand = planned_[op.operands[0]];
    const Layout rows = operand.layout && folded_layout(*operand.layout)
                            ? *operand.layout
                            : whole_rows_layout(operand.type, source_.machine);
    op.operands[0] = demand(op.operands[0], rows);
    return append_in(std::move(op), folded_layout(rows).value());
  }

  ValueId plan_matmul(Op op, const MatmulChoice& choice) {
    if (!op.grid) op.grid = choice.grid;
    const MatmulLayouts layouts(planned_, op);
    const bool in_rounds = layouts.rounds() > 1;
    op.operands = {demand(op.operands[0], in_rounds ? layouts.staged_left() : layouts.left()),
                   demand(op.operands[1], layouts.right())};
    op.stage = choice.stage;
    if (!op.layout) op.layout = layouts.result(choice.row_slices, choice.column_slices);
    if (!op.sum_order) op.sum_order = SumOrder{layouts.k_block(), layouts.seeds(*op.layout)};
    for (ValueId& operand : std::span(op.operands).subspan(in_rounds ? 1 : 0)) {
      if (has_k_tail(planned_, op) && !has_zero_padding(planned_, operand)) {
        operand = copy_of(operand, Layout(*planned_[operand].layout), fresh_name(planned_[operand].name));
      }
    }
    return append(std::move(op));
  }

  /// The lowering takes its operands in any layout, so one that the user pinned stays where it is.
  ValueId plan_attention(Op op, const Op& written) {
    if (!op.grid) op.grid = choose_attention_grid(planned_, op, working_bytes(source_) * 3 / 4);
    const AttentionLayouts layouts(planned_, op);
    const std::array wanted{layouts.queries(), layouts.staged_keys(), layouts.staged_values()};
    for (std::size_t position = 0; position < wanted.size(); ++position) {
      if (!source_[written.operands[position]].layout)
        op.operands[position] = demand(op.operands[position], wanted[position]);
    }
    return append_in(std::move(op), layouts.result());
  }

  ValueId plan_sum(Op op) {
    const Op& operand = planned_[op.operands[0]];
    const Machine& machine = source_.machine;
    if (!op.layout) op.layout = default_layout(op.type, machine, logical_bytes(operand.type));
    const std::vector<Box> boxes = part_boxes(*op.layout);
    if (op.stage == 0) {
      const Bytes slot = round_up(physical_bytes(part_storage(*op.layout, kF16, boxes[0].extents)), 16);
      const std::int64_t room = (machine.sram_end - machine.sram_begin) / 4 / slot;
      op.stage = std::max<std::int64_t>(1, std::min(room, operand.type.shape[op.axis] - 1));
    }
    if (!op.sum_order) {
      op.sum_order.emplace();
      for (std::size_t part = 0; part < boxes.size(); ++part) {
        const Tile tile = op.layout->tiles[part * op.layout->replicas];
        op.sum_order->seeds.push_back(local_contributor(*operand.layout, op.axis, boxes[part].origin, tile));
      }
    }
    return append(std::move(op));
  }

  /// The first index along `axis` at which `tile` holds the element that adds into `origin`, or else 0.
  static std::int64_t local_contributor(const Layout& layout, std::int64_t axis, Shape origin, Tile tile) {
    origin.resize(layout.parts.size() - 1);
    origin.insert(origin.begin() + axis, 0);
    for (const std::int64_t run : layout.parts[axis]) {
      if (layout.tiles[part_holding(layout, origin) * layout.replicas] == tile) return origin[axis];
      origin[axis] += run;
    }
    return 0;
  }

  /// Before a loop, brings each tensor that it steps through into a layout that a view can step through. One that
  /// nothing else reads stays open, for the loop's body to choose.
  void prepare_entries(std::size_t repeat) {
    int depth = 0;
    for (std::size_t index = repeat + 1; depth >= 0; ++index) {
      const Op& op = source_.ops[index];
      depth += op.kind == OpKind::Repeat ? 1 : (op.kind == OpKind::End ? -1 : 0);
      if (op.kind != OpKind::Each) continue;
      ValueId all = renamed_[index_of(op.operands[0])];
      const std::optional<Layout>& layout = planned_[all].layout;
      if (layout ? !entry_layout(*layout, op.type.element, source_.machine) : uses_[index_of(op.operands[0])] > 1) {
        const Layout entry = steppable(op.layout.value_or(usual_layout(op.type)), op.type.element);
        all = demand(all, stacked(entry, planned_[all].type.shape[0]));
      }
      entries_[index] = all;
    }
  }

  ValueId plan_each(Op op, std::size_t index) {
    op.operands = {entries_.at(index)};
    Op& all = planned_[op.operands[0]];
    if (!all.layout && !op.layout) return append(std::move(op));
    if (!all.layout) all.layout = stacked(steppable(*op.layout, op.type.element), all.type.shape[0]);
    const Layout entry = *entry_layout(*all.layout, op.type.element, source_.machine);
    return append_in(std::move(op), entry);
  }

  const Graph& source_;
  const PlanChoices& choices_;
  const std::set<std::string>& unreplicated_;
  std::vector<int> uses_;
  Graph planned_;
  std::vector<ValueId> renamed_;
  std::map<std::size_t, ValueId> entries_;
  FreshNames names_;
  std::vector<LooseParameter> loose_;
  std::vector<ValueId> replicated_;
  bool follows_pin_ = false;  ///< Whether the graph itself says where the present operation works.
};

bool suits_its_operands(const Graph& graph, const Op& op) {
  const auto layout_of = [&](std::size_t position) -> const Layout& { return *graph[op.operands[position]].layout; };
  if (op.kind == OpKind::Matmul) {
    const MatmulLayouts layouts(graph, op);
    const auto is_ready = [&](std::size_t position, const Layout& wanted) {
      return layout_of(position) == wanted &&
             (!has_k_tail(graph, op) || has_zero_padding(graph, op.operands[position]));
    };
    return (layouts.rounds() > 1 || is_ready(0, layouts.left())) && is_ready(1, layouts.right());
  }
  if (op.kind == OpKind::Attention) return op.grid && op.layout == AttentionLayouts(graph, op).result();
  if (op.kind == OpKind::Each) return entry_layout(layout_of(0), op.type.element, graph.machine) == op.layout;
  if (op.kind == OpKind::Fold) return folded_layout(layout_of(0)) == op.layout;
  if (!is_shardwise(op.kind)) return true;
  for (std::size_t position = 0; position < op.operands.size(); ++position) {
    if (is_full_operand(graph, op, position) && !can_read(op, layout_of(position), *op.layout)) return false;
  }
  return !result_refusal(graph, op, *op.layout);
}

}  // namespace

Graph apply_plan(const Graph& graph, const PlanChoices& choices) {
  std::set<std::string> unreplicated;
  for (;;) {
    Plan plan = Planner(graph, choices, unreplicated).run();
    Bytes over = host_bytes(plan.graph) - choices.host_bytes;
    if (over <= 0 || plan.replicated.empty()) return std::move(plan.graph);
    const auto written = [&](ValueId id) { return host_bytes(*plan.graph[id].layout, plan.graph[id].type.element); };
    std::ranges::stable_sort(plan.replicated, std::ranges::greater{}, written);
    for (const ValueId input : plan.replicated) {
      unreplicated.insert(plan.graph[input].name);
      over -= written(input) - logical_bytes(plan.graph[input].type);
      if (over <= 0) break;
    }
  }
}

std::vector<WorkPlace> other_work_places(const Graph& graph, const Op& op, bool feeds_gelu) {
  if (op.layout) return {};
  if (op.kind == OpKind::Carry) return {WorkPlace::AtItsReader};
  if (op.kind == OpKind::BiasGelu) return {WorkPlace::InLongRows};
  if (!is_binary(op.kind)) return {};
  if (is_full_operand(graph, op, 0) && is_full_operand(graph, op, 1)) return {WorkPlace::AtSecond};
  if (op.kind == OpKind::Add && feeds_gelu) return {WorkPlace::InPanels, WorkPlace::InLongRows};
  return {WorkPlace::InPanels};
}

bool runs_in_rounds(const Graph& graph, const Op& matmul) { return MatmulLayouts(graph, matmul).rounds() > 1; }

bool has_zero_padding(const Graph& graph, ValueId value) {
  const Op& op = graph[value];
  if (op.kind == OpKind::Each) return has_zero_padding(graph, op.operands[0]);
  if (is_source(op.kind) || is_move(op.kind) || op.kind == OpKind::Carry) return true;
  if (is_shardwise(op.kind) && writes_own_padding(op, *op.layout)) return true;
  for (std::size_t axis = 0; axis < op.type.shape.size(); ++axis) {
    const auto is_padded = [&](std::int64_t run) { return run % op.layout->align[axis] != 0; };
    if (std::ranges::any_of(op.layout->parts[axis], is_padded)) return false;
  }
  return true;
}

bool has_k_tail(const Graph& graph, const Op& matmul) {
  return graph[matmul.operands[0]].type.shape.back() % matmul.sum_order->k_block != 0;
}

std::optional<std::string> find_plan_gap(const Graph& graph) {
  for (const Op& op : graph.ops) {
    if (!has_value(op.kind)) continue;
    if (!op.layout) return "'" + op.name + "' has no layout, such as tiles=[0]";
    if ((op.kind == OpKind::Matmul || op.kind == OpKind::Sum) && (!op.sum_order || op.stage == 0)) {
      const std::string order = op.kind == OpKind::Matmul ? "kblock= and seeds=" : "seeds=";
      return "'" + op.name + "' has no " + (op.sum_order ? "stage=" : order) + " for its sum";
    }
    if (!suits_its_operands(graph, op))
      return "the kernel of '" + op.name + "' does not take the layouts of its operands and result";
  }
  return std::nullopt;
}

}  // namespace tileproof
