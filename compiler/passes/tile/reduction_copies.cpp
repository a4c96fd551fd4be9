#include "compiler/passes/tile/reduction_copies.h"

#include <algorithm>
#include <array>

#include "compiler/analysis/footprint.h"
#include "compiler/ir/step_queries.h"
#include "compiler/kernels/transfer.h"
#include "compiler/passes/tile/view_maker.h"

namespace tileproof {
namespace {

constexpr Bytes kViewAlign = 8;

const Call* as_reduce(const Step& step) { return call_of(step, {Kernel::Reduce}); }

/// The seeds or the results of reductions, and the far sides of their copies.
std::vector<BufferId> buffers_in_question(const TileProgram& program, bool seeds) {
  std::vector<BufferId> buffers;
  std::vector<bool> is_own(program.buffers.size());
  for (const Step& step : program.steps) {
    if (const Call* reduce = as_reduce(step))
      is_own[index_of(buffers.emplace_back(seeds ? reduce->operands[0] : reduce->result))] = true;
  }
  for (const Step& step : program.steps) {
    const auto* copy = std::get_if<Copy>(&step);
    if (copy != nullptr && is_own[index_of((seeds ? copy->to : copy->from).buffer)])
      buffers.push_back((seeds ? copy->from : copy->to).buffer);
  }
  return buffers;
}

/// A reduce whose seed or result becomes `slice`, and the copy that this makes needless.
struct Rewrite {
  std::size_t copy = 0;
  Span slice{};
};

class Finder {
 public:
  Finder(const TileProgram& program, const PassContext& context, bool seeds)
      : program_(program), context_(context), index_(program, buffers_in_question(program, seeds)), final_(program) {}

  std::optional<Rewrite> seed(std::size_t step) const {
    const Call& reduce = *as_reduce(program_.steps[step]);
    const Footprint seed = footprint(program_, reduce.operands[0]);
    const Touch* write = nearest(seed, index_.of(seed.memory, 0, step), true);
    const auto* copy = write != nullptr ? std::get_if<Copy>(&program_.steps[write->step]) : nullptr;
    if (copy == nullptr || !is_slice_copy(copy->to, copy->from, reduce.operands[0], write->step, step))
      return std::nullopt;
    const Footprint source = footprint(program_, plain_span(copy->from.buffer, copy->from.offset, seed.span.width));
    const bool legal =
        context_.holds("partial-not-written-between", !index_.written_between(source, write->step, step)) &&
        context_.holds("result-apart-from-partial", !may_overlap(source, footprint(program_, reduce.result))) &&
        context_.holds("single-stage", !index_.touched(seed, step, program_.steps.size(), true)) &&
        context_.holds("stack-apart-from-seed", !may_overlap(seed, footprint(program_, reduce.operands[1]))) &&
        context_.holds("seed-has-no-other-reader", only_reader(seed, write->step, step));
    return legal ? std::optional(Rewrite{write->step, slice_span(copy->from, seed)}) : std::nullopt;
  }

  std::optional<Rewrite> output(std::size_t step) const {
    const Call& reduce = *as_reduce(program_.steps[step]);
    const Footprint sum = footprint(program_, reduce.result);
    const Touch* read = nearest(sum, index_.of(sum.memory, step + 1, program_.steps.size()), false);
    const auto* copy = read != nullptr && !read->is_write ? std::get_if<Copy>(&program_.steps[read->step]) : nullptr;
    if (copy == nullptr || !is_slice_copy(copy->from, copy->to, reduce.result, step, read->step)) return std::nullopt;
    const Footprint target = footprint(program_, slice_span(copy->to, sum));
    const auto meets_target = [&](BufferId operand) { return may_overlap(target, footprint(program_, operand)); };
    const bool legal =
        context_.holds("output-not-written-between", !index_.written_between(target, step, read->step)) &&
        context_.holds("output-not-read-between", !index_.read_between(target, step, read->step)) &&
        context_.holds("output-is-no-contributor", std::ranges::none_of(reduce.operands, meets_target)) &&
        context_.holds("sum-has-no-other-reader", only_reader(sum, step, read->step));
    return legal ? std::optional(Rewrite{read->step, slice_span(copy->to, sum)}) : std::nullopt;
  }

 private:
  static Span slice_span(const Span& side, const Footprint& operand) {
    return plain_span(side.buffer, side.offset, operand.span.width);
  }

  /// The last write among `touches` that meets `where`, or the first touch of any kind that does.
  static const Touch* nearest(const Footprint& where, std::span<const Touch> touches, bool last_write) {
    const Touch* found = nullptr;
    for (const Touch& touch : touches) {
      if (!may_overlap(touch.where, where) || (last_write && !touch.is_write)) continue;
      found = &touch;
      if (!last_write) break;
    }
    return found;
  }

