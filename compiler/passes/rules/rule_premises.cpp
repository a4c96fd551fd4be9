#include "compiler/passes/rules/rule_premises.h"

#include <algorithm>

#include "compiler/analysis/k_tails.h"
#include "compiler/ir/assumptions.h"
#include "compiler/ir/formula.h"
#include "compiler/ir/rule_instance.h"
#include "compiler/ir/step_queries.h"
#include "compiler/kernels/strides.h"
#include "compiler/target/loopback.h"
#include "compiler/target/memory_rules.h"

namespace tileproof {
namespace {

bool is_well_formed_view(const RuleBuffer& pattern, RuleValues values, const Storage& parent) {
  const Evaluated<Storage> made = instantiate(*pattern.storage, values);
  const Evaluated<std::int64_t> at = evaluate(pattern.offset, values);
  const auto* storage = std::get_if<Storage>(&made);
  const auto* offset = std::get_if<std::int64_t>(&at);
  return storage != nullptr && offset != nullptr && !storage_defect(*storage) && *offset >= 0 && *offset % 8 == 0 &&
         *offset <= allocated_bytes(parent) - allocated_bytes(*storage);
}

/// Such values may be Inf or NaN where the program's own are not, and a later buffer may lie on them.
bool computes_into_scratch(const Rule& rule) {
  const auto is_scratch = [&](std::size_t name) { return rule.buffers[root_of(rule, name)].scratch; };
  return std::ranges::any_of(rule.after, [&](const RuleStep& step) {
    if (step.kind == RuleStep::Kind::Kernel)
      return step.kernel.kernel != Kernel::Pack && is_scratch(index_of(step.kernel.result));
    return !step.callee.empty() &&
           std::ranges::any_of(step.transfers[0].to, [&](const RuleSpan& span) { return is_scratch(span.buffer); });
  });
}

}  // namespace

bool adopt_kernels(Machine& machine, const Rule& rule, const std::function<bool(const std::string&)>& is_opaque) {
  for (const FormulaKernel& kernel : rule.machine.kernels) {
    const FormulaKernel* own = find_kernel(machine, kernel.name);
    if (own != nullptr ? *own != kernel : is_opaque(kernel.name)) return false;
    if (own == nullptr) machine.kernels.push_back(kernel);
  }
  return true;
}

bool adopt_premises(TileProgram& program, const Rule& rule, const PassContext& context) {
  for (const auto* side : {&rule.before, &rule.after}) {
    for (const RuleStep& step : *side) {
      if (find_kernel(rule.machine, step.callee) == nullptr && find_kernel(program.machine, step.callee) != nullptr)
        return false;
    }
  }
  const bool may_assume = is_any(program.assumptions) || is_any(context.allowed);
  if (may_assume && computes_into_scratch(rule)) return false;
  if (rule.assumptions.finite_scratch) {
    const bool allowed = context.allowed.finite_scratch || program.assumptions.finite_scratch;
    if (!context.holds("assumption-allowed", allowed) || !is_all_f16(program) || stores_non_finite(program))
      return false;
    program.assumptions.finite_scratch = true;
  }
  return adopt_kernels(program.machine, rule, [&](const std::string& name) {
    return std::ranges::count(all_steps<Opaque>(program), name, &Opaque::name) > 0;
  });
}

bool add_new_buffers(TileProgram& program, const Rule& rule, RuleValues values,
                     std::vector<std::optional<BufferId>>& buffers) {
  const auto some = std::ranges::find_if(buffers, [](const auto& buffer) { return buffer.has_value(); });
  const Tile home = some != buffers.end() ? program[**some].tile : 0;
  std::vector<BufferId> ids(buffers.size());
  for (std::size_t name = 0; name < buffers.size(); ++name) {
    if (!buffers[name]) {
      const RuleBuffer& pattern = rule.buffers[name];
      // Any other name could stand for anything, and a placed program has no free address to give.
      if (!pattern.parent && (!is_new_buffer(rule, name) || is_placed(program))) return false;
      // The proof takes a view in a `zero` line to be well formed, though no step of the program shows that.
      if (pattern.parent && used_before(rule)[name] &&
          !is_well_formed_view(pattern, values, program[ids[*pattern.parent]].storage))
        return false;
      if (program.assumptions.finite_scratch && pattern.storage->element != kF16) return false;
      const std::int64_t tile = pattern.tile ? values[*pattern.tile] : home;
      if (tile >= program.machine.tiles) return false;
      Buffer buffer = instantiate(pattern, values, program, ids, static_cast<Tile>(tile));
      for (std::size_t number = program.buffers.size();
           std::ranges::count(program.buffers, buffer.name, &Buffer::name) > 0; ++number)
        buffer.name = pattern.name + '.' + std::to_string(number);
      buffers[name] = add_buffer(program, std::move(buffer));
    }
    ids[name] = *buffers[name];
  }
  return true;
}

bool aligns_gemms_as_proved(const TileProgram& program, const Rule& rule, std::span<const BufferId> buffers) {
  const auto is_aligned = [&](BufferId operand) {
    Bytes offset = 0;
    for (std::size_t name = index_of(operand); rule.buffers[name].parent; name = *rule.buffers[name].parent)
      offset += program[buffers[name]].view->offset;
    return offset % rule.machine.gemm_align == 0;
  };
  return std::ranges::all_of(rule.before, [&](const RuleStep& step) {
    return step.kind != RuleStep::Kind::Kernel || step.kernel.kernel != Kernel::Gemm ||
           (is_aligned(step.kernel.result) && std::ranges::all_of(step.kernel.operands, is_aligned));
  });
}

bool obeys_memory_rules(const TileProgram& program, const Rule& rule, const Step& step,
                        std::span<const BufferId> buffers) {
  const auto moves = [&](BufferId buffer) { return resolve(program, buffer).step != 0; };
  if (const auto* exchange = std::get_if<Exchange>(&step); exchange != nullptr && is_placed(program)) {
    return std::ranges::all_of(exchange->sends, [&](const Send& send) {
      const auto may_breach = [&](const Span& to) {
        return is_bound_loopback(program, to, send.from) && (moves(to.buffer) || moves(send.from.buffer));
      };
      return std::ranges::none_of(send.to, may_breach) && obeys_loopback_rule(program, send, 1);
    });
  }
  const auto* call = std::get_if<Call>(&step);
  if (call == nullptr || call->kernel != Kernel::Gemm) return true;
  const Bytes unit = program.machine.gemm_align;
  bool is_as_proved = !is_placed(program) && rule.machine.gemm_align % unit == 0;
  for (std::size_t name = 0; name < buffers.size(); ++name) {
    const Alias alias = resolve(program, buffers[name]);
    if (is_placed(program) ? alias.step != 0 : alias.step % unit != 0) return false;
    is_as_proved = is_as_proved && (rule.buffers[name].parent || alias.offset % unit == 0);
  }
  return is_as_proved || !gemm_breach(program, *call, 0);
}

std::optional<std::vector<Span>> stated_zeros(const TileProgram& program, const Rule& rule, RuleValues values,
                                              std::span<const BufferId> buffers) {
  std::vector<Span> spans;
  for (const RuleSpan& pattern : rule.zeros) {
    const Evaluated<Span> span = instantiate(pattern, values, buffers);
    if (!std::holds_alternative<Span>(span) || !is_zero_span(program, std::get<Span>(span))) return std::nullopt;
    spans.push_back(std::get<Span>(span));
  }
  for (std::size_t name = 0; name < buffers.size(); ++name) {
    if (!rule.buffers[name].zero_padding) continue;
    for (const Span& span : spans_of(padding_bytes(program[buffers[name]].storage), buffers[name]))
      spans.push_back(span);
  }
  return spans;
}

bool are_zero_at(const TileProgram& program, std::size_t step, const std::vector<Span>& spans) {
  KnownBytes known(program);
  bool all = true;
  known.run([&](std::size_t next) {
    if (next != step) return true;
    for (const Span& span : spans) all = all && (is_empty(span) || known.in(span.buffer, bytes_of(span)) == kOnlyZero);
    return true;
  });
  return all;
}

}  // namespace tileproof
