// Faults that real compilers have had, as edits around our own passes.
#include <algorithm>
#include <set>

#include "compiler/analysis/footprint.h"
#include "compiler/ir/step_queries.h"
#include "compiler/kernels/strides.h"
#include "compiler/plan/attention_layouts.h"
#include "interp/orders.h"
#include "props/generators/tensor_types.h"
#include "props/mutants/mutants.h"

namespace tileproof {
namespace {

template <typename Form>
Mutant after(const std::string& pass, const std::string& name, std::string summary, void (*edit)(Form&)) {
  return {pass + '/' + name, pass, std::move(summary),
          [edit](const Pass& real, Program program, const PassContext& context) {
            program = real.run(std::move(program), context);
            edit(std::get<Form>(program));
            return program;
          }};
}

/// A pass that misreads its graph.
Mutant misreading(const std::string& pass, const std::string& name, std::string summary,
                  void (*edit)(const Graph&, Op&)) {
  return {pass + '/' + name, pass, std::move(summary),
          [edit](const Pass& real, Program program, const PassContext& context) {
            auto& graph = std::get<Graph>(program);
            for (Op& op : graph.ops) edit(graph, op);
            return real.run(std::move(program), context);
          }};
}

void forget_pinned_grid(const Graph& /*graph*/, Op& op) {
  if (!op.sum_order) op.grid.reset();
}

void swap_binary_operands(Graph& graph) {
  for (Op& op : graph.ops) {
    if (op.kind == OpKind::Sub || op.kind == OpKind::Div) std::swap(op.operands[0], op.operands[1]);
  }
}

void forget_merge_scale(TileProgram& program) {
  for (Call* call : all_steps<Call>(program)) {
    if (call->kernel == Kernel::Merge) call->scale = 1;
  }
}

void join_key_blocks(const Graph& graph, Op& op) {
  if (op.kind != OpKind::Attention) return;
  op.grid->k = 1;
  op.layout = AttentionLayouts(graph, op).result();
}

void forget_epsilon(const Graph& /*graph*/, Op& op) { op.epsilon = kUsualEpsilon; }

void drop_fills_of(TileProgram& program, const std::set<BufferId>& buffers) {
  std::erase_if(program.steps, [&](const Step& step) {
    const auto* fill = std::get_if<Fill>(&step);
    return fill != nullptr && buffers.contains(fill->span.buffer);
  });
}

template <std::size_t kOperand>
void leave_gemm_operand_uncleared(TileProgram& program) {
  std::set<BufferId> operands;
  for (const Call* call : all_steps<Call>(program)) {
    if (call->kernel == Kernel::Gemm) operands.insert(call->operands[kOperand]);
  }
  drop_fills_of(program, operands);
}

void leave_outputs_uncleared(TileProgram& program) {
  std::set<BufferId> padded;
  for (const Port& port : program.outputs) {
    for (const Shard& shard : port.shards) {
      if (const Storage& storage = program[shard.buffer].storage; storage.logical != storage.physical)
        padded.insert(shard.buffer);
    }
  }
  drop_fills_of(program, padded);
}

void accumulate_always(TileProgram& program) {
  for (Call* call : all_steps<Call>(program)) call->accumulate = call->kernel == Kernel::Gemm;
}

void lose_source_pitch(TileProgram& program) {
  for (Exchange* exchange : all_steps<Exchange>(program)) {
    for (Send& send : exchange->sends) send.from.pitch = send.from.width;
  }
}

void stop_views(TileProgram& program) {
  for (Buffer& buffer : program.buffers) {
    if (buffer.view) buffer.view->step = 0;
  }
}

void invert_permutation(const Graph& graph, Op& op) {
  if (op.kind != OpKind::Transpose) return;
  Op inverse = op;
  inverse.perm = inverse_permutation(op.perm);
  if (infer_type(graph, inverse) == op.type) op = inverse;
}

void seed_with_first(const Graph& /*graph*/, Op& op) {
  if (op.sum_order) std::ranges::fill(op.sum_order->seeds, 0);
}

void skip_round_trips(Graph& graph) {
  for (Op& op : graph.ops) {
    if (op.kind != OpKind::Cast) continue;
    ValueId inner = op.operands[0];
    while (graph[inner].kind == OpKind::Copy) inner = graph[inner].operands[0];
    if (graph[inner].kind != OpKind::Cast || graph[graph[inner].operands[0]].type != op.type) continue;
    op.kind = OpKind::Copy;
    op.operands = graph[inner].operands;
  }
}

void widen_fills(TileProgram& program) {
  for (Fill* fill : all_steps<Fill>(program)) {
    Span& span = fill->span;
    if (span.rows == 1 && end_of(span) < allocated_bytes(program[span.buffer].storage)) span.pitch = span.width += 8;
  }
}

void fill_whole_roots(TileProgram& program) {
  for (Fill* fill : all_steps<Fill>(program)) {
    if (program[fill->span.buffer].view) fill->span = whole_span(program, resolve(program, fill->span.buffer).root);
  }
}

void lose_fill_pitch(TileProgram& program) {
  for (Fill* fill : all_steps<Fill>(program)) fill->span.pitch = fill->span.width;
}

void read_across_short_rows(TileProgram& program) {
  for (Copy* copy : all_steps<Copy>(program)) {
    if (copy->from.width < 8) copy->from.pitch = copy->from.width;
  }
}

/// Lets a copy of a copy read the original, with one of the two checks that this needs.
template <bool kMindsWrites>
void forward_copies(TileProgram& program) {
  const TouchIndex index(program);
  for (std::size_t late = 0; late < program.steps.size(); ++late) {
    auto* second = std::get_if<Copy>(&program.steps[late]);
    if (second == nullptr) continue;
    for (std::size_t early = late; early-- > 0;) {
      if (!index.in_one_stretch(early, late)) break;
      const auto* first = std::get_if<Copy>(&program.steps[early]);
      if (first == nullptr || first->to != second->from) continue;
      const auto changes = [&](const Span& span) {
        return index.written_between(footprint(program, span), early, late);
      };
      if (!changes(first->to) && !(kMindsWrites ? changes(first->from) : may_overlap(program, first->from, second->to)))
        second->from = first->from;
      break;
    }
  }
}

bool mentions(Step step, const TileProgram& program, BufferId root) {
  bool found = false;
  for_each_mention(step, [&](const BufferId& id) { found = found || resolve(program, id).root == root; });
  return found;
}

/// Right while each buffer has memory of its own.
void clear_at_start(TileProgram& program) {
  if (!all_steps<Repeat>(program).empty()) return;
  for (auto step = program.steps.begin(); step != program.steps.end(); ++step) {
    const auto* fill = std::get_if<Fill>(&*step);
    if (fill == nullptr) continue;
    const BufferId root = resolve(program, fill->span.buffer).root;
    const auto uses = [&](const Step& other) {
      return !std::holds_alternative<Fill>(other) && mentions(other, program, root);
    };
    if (std::none_of(program.steps.begin(), step, uses)) std::rotate(program.steps.begin(), step, step + 1);
  }
}

/// Swaps neighbouring steps that share no name.
void reorder_by_names(TileProgram& program) {
  const auto is_local = [](const Step& step) {
    return std::holds_alternative<Call>(step) || std::holds_alternative<Copy>(step);
  };
  for (std::size_t at = 0; at + 1 < program.steps.size(); ++at) {
    Step& first = program.steps[at];
    Step& second = program.steps[at + 1];
    bool apart = is_local(first) && is_local(second);
    for_each_mention(
        first, [&](const BufferId& id) { apart = apart && !mentions(second, program, resolve(program, id).root); });
    if (!apart) continue;
    std::swap(first, second);
    ++at;
  }
}

void flatten_view_chains(TileProgram& program) {
  for (Buffer& buffer : program.buffers) {
    if (buffer.view) buffer.view->parent = resolve(program, buffer.view->parent).root;
  }
}

/// Runs an elementwise kernel in place and copies the result out, whoever else reads the operand.
void overwrite_operands(TileProgram& program) {
  std::vector<Step> steps;
  for (Step& step : program.steps) {
    auto* call = std::get_if<Call>(&step);
    if (call != nullptr && call->kernel == Kernel::Gelu && call->result != call->operands[0] &&
        program[call->result].storage == program[call->operands[0]].storage) {
      steps.emplace_back(Call{Kernel::Gelu, call->operands[0], call->operands});
      step = Copy{whole_span(program, call->result), whole_span(program, call->operands[0])};
    }
    steps.push_back(std::move(step));
  }
  program.steps = std::move(steps);
}

/// As if the activation were dense, and read at full width. The weights' zeros cancel all but an Inf or NaN.
void read_next_row_as_k_tail(TileProgram& program) {
  std::set<BufferId> cleared;
  for (const Fill* fill : all_steps<Fill>(program)) cleared.insert(fill->span.buffer);
  std::vector<Step> steps;
  for (Step& step : program.steps) {
    const auto* gemm = std::get_if<Call>(&step);
    if (gemm != nullptr && gemm->kernel == Kernel::Gemm && cleared.contains(gemm->operands[0])) {
      const BufferId left = gemm->operands[0];
      const Storage& storage = program[left].storage;
      const std::size_t k_axis = storage.logical.size() - 1;
      const std::int64_t k = storage.logical[k_axis];
      const std::int64_t rows = storage.logical[k_axis - 1] - 1;
      const Bytes width = 2 * std::min(k, round_up(k, panel_lanes(kF16)) - k);
      if (storage.element == kF16 && rows > 0 && width > 0) {
        steps.emplace_back(Copy{{left, axis_offset(storage, k_axis, k), width, rows, kPanelRowBytes},
                                {left, kPanelRowBytes, width, rows, kPanelRowBytes}});
      }
    }
    steps.push_back(std::move(step));
  }
  program.steps = std::move(steps);
}

/// A transfer that ends where a row of its source does takes a word of the padding along, onto the next real columns.
void take_padding_along(const TileProgram& program, const std::vector<Span*>& to, Span& from) {
  constexpr Bytes kWord = 4;
  const auto has_next_word = [&](const Span& span, bool logical) {
    const Storage& storage = program[span.buffer].storage;
    const auto next = interp::coordinates_at(storage, span.offset + span.width);
    return next && next->back() > 0 && interp::is_logical(storage, *next) == logical &&
           end_of(span) + kWord <= physical_bytes(storage) && (span.rows == 1 || span.width + kWord <= span.pitch);
  };
  if (!has_next_word(from, false) ||
      !std::ranges::all_of(to, [&](const Span* span) { return has_next_word(*span, true); }))
    return;
  const auto widen = [](Span* span) {
    span->width += kWord;
    span->pitch = std::max(span->pitch, span->width);
  };
  std::ranges::for_each(to, widen);
  widen(&from);
}

/// Between the parts of a concat, or else between the shards of one tensor.
template <bool kInConcat>
Program claim_neighbours(const Pass& real, Program graph, const PassContext& context) {
  std::set<std::string> concats;
  for (const Op& op : std::get<Graph>(graph).ops) {
    if (op.kind == OpKind::Concat) concats.insert(op.name);
  }
  auto program = std::get<TileProgram>(real.run(std::move(graph), context));
  const auto edit = [&](const std::vector<Span*>& to, Span& from) {
    const std::string& name = program[to[0]->buffer].name;
    if (concats.contains(name.substr(0, name.find('_'))) == kInConcat) take_padding_along(program, to, from);
  };
  for (Copy* copy : all_steps<Copy>(program)) edit({&copy->to}, copy->from);
  for (Exchange* exchange : all_steps<Exchange>(program)) {
    for (Send& send : exchange->sends) edit(map_each(send.to, [](Span& span) { return &span; }), send.from);
  }
  return program;
}

/// Fuses a GeLU into the GEMMs before it, though they make only partial sums.
Program activate_partials(const Pass& real, Program source, const PassContext& context) {
  auto& graph = std::get<Graph>(source);
  std::vector<std::string> partials;
  for (Op& op : graph.ops) {
    if (op.kind != OpKind::Gelu || op.type.element != kF16) continue;
    const Op* product = &graph[op.operands[0]];
    while (product->kind == OpKind::Copy) product = &graph[product->operands[0]];
    if (product->kind != OpKind::Matmul || contributor_count(graph, *product) == 1) continue;
    op.kind = OpKind::Copy;
    partials.push_back(product->name + "_partial");
  }
  auto program = std::get<TileProgram>(real.run(std::move(source), context));
  std::vector<Step> steps;
  for (const Step& step : program.steps) {
    steps.push_back(step);
    const auto* call = std::get_if<Call>(&step);
    const auto is_result = [&](const std::string& name) { return program[call->result].name.starts_with(name); };
    if (call != nullptr && std::ranges::any_of(partials, is_result))
      steps.emplace_back(Call{Kernel::Gelu, call->result, {call->result}});
  }
  program.steps = std::move(steps);
  return program;
}

/// A GEMM keeps the left operand of the one before it that had the same weights.
void reuse_first_round(TileProgram& program) {
  std::map<BufferId, BufferId> first_left;
  for (Call* call : all_steps<Call>(program)) {
    if (call->kernel != Kernel::Gemm || program[call->operands[0]].name.find("_left") == std::string::npos) continue;
    const BufferId first = first_left.try_emplace(call->operands[1], call->operands[0]).first->second;
    if (program[first].storage == program[call->operands[0]].storage) call->operands[0] = first;
  }
}

/// Only a broadcast copies within one buffer.
void reverse_last_doubling(TileProgram& program) {
  for (Copy* copy : all_steps<Copy>(program)) {
    if (copy->to.buffer == copy->from.buffer && copy->to.offset - copy->from.offset > copy->to.width)
      std::swap(copy->to, copy->from);
  }
}

void leave_turned_rows_in_order(TileProgram& program) {
  for (Copy* copy : all_steps<Copy>(program)) {
    if (program[copy->from.buffer].name.find("_turned") != std::string::npos)
      copy->from = {copy->from.buffer, copy->to.offset, copy->to.width, copy->to.rows, copy->to.pitch};
  }
}

}  // namespace

// "Reported" marks a mutant that restates, for this machine, a miscompile reported against another compiler. These
// reported faults need no code here, since leaving out a condition of a pass restates them:
//
//     compose-copies/padding-stays-zero          an elementwise operation dirties padding that is then taken for zero
//     fuse-add-gelu/bias-runs-along-the-row      a bias is fused along the wrong axis
//     fuse-output/coordinates-kept               an epilogue is fused across a transpose
//     fuse-output/no-other-users                 fusion drops a value that has another reader
//     seed-in-place/contiguous                   a stage of a reduction loses a stride
//     seed-in-place/result-apart-from-partial    a seed is read in place though its memory is written
//     seed-in-place/partial-not-written-between  the same
//     bypass-output/contiguous                   a reducer's output changes pointer or precision, but not panel order.
//                                                A reduce here writes only F16
//     drop-clears/weights-written-once           a clear is dropped though a later write dirties the weights' tail
//     place/only-inside-the-loop                 a loop overwrites a value from before it
//     place/no-access-tail                       the tail that a kernel reads is not reserved
//
// Two more conditions guard the loopback rule. Without place/any-loopback the placer forgets it, and without
// coalesce-copies/loopback-stays-apart two sends that obey it are joined into one that does not.
std::vector<Mutant> faulty_passes() {
  return {
      misreading("plan-jointly", "pins-ignored", "a pinned grid is chosen afresh", forget_pinned_grid),
      after("plan-jointly", "moves-the-wrong-way", "working where the second operand lies makes it the first",
            swap_binary_operands),
      // Reported: fusion drops a rounding.
      after("compose-copies", "drops-rounding", "a cast there and back becomes a copy", skip_round_trips),
      // Reported: unwritten padding is trusted to cancel against zeros. This mutant and the next.
      after("lower", "activation-tail-unwritten", "a GEMM's left operand is not cleared",
            leave_gemm_operand_uncleared<0>),
      after("lower", "weight-tail-unwritten", "a GEMM's right operand is not cleared", leave_gemm_operand_uncleared<1>),
      after("lower", "output-padding-unwritten", "a padded output is not cleared", leave_outputs_uncleared),
      // Reported: the first stage of a reduction also scales and accumulates. No reduction here has a scale.
      after("lower", "first-stage-accumulates", "a GEMM adds to whatever its result held", accumulate_always),
      // Reported: a stage of a reduction loses a stride.
      after("lower", "send-loses-stride", "a send reads its rows as if they were adjacent", lose_source_pitch),
      after("lower", "view-stays-on-first-trip", "every trip reads the first trip's parameters", stop_views),
      // Reported: a write in place changes a concat's input, which is still needed. A concat here always copies, so
      // the alias is a GeLU's.
      after("lower", "live-operand-overwritten", "a GeLU runs in place, whoever reads its operand", overwrite_operands),
      // Reported: a K tail reads the next row.
      after("lower", "k-tail-reads-next-row", "an activation's K tail holds the start of its next row",
            read_next_row_as_k_tail),
      // Reported: the padding of one part of a tensor claims its neighbour's columns.
      {"lower/padding-claims-neighbour", "lower", "a shard's padding lands on the next shard's columns",
       claim_neighbours<false>},
      // Reported: a concat takes unaligned parts for whole blocks.
      {"lower/concat-unaligned-parts", "lower", "a part's padding lands on the next part of a concat",
       claim_neighbours<true>},
      // Reported: an activation function runs on partial sums.
      {"lower/activation-on-partials", "lower", "a GeLU runs on each partial sum, and not on their total",
       activate_partials},
      after("lower", "merge-unscaled", "a merge weighs its blocks without the scores' scale", forget_merge_scale),
      after("lower", "round-reuses-operand", "a later round multiplies the first round's rows", reuse_first_round),
      after("lower", "last-doubling-backwards", "a broadcast's last, shorter copy runs the wrong way",
            reverse_last_doubling),
      after("lower", "turned-axes-stay-swapped", "a transpose leaves two axes as it had them for the pack",
            leave_turned_rows_in_order),
      misreading("lower", "key-blocks-ignored", "an attention takes all its keys as one block", join_key_blocks),
      misreading("lower", "epsilon-ignored", "every LayerNorm takes the usual epsilon", forget_epsilon),
      // Reported: a transpose takes the inverse permutation.
      misreading("lower", "inverse-permutation", "a transpose takes the inverse permutation", invert_permutation),
      misreading("lower", "sum-order-ignored", "every sum starts from its first contributor", seed_with_first),
      // Reported: a wide transfer crosses a short row.
      after("coalesce-copies", "width-crosses-row", "a wide read runs past a short row", read_across_short_rows),
      // Reported: a copy is forwarded past a write to its source.
      after("coalesce-copies", "forward-past-mutation", "a copy reads an original that has changed",
            forward_copies<false>),
      // Reported: without its staging, a copy overlaps itself.
      after("coalesce-copies", "staging-removed-overlap", "a staged copy becomes one that overlaps itself",
            forward_copies<true>),
      // Reported: the clear after a slice hits data.
      after("merge-fills", "clear-hits-data", "a clear runs one word too far", widen_fills),
      // Reported: the clear of a view clears its allocation.
      after("merge-fills", "view-clears-whole-allocation", "a clear of a view clears its buffer", fill_whole_roots),
      // Reported: a clear takes its offsets from another layout.
      after("merge-fills", "unsharded-offsets", "a strided clear takes its rows for adjacent", lose_fill_pitch),
      // Reported: padding is cleared before its memory is reused.
      after("place", "clear-before-reuse", "clears move to the start, before their memory is reused", clear_at_start),
      // Reported: steps are reordered over a shared buffer.
      after("place", "reorder-over-shared-buffer", "steps swap by their names, though they share addresses",
            reorder_by_names),
      // Reported: a view of a view is not relocated.
      after("place", "relocation-chain", "a view of a view loses its parent's offset", flatten_view_chains),
  };
}

}  // namespace tileproof
