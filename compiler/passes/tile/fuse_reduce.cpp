#include "compiler/passes/tile/fuse_reduce.h"

#include <algorithm>

#include "compiler/analysis/footprint.h"
#include "compiler/ir/step_queries.h"
#include "compiler/kernels/families.h"
#include "compiler/passes/tile/view_maker.h"

namespace tileproof {
namespace {

/// Each reduction, with the conversion that can move up into it.
std::vector<std::pair<std::size_t, std::size_t>> find_pairs(const TileProgram& program, const PassContext& context) {
  const TouchIndex index(program);
  const FinalBytes final_bytes(program);
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  // Each pair is judged on the program as it was, so those of one tile must not interleave.
  std::unordered_map<Tile, std::size_t> busy_until;
  for (std::size_t step = 0; step < program.steps.size(); ++step) {
    const Call* reduce = call_of(program.steps[step], {Kernel::Reduce});
    if (reduce == nullptr) continue;
    const Footprint sum = footprint(program, reduce->result);
    const auto later = index.of(sum.memory, step + 1, program.steps.size());
    const auto next = std::ranges::find_if(later, [&](const Touch& touch) { return may_overlap(touch.where, sum); });
    const Call* convert =
        next == later.end() ? nullptr : call_of(program.steps[next->step], {Kernel::Cast, Kernel::Pack});
    std::size_t& busy = busy_until[program[reduce->result].tile];
    if (convert == nullptr || convert->operands[0] != reduce->result || sum.step != 0 || busy > step) continue;
    const Storage& from = program[reduce->result].storage;
    const Storage& to = program[convert->result].storage;
    const Storage& stack = operand_storage(program, *reduce, 1);
    if (to.element == kF32 || to.logical != from.logical || stack.logical != stack.physical) continue;

    const Footprint target = footprint(program, convert->result);
    const auto left = index.follow(sum.memory, reach(sum), step,
                                   [&](const Touch& touch, const ByteSet&) { return touch.step == next->step; });
    const bool converts_padding = reads_padding(program, *convert) && to.logical != to.physical;
    if (!converts_padding && context.holds("same-loop", index.in_one_stretch(step, next->step)) &&
        context.holds("sum-has-no-other-reader", left && !final_bytes.meet(sum.memory, *left)) &&
        context.holds("output-not-written-between", !index.written_between(target, step, next->step)) &&
        context.holds("output-not-read-between", !index.read_between(target, step, next->step)) &&
        context.holds("output-is-no-contributor", std::ranges::none_of(reduce->operands, [&](BufferId operand) {
                        return may_overlap(target, footprint(program, operand));
                      }))) {
      pairs.emplace_back(step, busy = next->step);
    }
  }
  return pairs;
}

}  // namespace

TileProgram fuse_reduce(TileProgram program, const PassContext& context) {
  const auto has = [&](std::initializer_list<Kernel> kernels) {
    return std::ranges::any_of(program.steps, [&](const Step& step) { return call_of(step, kernels); });
  };
  if (!has({Kernel::Reduce}) || !has({Kernel::Cast, Kernel::Pack})) return program;
  const auto pairs = find_pairs(program, context);
  if (pairs.empty()) return program;
  ViewMaker views(program);
  std::vector<bool> doomed(program.steps.size());
  for (const auto& [reduction, conversion] : pairs) {
    Call& call = std::get<Call>(program.steps[reduction]);
    // The reduction adds flat arrays. The fused kernel finds each element's coordinates by how its seed is stored.
    if (const Storage storage = program[call.result].storage; storage != program[call.operands[0]].storage) {
      call.operands[0] = views.add(call.operands[0], "_shaped", 0, storage);
    }
    call.kernel = Kernel::ReducePack;
    call.result = std::get<Call>(program.steps[conversion]).result;
    doomed[conversion] = true;
  }
  remove_steps(program, doomed);
  remove_unused_buffers(program);
  return program;
}

Pass fuse_reduce_pass() {
  return {.name = "fuse-reduce",
          .summary = "let a reduction write FP8, or another order, itself",
          .stage = Stage::Tile,
          .level = 2,
          .run = on_form(fuse_reduce),
          .must_pay = true,
          .conditions = {"same-loop", "sum-has-no-other-reader", "output-not-written-between",
                         "output-not-read-between", "output-is-no-contributor"}};
}

}  // namespace tileproof
