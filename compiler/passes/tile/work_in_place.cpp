#include "compiler/passes/tile/work_in_place.h"

#include <algorithm>

#include "compiler/analysis/footprint.h"
#include "compiler/kernels/family.h"

namespace tileproof {
namespace {

class Finder {
 public:
  Finder(const TileProgram& program, const PassContext& context)
      : program_(program), context_(context), index_(program), final_(program), loaded_(program.buffers.size()) {
    for (const Port& port : program.inputs) {
      for (const Shard& shard : port.shards) loaded_[index_of(resolve(program, shard.buffer).root)] = true;
    }
    for (const Span& span : program.kept) loaded_[index_of(resolve(program, span.buffer).root)] = true;
  }

  /// The operand that the call at `step` may overwrite.
  std::optional<BufferId> victim(std::size_t step) const {
    const Call& call = std::get<Call>(program_.steps[step]);
    for (std::size_t position = 0; position < call.operands.size(); ++position) {
      const BufferId operand = call.operands[position];
      if (family_of(call.kernel).may_overwrite(position) && can_share(operand, call.result) &&
          is_legal(call, operand, step))
        return operand;
    }
    return std::nullopt;
  }

 private:
  /// A view follows its parent. The kernel does not write a buffer's slack, so that could outlive the call.
  bool can_share(BufferId operand, BufferId result) const {
    const Storage& storage = program_[result].storage;
    return operand < result && !program_[operand].view && !program_[result].view &&
           program_[operand].storage == storage && physical_bytes(storage) == allocated_bytes(storage);
  }

  bool is_legal(const Call& call, BufferId operand, std::size_t step) const {
    const Footprint where = footprint(program_, operand);
    bool only_as_itself = true;
    for (std::size_t position = 0; position < call.operands.size(); ++position) {
      const BufferId other = call.operands[position];
      if (resolve(program_, other).root == operand &&
          (other != operand || !family_of(call.kernel).may_overwrite(position)))
        only_as_itself = false;
    }
    const auto left = index_.follow(where.memory, reach(where), step, [&](const Touch&, const ByteSet&) {
      return context_.holds("operand-not-read-again", false);
    });
    const auto later = index_.of(where.memory, step + 1, program_.steps.size());
    const auto result = static_cast<MemoryId>(call.result);
    return only_as_itself && left &&
           context_.holds("operand-not-seen-by-the-host", !final_.meet(where.memory, *left)) &&
           context_.holds("operand-not-written-again", std::ranges::none_of(later, &Touch::is_write)) &&
           !loaded_[result] &&
           context_.holds("result-starts-here",
                          index_.of(result).front().step == step && index_.of(result).front().is_write);
  }

  const TileProgram& program_;
  const PassContext& context_;
  TouchIndex index_;
  FinalBytes final_;
  std::vector<bool> loaded_;
};

}  // namespace

TileProgram work_in_place(TileProgram program, const PassContext& context) {
  if (is_placed(program) || std::ranges::none_of(program.steps, is_a<Call>)) return program;
  std::vector<std::pair<BufferId, BufferId>> shared;
  {
    const Finder finder(program, context);
    for (std::size_t step = 0; step < program.steps.size(); ++step) {
      const auto operand = is_a<Call>(program.steps[step]) ? finder.victim(step) : std::nullopt;
      if (operand) shared.emplace_back(std::get<Call>(program.steps[step]).result, *operand);
    }
  }
  for (const auto& [result, operand] : shared) program[result].view = ViewOf{resolve(program, operand).root};
  return program;
}

Pass work_in_place_pass() {
  return {.name = "work-in-place",
          .summary = "let a kernel overwrite an operand that is dead",
          .stage = Stage::Tile,
          .level = 2,
          .run = on_form(work_in_place),
          .must_pay = true,
          .conditions = {"operand-not-read-again", "operand-not-seen-by-the-host", "operand-not-written-again",
                         "result-starts-here"}};
}

}  // namespace tileproof
