#include "smt/rules/encoding.h"

#include <algorithm>
#include <ranges>

#include "compiler/kernels/fill.h"
#include "compiler/kernels/transfer.h"

namespace tileproof::smt {
namespace {

using Op = RuleExpr::Op;

bool copies_within_a_buffer(const RuleStep& step) { return step.from && step.from->buffer == step.to.buffer; }

}  // namespace

std::vector<Obligation> obligations_of(const Rule& rule) {
  using enum ObligationKind;
  std::vector<Obligation> found;
  for (const ObligationKind kind : {Shape, Alignment, Bounds, Overlap}) {
    for (std::size_t step = 0; step < rule.after.size(); ++step) {
      if (kind != Overlap || copies_within_a_buffer(rule.after[step])) found.push_back({kind, step});
    }
  }
  for (std::size_t buffer = 0; buffer < rule.buffers.size(); ++buffer) {
    const auto writes = [&](const RuleStep& step) { return step.to.buffer == buffer; };
    const bool written = std::ranges::any_of(rule.before, writes) || std::ranges::any_of(rule.after, writes);
    if (written && !rule.buffers[buffer].scratch) found.push_back({Contents, buffer});
  }
  return found;
}

RuleEncoding::RuleEncoding(Proof& proof, const Rule& rule, std::optional<Obligation> broken)
    : rule_(rule), math_(proof) {
  for (const std::string& name : rule.variables) {
    variables_.push_back(math_.unknown(name));
    proof.assume(math_.at_most(0, variables_.back()));
  }
  for (const RuleBuffer& buffer : rule.buffers) {
    sizes_.push_back(math_.unknown(buffer.name + ".words") * 8);  // Spans may reach into a buffer's slack.
    proof.assume(math_.less(0, sizes_.back()));
  }
  for (const RuleExpr& condition : rule.requirements) proof.assume(is(true, condition));
  for (const RuleStep& step : rule.before) {
    const StepTerms& terms = before_.emplace_back(terms_of(step));
    proof.assume(well_shaped(terms) && aligned(terms) && in_bounds(terms));
  }
  suspect_ = math_.unknown("byte");
  if (broken) proof.assume(failure(*broken));
  assume_no_overlap();
}

Polynomial RuleEncoding::integer(const RuleExpr& expression, z3::expr& defined) {
  if (expression.op == Op::Number) return expression.value;
  if (expression.op == Op::Variable) return variables_[expression.value];
  const Polynomial a = integer(expression.operands[0], defined);
  if (expression.op == Op::Negate) return a * -1;
  const Polynomial b = integer(expression.operands[1], defined);
  switch (expression.op) {
    case Op::Add: return a + b;
    case Op::Subtract: return a - b;
    case Op::Multiply: return a * b;
    case Op::Divide:
    case Op::Remainder:
      defined = defined && !math_.equal(b, 0);
      return expression.op == Op::Divide ? math_.quotient(a, b) : a - math_.quotient(a, b) * b;
    default: throw InternalError("a condition stands where an integer must");
  }
}

z3::expr RuleEncoding::is(bool wanted, const RuleExpr& condition) {
  const std::vector<RuleExpr>& operands = condition.operands;
  if (condition.op == Op::Not) return is(!wanted, operands[0]);
  if (condition.op == Op::And || condition.op == Op::Or) {
    const z3::expr first = is(wanted, operands[0]);
    const z3::expr second = is(wanted, operands[1]);
    return (condition.op == Op::And) == wanted ? first && second : first || second;
  }
  z3::expr defined = math_.truth(true);
  const Polynomial a = integer(operands[0], defined);
  const Polynomial b = integer(operands[1], defined);
  const z3::expr comparison = [&] {
    switch (condition.op) {
      case Op::Equal: return math_.equal(a, b);
      case Op::Unequal: return !math_.equal(a, b);
      case Op::Less: return math_.less(a, b);
      case Op::AtMost: return math_.at_most(a, b);
      case Op::Greater: return math_.less(b, a);
      case Op::AtLeast: return math_.at_most(b, a);
      default: throw InternalError("an integer stands where a condition must");
    }
  }();
  return defined && (wanted ? comparison : !comparison);
}

RuleEncoding::StepTerms RuleEncoding::terms_of(const RuleStep& step) {
  StepTerms terms{{}, math_.truth(true)};
  const auto add = [&](const RuleSpan& span) {
    const Polynomial low = integer(span.low, terms.defined);
    const Polynomial width = integer(span.high, terms.defined) - low;
    const Polynomial rows = span.stride ? integer(span.stride->rows, terms.defined) : 1;
    const Polynomial pitch = span.stride ? integer(span.stride->pitch, terms.defined) : width;
    terms.spans.push_back({span.buffer, low, width, rows, pitch, rows == 1});
  };
  add(step.to);
  if (step.from) add(*step.from);
  return terms;
}

z3::expr RuleEncoding::empty(const SpanTerms& span) { return math_.equal(span.width, 0) || math_.equal(span.rows, 0); }

z3::expr RuleEncoding::well_shaped(const StepTerms& step) {
  const SpanTerms& to = step.spans.front();
  const SpanTerms& from = step.spans.back();
  z3::expr all = step.defined && math_.equal(to.width, from.width) && math_.equal(to.rows, from.rows) &&
                 math_.at_most(0, to.width) && math_.at_most(0, to.rows);
  for (const SpanTerms& span : step.spans) all = all && (empty(span) || math_.at_most(span.width, span.pitch));
  return all;
}

z3::expr RuleEncoding::aligned(const StepTerms& step) {
  const Bytes word = step.spans.size() == 1 ? kFillWordBytes : kCopyWordBytes;
  z3::expr all = math_.truth(true);
  for (const SpanTerms& span : step.spans) {
    all = all && (empty(span) || (math_.divisible(span.offset, word) && math_.divisible(span.width, word) &&
                                  math_.divisible(span.pitch, word)));
  }
  return all;
}

z3::expr RuleEncoding::in_bounds(const StepTerms& step) {
  z3::expr all = math_.truth(true);
  for (const SpanTerms& span : step.spans) {
    const Polynomial end = span.offset + (span.rows - 1) * span.pitch + span.width;
    all = all && (empty(span) || (math_.at_most(0, span.offset) && math_.at_most(end, sizes_[span.buffer])));
  }
  return all;
}

// The span must be well shaped. If it has a row and a width, its pitch is then positive and the division means what
// it says; if not, no row or no column is in range, whatever the quotient is.
RuleEncoding::Position RuleEncoding::locate(const SpanTerms& span, const Polynomial& byte) {
  const Polynomial distance = byte - span.offset;
  const Polynomial row = span.plain ? 0 : math_.quotient(distance, span.pitch);
  const Polynomial column = distance - row * span.pitch;
  return {
      math_.at_most(0, row) && math_.less(row, span.rows) && math_.at_most(0, column) && math_.less(column, span.width),
      row, column};
}

z3::expr RuleEncoding::shared(const StepTerms& copy, const Polynomial& byte) {
  const z3::expr written = locate(copy.spans.front(), byte).inside;
  return written && locate(copy.spans.back(), byte).inside;
}

RuleEncoding::Origin RuleEncoding::origin(const std::vector<StepTerms>& steps, std::size_t buffer) {
  Origin places{{buffer, {math_.truth(true), suspect_}}};
  for (const StepTerms& step : std::views::reverse(steps)) {
    const SpanTerms& to = step.spans.front();
    const auto place = places.find(to.buffer);
    if (place == places.end()) continue;
    visited_.emplace(to.buffer, place->second.byte);
    const Position position = locate(to, place->second.byte);
    const z3::expr written = place->second.here && position.inside;
    place->second.here = place->second.here && !position.inside;
    if (step.spans.size() == 1) continue;

    const SpanTerms& from = step.spans.back();
    const Polynomial source = from.offset + position.row * from.pitch + position.column;
    const auto [known, added] = places.insert({from.buffer, {written, source}});
    if (!added) known->second = {known->second.here || written, math_.choose(written, source, known->second.byte)};
  }
  return places;
}

z3::expr RuleEncoding::contents_differ(std::size_t buffer) {
  z3::expr shaped = math_.truth(true);
  std::vector<StepTerms> after;
  for (const RuleStep& step : rule_.after) shaped = shaped && well_shaped(after.emplace_back(terms_of(step)));
  const Origin wanted = origin(before_, buffer);
  const Origin found = origin(after, buffer);
  const auto missing_from = [&](const Origin& one, const Origin& other) {
    z3::expr any = math_.truth(false);
    for (const auto& [source, place] : one) {
      const auto twin = other.find(source);
      const z3::expr matched =
          twin == other.end() ? math_.truth(false) : twin->second.here && math_.equal(place.byte, twin->second.byte);
      any = any || (place.here && !matched);
    }
    return any;
  };
  return shaped && (missing_from(wanted, found) || missing_from(found, wanted));
}

z3::expr RuleEncoding::failure(const Obligation& obligation) {
  if (obligation.kind == ObligationKind::Contents) return contents_differ(obligation.subject);
  const StepTerms step = terms_of(rule_.after[obligation.subject]);
  const z3::expr shaped = well_shaped(step);
  switch (obligation.kind) {
    case ObligationKind::Shape: return !shaped;
    case ObligationKind::Alignment: return shaped && !aligned(step);
    case ObligationKind::Bounds: return shaped && !in_bounds(step);
    default: visited_.emplace(step.spans.front().buffer, suspect_); return shaped && shared(step, suspect_);
  }
}

// The premise is about all bytes, and quantifiers are too slow. Assuming only some of its instances is sound.
void RuleEncoding::assume_no_overlap() {
  for (std::size_t index = 0; index < before_.size(); ++index) {
    if (!copies_within_a_buffer(rule_.before[index])) continue;
    separate({index, 0, 0});
    const StepTerms& copy = before_[index];
    if (copy.spans.front().plain) continue;
    for (const auto& [buffer, byte] : visited_) {
      if (buffer == copy.spans.front().buffer) math_.proof().assume(!shared(copy, byte));
    }
  }
}

void RuleEncoding::separate(const RowOverlap& rows) {
  const SpanTerms& to = before_[rows.step].spans.front();
  const SpanTerms& from = before_[rows.step].spans.back();
  const Polynomial written = to.offset + to.pitch * rows.to_row;
  const Polynomial read = from.offset + from.pitch * rows.from_row;
  math_.proof().assume(math_.at_most(to.rows, std::max(rows.to_row, rows.from_row)) ||
                       math_.at_most(written + to.width, read) || math_.at_most(read + to.width, written));
}

RuleInstance RuleEncoding::instance_of(const MonomialValues& model) const {
  const auto value_of = [&](const Polynomial& atom) { return model.at(atom.terms().begin()->first); };
  std::vector<std::int64_t> values(variables_.size());
  std::ranges::transform(variables_, values.begin(), value_of);
  return judge_instance(rule_, values, value_of(suspect_));
}

z3::expr RuleEncoding::weighs_at_most(std::int64_t weight) {
  Polynomial spare = weight;
  for (const Polynomial& variable : variables_) spare = spare - variable;
  for (const Polynomial& size : sizes_) spare = spare - size;
  return math_.term(spare) >= 0;
}

}  // namespace tileproof::smt