  /// Whether the copy joins all of `operand` to a slice that a kernel can take instead.
  bool is_slice_copy(const Span& own, const Span& slice, BufferId operand, std::size_t first,
                     std::size_t second) const {
    const Bytes size = physical_bytes(program_[operand].storage);
    return own.buffer == operand && context_.holds("same-loop", index_.in_one_stretch(first, second)) &&
           context_.holds("whole-array", own.offset == 0 && own.rows * own.width == size) &&
           context_.holds("contiguous", is_dense(slice)) && context_.holds("aligned", slice.offset % kViewAlign == 0) &&
           program_[slice.buffer].storage.element == kF16;
  }

  /// Whether what `writer` leaves in `where` is read by `reader` and by nothing else, the host included.
  bool only_reader(const Footprint& where, std::size_t writer, std::size_t reader) const {
    const auto left = index_.follow(where.memory, reach(where), writer,
                                    [&](const Touch& touch, const ByteSet&) { return touch.step == reader; });
    return where.step == 0 && left && !final_.meet(where.memory, *left);
  }

  const TileProgram& program_;
  const PassContext& context_;
  TouchIndex index_;
  FinalBytes final_;
};

/// Each rewrite is judged on the program as it was, so two that share a memory could spoil each other. Those wait for
/// another sweep. Returns whether any does.
bool sweep(TileProgram& program, const PassContext& context, bool seeds) {
  bool waiting = false;
  std::map<std::size_t, Rewrite> rewrites;
  {
    const Finder finder(program, context, seeds);
    std::map<MemoryId, std::size_t> busy_until;
    for (std::size_t step = 0; step < program.steps.size(); ++step) {
      const Call* reduce = as_reduce(program.steps[step]);
      const auto rewrite = reduce == nullptr ? std::nullopt : (seeds ? finder.seed(step) : finder.output(step));
      if (!rewrite) continue;
      const std::array memories{footprint(program, rewrite->slice.buffer).memory,
                                footprint(program, seeds ? reduce->operands[0] : reduce->result).memory};
      const auto is_busy = [&](MemoryId memory) {
        return busy_until.contains(memory) && busy_until[memory] >= std::min(step, rewrite->copy);
      };
      if (std::ranges::any_of(memories, is_busy)) {
        waiting = true;
        continue;
      }
      for (const MemoryId memory : memories) busy_until[memory] = std::max(step, rewrite->copy);
      rewrites[step] = *rewrite;
    }
  }
  ViewMaker views(program);
  std::vector<bool> doomed(program.steps.size());
  for (const auto& [step, rewrite] : rewrites) {
    const auto& [copy, slice] = rewrite;
    BufferId operand = slice.buffer;
    if (slice != whole_span(program, operand)) {
      operand = views.add(operand, "_at" + std::to_string(slice.offset), slice.offset,
                          dense_storage(kF16, {slice.width / 2}));
    }
    Call& reduce = std::get<Call>(program.steps[step]);
    (seeds ? reduce.operands[0] : reduce.result) = operand;
    doomed[copy] = true;
  }
  remove_steps(program, doomed);
  return waiting;
}

TileProgram sweep_until_done(TileProgram program, const PassContext& context, bool seeds) {
  if (std::ranges::none_of(program.steps, as_reduce)) return program;
  const std::size_t steps = program.steps.size();
  for (bool again = true; again;) again = sweep(program, context, seeds);
  if (program.steps.size() < steps) remove_unused_buffers(program);
  return program;
}

}  // namespace

TileProgram seed_in_place(TileProgram program, const PassContext& context) {
  return sweep_until_done(std::move(program), context, true);
}

TileProgram bypass_output(TileProgram program, const PassContext& context) {
  return sweep_until_done(std::move(program), context, false);
}

Pass seed_in_place_pass() {
  return {.name = "seed-in-place",
          .summary = "read a reduction's seed where it lies",
          .stage = Stage::Tile,
          .level = 1,
          .run = on_form(seed_in_place),
          .conditions = {"same-loop",
                         "whole-array",
                         "contiguous",
                         "aligned",
                         "partial-not-written-between",
                         "result-apart-from-partial",
                         {"single-stage",
                          "By seed-has-no-other-reader, only this reduce reads what the copy wrote, along every path. "
                          "What a later stage "
                          "writes to the seed does not depend on the copy, and never goes to the partial."},
                         "stack-apart-from-seed",
                         "seed-has-no-other-reader"}};
}

Pass bypass_output_pass() {
  return {.name = "bypass-output",
          .summary = "let a reduction write its output itself",
          .stage = Stage::Tile,
          .level = 1,
          .run = on_form(bypass_output),
          .conditions = {"same-loop", "whole-array", "contiguous", "aligned", "output-not-written-between",
                         "output-not-read-between", "output-is-no-contributor", "sum-has-no-other-reader"}};
}

}  // namespace tileproof
