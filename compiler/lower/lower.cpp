#include "compiler/lower/lower.h"

#include <algorithm>
#include <array>

#include "compiler/kernels/elementwise.h"
#include "compiler/lower/moves.h"
#include "compiler/lower/sums.h"
#include "compiler/plan/plan.h"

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
    switch (op.kind) {
      case OpKind::Input: return program().inputs.push_back(port(Role::Input, op, result));
      case OpKind::Param: return program().inputs.push_back(port(Role::Param, op, result));
      case OpKind::Output:
        return program().outputs.push_back(port(Role::Output, graph_[op.operands[0]], operand(op, 0)));
      case OpKind::Matmul:
        if (has_k_tail(graph_, op)) std::ranges::for_each(op.operands, [&](ValueId id) { ask_host_for_zeros(id); });
        return lower_matmul(emitter_, graph_, op, operand(op, 0), operand(op, 1), result);
      case OpKind::Sum: return lower_sum(emitter_, graph_, op, operand(op, 0), result);
      case OpKind::Gelu: return elementwise(Kernel::Gelu, {&operand(op, 0)}, result);
      case OpKind::Add: return binary(Kernel::Add, op, result);
      case OpKind::Mul: return binary(Kernel::Mul, op, result);
      case OpKind::Cast:
        if (graph_[op.operands[0]].type == op.type) return lower_copy(emitter_, operand(op, 0), result);
        return elementwise(Kernel::Cast, {&operand(op, 0)}, result);
      case OpKind::Repeat: return begin_loop(op);
      case OpKind::Carry: return;
      case OpKind::Each: return view_entries(operand(op, 0), result);
      case OpKind::Next: return nexts_.push_back(&op);
      case OpKind::End: return end_loop();
      default: {
        std::vector<const Sharded*> operands;
        operands.reserve(op.operands.size());
        for (const ValueId id : op.operands) operands.push_back(&values_[index_of(id)]);
        return lower_move(emitter_, op, operands, result);
      }
    }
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
    const Op& value = graph_[graph_[id].kind == OpKind::Each ? graph_[id].operands[0] : id];
    if (value.kind == OpKind::Input) std::ranges::find(program().inputs, value.name, &Port::name)->zero_padding = true;
  }

  void elementwise(Kernel kernel, const std::vector<const Sharded*>& operands, const Sharded& result) {
    for (std::size_t shard = 0; shard < result.buffers.size(); ++shard) {
      Call call{kernel, result.buffers[shard]};
      for (const Sharded* operand : operands) call.operands.push_back(operand->buffers[shard]);
      emitter_.step(std::move(call));
    }
  }

  void binary(Kernel kernel, const Op& op, const Sharded& result) {
    const auto is_full = [&](std::size_t position) { return graph_[op.operands[position]].type == op.type; };
    // Both kernels commute, and only their second operand may repeat.
    const std::size_t first = is_full(0) || !is_full(1) ? 0 : 1;
    const auto spread = [&](std::size_t position, bool may_repeat) {
      return is_full(position) ? operand(op, position) : broadcast(op, position, result, may_repeat);
    };
    const Sharded a = spread(first, false);
    const Sharded b = spread(1 - first, true);
    elementwise(kernel, {&a, &b}, result);
  }

  /// Brings a smaller operand to each shard of the result: just its own elements if the kernel can repeat them, else
  /// in full.
  Sharded broadcast(const Op& op, std::size_t position, const Sharded& result, bool may_repeat) {
    const Op& small = graph_[op.operands[position]];
    const std::size_t skipped = op.type.shape.size() - small.type.shape.size();
    Sharded spread{.layout = {.replicas = result.layout.replicas}};
    emitter_.await(operand(op, position));
    for (std::size_t part = 0; part < result.boxes.size(); ++part) {
      Storage storage = program()[result.replicas(part)[0]].storage;
      Storage own = storage;
      Piece piece = same_box(operand(op, position), result.boxes[part]);
      Mapping& mapping = piece.mapping;
      mapping.from_origin.assign(small.type.shape.size(), 0);
      for (std::size_t axis = 0; axis < op.type.shape.size(); ++axis) {
        if (axis < skipped || small.type.shape[axis - skipped] != op.type.shape[axis]) {
          mapping.from_axis[axis] = mapping.from_step[axis] = 0;
          own.logical[axis] = own.physical[axis] = 1;
        } else {
          mapping.from_axis[axis] = static_cast<std::int64_t>(axis - skipped);
          mapping.from_origin[axis - skipped] = result.boxes[part].origin[axis];
        }
      }
      if (may_repeat && is_repeated_suffix(own, storage)) storage = own;
      mapping.extents = storage.logical;
      for (const BufferId replica : result.replicas(part)) {
        spread.buffers.push_back(emitter_.buffer(small.name + "_spread", program()[replica].tile, storage));
      }
      gather(emitter_, spread.replicas(part), storage, std::array{piece});
    }
    return spread;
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
  return Lowering(graph).run();
}

}  // namespace tileproof
