#include "compiler/passes/rules/match_steps.h"

#include <algorithm>
#include <utility>

#include "compiler/analysis/footprint.h"
#include "compiler/ir/formula.h"
#include "compiler/ir/step_queries.h"
#include "compiler/kernels/fill.h"
#include "compiler/kernels/transfer.h"

namespace tileproof {
namespace {

using Kind = RuleStep::Kind;

bool stands_for(const Span& made, const Span& span, Bytes word) {
  if (made.offset != span.offset || made.width != span.width || made.rows != span.rows) return false;
  if (span.rows != 1) return made.pitch == span.pitch;
  return is_empty(made) || (made.pitch >= made.width && is_aligned(made, word));
}

}  // namespace

void for_each_span(const TileProgram& program, const Step& step, const std::function<void(const Span&, bool)>& visit) {
  if (!std::holds_alternative<Call>(step)) return for_each_stated_span(step, visit);
  for_each_named_buffer(step, [&](BufferId buffer, bool is_write) { visit(whole_span(program, buffer), is_write); });
}

Span allocated_span(const TileProgram& program, BufferId buffer) {
  return plain_span(buffer, 0, allocated_bytes(program[buffer].storage));
}

StepMatcher::StepMatcher(const TileProgram& program, const Rule& rule, const PassContext& context)
    : program_(program), rule_(rule), context_(context) {
  for (const RuleBuffer& buffer : rule.buffers) {
    typed_.push_back(buffer.zero_padding);
    sizes_.push_back(buffer.storage ? physical_bytes(*buffer.storage) : RuleExpr{});
  }
  for (const auto* side : {&rule.before, &rule.after}) {
    for (const RuleStep& step : *side) {
      if (formula_of(rule.machine, step.callee) != nullptr) {
        for (const RuleSpan* span : spans_of(step)) typed_[span->buffer] = true;
      }
      if (step.kind != Kind::Kernel) continue;
      typed_[index_of(step.kernel.result)] = true;
      for (const BufferId operand : step.kernel.operands) typed_[index_of(operand)] = true;
    }
  }
}

/// But for its extents.
bool StepMatcher::is_stored_alike(std::size_t name, BufferId buffer) const {
  const RuleStorage& wanted = *rule_.buffers[name].storage;
  const Storage& found = program_[buffer].storage;
  return wanted.element == found.element && wanted.order == found.order &&
         wanted.logical.size() == found.logical.size();
}

bool StepMatcher::bind(StepMatch& match, std::size_t name, BufferId buffer) const {
  if (match.buffers[name]) return match.buffers[name] == buffer;
  if (typed_[name] && !is_stored_alike(name, buffer)) return false;
  bool shares = false;
  for (std::size_t other = 0; other < match.buffers.size(); ++other) {
    shares = shares ||
             (match.buffers[other] && !rule_.buffers[other].parent &&
              may_overlap(program_, allocated_span(program_, buffer), allocated_span(program_, *match.buffers[other])));
  }
  match.buffers[name] = buffer;
  const std::optional<std::size_t> parent = rule_.buffers[name].parent;
  if (!parent) return context_.holds("names-share-no-byte", !shares);
  const std::optional<ViewOf>& view = program_[buffer].view;
  return view && view->step == 0 && bind(match, *parent, view->parent);
}

bool StepMatcher::bind(StepMatch& match, const std::vector<RuleSpan>& patterns, std::span<const Span> spans) const {
  return std::ranges::equal(patterns, spans, [&](const RuleSpan& pattern, const Span& span) {
    return (pattern.stride || span.rows == 1) && bind(match, pattern.buffer, span.buffer);
  });
}

bool StepMatcher::add_step(StepMatch& match, const Step& step) const {
  const RuleStep& pattern = rule_.before[match.steps.size()];
  const auto transfer = [&](Kind kind, std::span<const Span> to, std::span<const Span> from) {
    return pattern.kind == kind && bind(match, pattern.transfers[0].to, to) &&
           bind(match, pattern.transfers[0].from, from);
  };
  const auto kernel = [&](Call call) {
    const BufferId result = std::exchange(call.result, pattern.kernel.result);
    const std::vector<BufferId> operands = std::exchange(call.operands, pattern.kernel.operands);
    const auto binds = [&](BufferId name, BufferId buffer) { return bind(match, index_of(name), buffer); };
    return pattern.kind == Kind::Kernel && call == pattern.kernel && binds(call.result, result) &&
           std::ranges::equal(call.operands, operands, binds);
  };
  // A rule's fill writes zero, so its proof says nothing of another value.
  const bool fits = std::visit(
      Overloaded{
          [&](const Fill& fill) { return fill.value.is_zero() && transfer(Kind::Fill, {&fill.span, 1}, {}); },
          [&](const Copy& copy) { return transfer(Kind::Copy, {&copy.to, 1}, {&copy.from, 1}); },
          [&](const Opaque& call) { return call.name == pattern.callee && transfer(Kind::Call, call.to, call.from); },
          [&](const Call& call) { return kernel(call); },
          [&](const Exchange& exchange) {
            return pattern.kind == Kind::Exchange && pattern.transfers.empty() == exchange.sends.empty();
          },
          [](const auto& /*loop*/) { return false; }},
      step);
  if (fits) match.steps.push_back(pattern.kind == Kind::Exchange ? Exchange{} : step);
  return fits;
}

bool StepMatcher::add_send(StepMatch& match, const Send& send) const {
  std::vector<Send>& sends = std::get<Exchange>(match.steps.back()).sends;
  const RuleTransfer& pattern = rule_.before[match.steps.size() - 1].transfers[sends.size()];
  if (!bind(match, pattern.to, send.to) || !bind(match, pattern.from, {&send.from, 1})) return false;
  sends.push_back(send);
  return true;
}

void StepMatcher::for_each_pair(const StepMatch& match,
                                const std::function<void(const RuleSpan&, const Span&, Bytes)>& visit) const {
  for (std::size_t index = 0; index < match.steps.size(); ++index) {
    const Kind kind = rule_.before[index].kind;
    if (kind == Kind::Kernel) continue;
    const Bytes word = kind == Kind::Fill       ? kFillWordBytes
                       : kind == Kind::Copy     ? kCopyWordBytes
                       : kind == Kind::Exchange ? kExchangeWordBytes
                                                : 1;
    const std::vector<const RuleSpan*> patterns = spans_of(rule_.before[index]);
    auto pattern = patterns.begin();
    for_each_span(program_, match.steps[index], [&](const Span& span, bool) { visit(**pattern++, span, word); });
  }
}

RuleEquations StepMatcher::equations(const StepMatch& match) const {
  RuleEquations all(rule_);
  for_each_pair(match, [&](const RuleSpan& pattern, const Span& span, Bytes) {
    all.add({&pattern.low, nullptr, span.offset});
    all.add({&pattern.high, &pattern.low, span.width});
    if (!pattern.stride) return;
    all.add({&pattern.stride->rows, nullptr, span.rows});
    const RuleEquations::Equation pitch{&pattern.stride->pitch, nullptr, span.pitch};
    span.rows == 1 ? all.hint(pitch) : all.add(pitch);
  });
  for (std::size_t name = 0; name < match.buffers.size(); ++name) {
    if (!match.buffers[name]) continue;
    const RuleBuffer& pattern = rule_.buffers[name];
    const Buffer& buffer = program_[*match.buffers[name]];
    if (pattern.tile) all.fix(*pattern.tile, buffer.tile);
    if (pattern.parent) all.add({&pattern.offset, nullptr, buffer.view->offset});
    if (!pattern.storage) continue;
    all.add({&sizes_[name], nullptr, physical_bytes(buffer.storage)});
    if (!is_stored_alike(name, *match.buffers[name])) continue;
    all.add(pattern.storage->physical(), buffer.storage.physical);
    if (typed_[name] || !pattern.storage->pad.empty()) all.add(pattern.storage->logical, buffer.storage.logical);
  }
  return all;
}

bool StepMatcher::is_solution(const StepMatch& match, RuleValues values) const {
  const std::vector<BufferId> any_buffers(rule_.buffers.size());
  bool fits = true;
  for_each_pair(match, [&](const RuleSpan& pattern, const Span& span, Bytes word) {
    const Evaluated<Span> made = instantiate(pattern, values, any_buffers);
    fits = fits && std::holds_alternative<Span>(made) && stands_for(std::get<Span>(made), span, word);
  });
  for (std::size_t name = 0; fits && name < match.buffers.size(); ++name) {
    const RuleBuffer& pattern = rule_.buffers[name];
    if (!match.buffers[name] || !pattern.storage) continue;
    const Buffer& buffer = program_[*match.buffers[name]];
    const Evaluated<Storage> made = instantiate(*pattern.storage, values);
    const auto* storage = std::get_if<Storage>(&made);
    fits = storage != nullptr && !storage_defect(*storage) &&
           (typed_[name] ? *storage == buffer.storage : physical_bytes(*storage) == physical_bytes(buffer.storage)) &&
           (!pattern.parent || evaluate(pattern.offset, values) == Evaluated<Bytes>(buffer.view->offset));
  }
  return fits;
}

bool StepMatcher::may_match(const StepMatch& match) const { return equations(match).may_hold(); }

bool StepMatcher::find(const StepMatch& match, const std::function<bool(RuleValues)>& take) const {
  return equations(match).solve([&](RuleValues values) { return is_solution(match, values) && take(values); });
}

}  // namespace tileproof
