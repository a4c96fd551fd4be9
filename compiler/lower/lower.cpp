#include "compiler/lower/lower.h"

#include <algorithm>

#include "compiler/ir/size_limits.h"
#include "compiler/lower/lowerings.h"
#include "compiler/plan/plan.h"
#include "compiler/plan/shardwise.h"

namespace tileproof {
namespace {

class Lowering {
 public:
  explicit Lowering(const Graph& graph) : graph_(graph), emitter_(graph), values_(graph.ops.size()) {}

  TileProgram run() && {
    for (std::size_t index = 0; index < graph_.ops.size(); ++index) lower_op(graph_.ops[index], values_[index]);
    emitter_.end_phase();
    return std::move(emitter_.program());
  }

 private:
  TileProgram& program() { return emitter_.program(); }
  Sharded& operand(const Op& op, std::size_t position) { return values_[index_of(op.operands[position])]; }

  void lower_op(const Op& op, Sharded& result) {
    if (has_value(op.kind) && op.kind != OpKind::Carry)
      result = emitter_.allocate(op.name, op.type.element, *op.layout);
    if (is_shardwise(op.kind) || op.kind == OpKind::Fold)
      return lower_shardwise(emitter_, graph_, op, operands_of(op), result);
    if (is_move(op.kind)) return lower_move(emitter_, op, operands_of(op), result);
    switch (op.kind) {
      case OpKind::Input: return program().inputs.push_back(port(Role::Input, op, result));
      case OpKind::Param: return program().inputs.push_back(port(Role::Param, op, result));
      case OpKind::Output:
        return program().outputs.push_back(port(Role::Output, graph_[op.operands[0]], operand(op, 0)));
      case OpKind::Matmul:
        if (has_k_tail(graph_, op) && !runs_in_rounds(graph_, op)) ask_host_for_zeros(op.operands[0]);
        if (has_k_tail(graph_, op)) ask_host_for_zeros(op.operands[1]);
        return lower_matmul(emitter_, graph_, op, operand(op, 0), operand(op, 1), result);
      case OpKind::Sum: return lower_sum(emitter_, graph_, op, operand(op, 0), result);
      case OpKind::Attention: return lower_attention(emitter_, graph_, op, operands_of(op), result);
      case OpKind::Repeat: return begin_loop(op);
      case OpKind::Carry: return;
      case OpKind::Each: return view_entries(operand(op, 0), result);
      case OpKind::Next: return nexts_.push_back(&op);
      case OpKind::End: return end_loop();
      default: throw InternalError(std::string(op_word(op.kind)) + " has no lowering");
    }
  }

  std::vector<const Sharded*> operands_of(const Op& op) const {
    return map_each<const Sharded*>(op.operands, [&](ValueId id) { return &values_[index_of(id)]; });
  }

  static Port port(Role role, const Op& value, const Sharded& tensor) {
    Port port{role, value.name, value.type};
    if (role == Role::Output) {
      port.zero_padding = is_move(value.kind) || value.kind == OpKind::Carry;
    } else {
      port.source = value.source;
    }
    for (std::size_t part = 0; part < tensor.boxes.size(); ++part) {
      for (const BufferId replica : tensor.replicas(part).first(role == Role::Output ? 1 : tensor.layout.replicas)) {
        port.shards.push_back({replica, tensor.boxes[part].origin});
      }
    }
    return port;
  }

  /// The host packs an input that a GEMM reads where it lies, and so writes its K tail too.
  void ask_host_for_zeros(ValueId id) {
    const Op& value = graph_[whole_tensor(graph_, id)];
    if (value.kind == OpKind::Input) std::ranges::find(program().inputs, value.name, &Port::name)->zero_padding = true;
  }

  /// The loop's carried values get their first contents before it starts, wherever in its body they are declared.
  void begin_loop(const Op& repeat) {
    int depth = 0;
    for (std::size_t index = &repeat - graph_.ops.data() + 1; depth >= 0; ++index) {
      const Op& op = graph_.ops[index];
      depth += op.kind == OpKind::Repeat ? 1 : (op.kind == OpKind::End ? -1 : 0);
      if (op.kind != OpKind::Carry || depth != 0) continue;
      values_[index] = emitter_.allocate(op.name, op.type.element, *op.layout);
      lower_copy(emitter_, operand(op, 0), values_[index]);
    }
    emitter_.step(Repeat{repeat.trips});
  }

  /// The updates take effect together, so a source that is itself carried is first set aside.
  void end_loop() {
    std::vector<Sharded> sources;
    for (const Op* next : nexts_) {
      const Op& source = graph_[next->operands[1]];
      sources.push_back(operand(*next, 1));
      if (source.kind != OpKind::Carry) continue;
      sources.back() = emitter_.allocate(source.name + "_aside", source.type.element, *source.layout);
      lower_copy(emitter_, operand(*next, 1), sources.back());
    }
    // Moves that still wait in this phase may read the old values.
    emitter_.end_phase();
    for (std::size_t index = 0; index < nexts_.size(); ++index)
      lower_copy(emitter_, sources[index], operand(*nexts_[index], 0));
    nexts_.clear();
    emitter_.step(End{});
  }

  void view_entries(const Sharded& all, const Sharded& entry) {
    for (std::size_t shard = 0; shard < entry.buffers.size(); ++shard) {
      Buffer& view = program()[entry.buffers[shard]];
      view.view = ViewOf{all.buffers[shard], 0, physical_bytes(view.storage)};
    }
  }

  const Graph& graph_;
  Emitter emitter_;
  std::vector<Sharded> values_;
  std::vector<const Op*> nexts_;
};

}  // namespace

TileProgram lower(const Graph& graph) {
  if (const auto gap = find_plan_gap(graph)) throw InputError("the graph is not planned: " + *gap);
  require_lowerable(graph);
  return Lowering(graph).run();
}

Pass lower_pass() {
  return {.name = "lower",
          .summary = "turn the graph into buffers and steps",
          .stage = Stage::Lower,
          .level = 0,
          .run = [](const Program& program, const PassContext&) -> Program { return lower(std::get<Graph>(program)); }};
}

}  // namespace tileproof
