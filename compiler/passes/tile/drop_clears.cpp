#include "compiler/passes/tile/drop_clears.h"

#include <set>

#include "compiler/analysis/fill_readers.h"
#include "compiler/analysis/k_tails.h"
#include "compiler/ir/step_queries.h"
#include "compiler/kernels/strides.h"

namespace tileproof {
namespace {

class ClearDropper {
 public:
  ClearDropper(const TileProgram& program, const PassContext& context)
      : program_(program),
        context_(context),
        readers_(program),
        names_non_finite_(stores_non_finite(program)),
        all_f16_(is_all_f16(program)) {
    for (const Port& port : program.inputs) {
      if (port.role != Role::Param || !port.pattern.is_zero()) continue;
      for (const Shard& shard : port.shards) parameters_.insert(shard.buffer);
    }
  }

  enum class Need { Needed, Unneeded, UnneededIfFinite };

  Need judge(std::size_t step) const {
    bool leans_on_finite = false;
    const auto can_spare = [&](const FillRead& read) {
      const bool cancelled = meets_zero_weights(read);
      leans_on_finite = leans_on_finite || cancelled;
      return cancelled || context_.holds("unread", false);
    };
    if (!readers_.all_spare(step, context_, can_spare)) return Need::Needed;
    return leans_on_finite ? Need::UnneededIfFinite : Need::Unneeded;
  }

 private:
  /// Whether the reader is a GEMM that multiplies all of these bytes by zero.
  bool meets_zero_weights(const FillRead& read) const {
    if (!read.first_k) return false;
    const Storage& activation = program_[read.reader.where.span.buffer].storage;
    const BufferId weights = std::get<Call>(program_.steps[read.reader.step]).operands[1];
    const auto in_logical_rows = [&] {
      Shape extents = activation.logical;
      extents.back() = activation.physical.back();
      return box_bytes(activation, extents).shifted(read.reader.where.span.offset).contains(read.bytes);
    };
    return context_.holds("finite-scratch-allowed",
                          context_.allowed.finite_scratch || program_.assumptions.finite_scratch) &&
           context_.holds("all-f16", all_f16_) && !names_non_finite_ &&
           context_.holds("past-the-activation", *read.first_k >= activation.logical.back()) &&
           context_.holds("past-the-weights", *read.first_k >= program_[weights].storage.logical[0]) &&
           // Junk in a padded row could overflow, and so break the assumption itself.
           context_.holds("logical-rows-only", in_logical_rows()) && has_zero_padding(weights, read.reader.step);
  }

  /// Whether `buffer` is a parameter that nothing writes, or had, before `step`, one complete copy of such a buffer.
  bool has_zero_padding(BufferId buffer, std::size_t step) const {
    const Footprint where = footprint(program_, buffer);
    if (where.step != 0) return false;
    std::vector<const Touch*> writes;
    for (const Touch& touch : readers_.touches().of(where.memory)) {
      if (touch.is_write && may_overlap(touch.where, where)) writes.push_back(&touch);
    }
    if (writes.empty()) return context_.holds("weights-are-a-parameter", parameters_.contains(buffer));
    const Touch& write = *writes.front();
    const auto source = source_of(write);
    const auto is_complete = [&](const Span& span) {
      return span.offset == 0 && span.width == span.pitch && span.rows * span.width == where.span.width;
    };
    return source && write.step < step && write.where.span.buffer == buffer &&
           context_.holds("weights-written-once", writes.size() == 1) &&
           context_.holds("complete-copy", is_complete(source->to) && is_complete(source->from)) &&
           context_.holds("identical-layout", program_[source->from.buffer].storage == program_[buffer].storage) &&
           has_zero_padding(source->from.buffer, write.step);
  }

  /// The copy or send that makes this write, as a copy.
  std::optional<Copy> source_of(const Touch& write) const {
    const Step& step = program_.steps[write.step];
    if (const auto* copy = std::get_if<Copy>(&step)) return *copy;
    for (const Send& send : sends_of(step)) {
      for (const Span& to : send.to) {
        if (to.buffer == write.where.span.buffer && footprint(program_, to).span == write.where.span)
          return Copy{to, send.from};
      }
    }
    return std::nullopt;
  }

  const TileProgram& program_;
  const PassContext& context_;
  FillReaders readers_;
  bool names_non_finite_;  ///< Then no run could keep the assumption of finite scratch.
  bool all_f16_;
  std::set<BufferId> parameters_;  ///< Those whose padding is zero.
};

}  // namespace

TileProgram drop_clears(TileProgram program, const PassContext& context) {
  if (!has_fill(program)) return program;
  std::vector<bool> doomed(program.steps.size());
  bool leans_on_finite = false;
  const ClearDropper dropper(program, context);
  for (std::size_t step = 0; step < program.steps.size(); ++step) {
    if (!std::holds_alternative<Fill>(program.steps[step])) continue;
    const auto need = dropper.judge(step);
    doomed[step] = need != ClearDropper::Need::Needed;
    leans_on_finite = leans_on_finite || need == ClearDropper::Need::UnneededIfFinite;
  }
  remove_steps(program, doomed);
  program.assumptions.finite_scratch = program.assumptions.finite_scratch || leans_on_finite;
  return program;
}

Pass drop_clears_pass() {
  return {.name = "drop-clears",
          .summary = "drop clears that no reader needs",
          .stage = Stage::Tile,
          .level = 1,
          .run = on_form(drop_clears),
          .conditions = {"unread",
                         "not-seen-by-the-host",
                         "finite-scratch-allowed",
                         "all-f16",
                         {"past-the-activation",
                          "By past-the-weights, each of the bytes is multiplied by a zero. Under finite scratch that "
                          "cancels a logical element just as it does padding."},
                         "past-the-weights",
                         {"logical-rows-only",
                          "By past-the-weights, each of the bytes is multiplied by a zero in whichever row it lies, so "
                          "no sum changes and none can newly overflow."},
                         "weights-are-a-parameter",
                         "weights-written-once",
                         "complete-copy",
                         "identical-layout"}};
}

}  // namespace tileproof
