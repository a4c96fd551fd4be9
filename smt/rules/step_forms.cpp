// When a step of a rule is well formed: the table of steps in docs/tile-programs.md, on symbols.
#include "compiler/kernels/fill.h"
#include "compiler/kernels/transfer.h"
#include "smt/rules/buffer_terms.h"

namespace tileproof::smt::rules {
namespace {

using Kind = RuleStep::Kind;

Bytes word_of(Kind kind) {
  if (kind == Kind::Fill) return kFillWordBytes;
  return kind == Kind::Copy ? kCopyWordBytes : (kind == Kind::Exchange ? kExchangeWordBytes : 1);
}

class StepReader {
 public:
  StepReader(Encoding& encoding, const Buffers& buffers, const RuleStep& step)
      : in_(encoding),
        math_(encoding.math()),
        buffers_(buffers),
        step_(step),
        subject_(to_text(encoding.rule, step)),
        terms_{&step},
        shaped_(in_.truth(true)),
        aligned_(shaped_),
        in_bounds_(shaped_) {}

  StepTerms read(Bytes word) && {
    if (step_.kind == Kind::Kernel) {
      kernel();
    } else {
      for (const RuleTransfer& transfer : step_.transfers) add(transfer, word);
      in_.need({"shape", subject_}, shaped_);
      in_.need({"alignment", subject_}, aligned_);
      in_.need({"bounds", subject_}, in_bounds_);
      if (const Formula* formula = formula_of(in_.rule.machine, step_.callee)) formula_operands(*formula);
    }
    tiles();
    overlaps();
    return std::move(terms_);
  }

 private:
  z3::expr empty(const SpanTerms& span) { return math_.equal(span.width, 0) || math_.equal(span.rows, 0); }
  const Polynomial& tile(const SpanTerms& span) const { return buffers_[span.root].tile; }

  SpanTerms span_of(const RuleSpan& written, Bytes word) {
    const BufferTerms& buffer = buffers_[written.buffer];
    const Polynomial low = in_.integer(written.low, shaped_);
    SpanTerms span{buffer.root, buffer.offset + low, in_.integer(written.high, shaped_) - low};
    span.rows = written.stride ? in_.integer(written.stride->rows, shaped_) : 1;
    span.pitch = written.stride ? in_.integer(written.stride->pitch, shaped_) : span.width;
    const z3::expr is_empty = empty(span);
    shaped_ = shaped_ && math_.at_most(0, span.width) && math_.at_most(0, span.rows) &&
              (is_empty || math_.at_most(span.width, span.pitch));
    if (word > 1) {
      aligned_ = aligned_ && (is_empty || (math_.divisible(low, word) && math_.divisible(span.width, word) &&
                                           math_.divisible(span.pitch, word)));
    }
    const Polynomial end = low + (span.rows - 1) * span.pitch + span.width;
    in_bounds_ = in_bounds_ && (is_empty || (math_.at_most(0, low) && math_.at_most(end, buffer.size)));
    return span;
  }

  void add(const RuleTransfer& written, Bytes word) {
    auto& [to, from] = terms_.transfers.emplace_back();
    for (const RuleSpan& span : written.to) to.push_back(span_of(span, word));
    for (const RuleSpan& span : written.from) from.push_back(span_of(span, word));
    if (step_.kind != Kind::Copy && step_.kind != Kind::Exchange) return;
    for (const SpanTerms& span : to)
      shaped_ = shaped_ && math_.equal(span.width, from[0].width) && math_.equal(span.rows, from[0].rows);
  }

  void formula_operands(const Formula& formula) {
    const std::vector<const RuleSpan*> written = spans_of(step_);
    std::vector<SpanTerms> spans = terms_.transfers[0].from;
    spans.insert(spans.begin(), terms_.transfers[0].to[0]);
    Polynomials counts;
    for (std::size_t index = 0; index < spans.size(); ++index) {
      const SpanTerms& span = spans[index];
      const Bytes size = element_bytes(buffers_[written[index]->buffer].element);
      in_.need({"operands", subject_}, math_.divisible(span.offset, size) && math_.divisible(span.width, size) &&
                                           (math_.at_most(span.rows, 1) || math_.divisible(span.pitch, size)));
      counts.push_back(span.rows * in_.paths.divide(span.width, size).quotient);
      z3::expr fits = math_.equal(counts.back(), counts[0]);
      if (formula.fold && index > 0) {
        const Polynomial left_over = in_.paths.divide(counts.back(), counts[0]).remainder;
        fits = fits || (in_.positive({counts[0], counts.back()}) && math_.equal(left_over, 0));
      }
      in_.need({"operands", subject_}, fits);
    }
  }

  void kernel() {
    const Call& call = step_.kernel;
    auto& [to, from] = terms_.transfers.emplace_back();
    to.push_back(buffers_[index_of(call.result)].whole());
    for (const BufferId operand : call.operands) from.push_back(buffers_[index_of(operand)].whole());
    const z3::expr taken = takes(in_, buffers_, call);
    in_.need({"operands", subject_}, !taken.is_false());
    in_.need({"operands", subject_}, taken);
    if (call.kernel != Kernel::Gemm) return;
    for (const SpanTerms& span : {to[0], from[0], from[1]})
      aligned_ = aligned_ && math_.divisible(span.offset, in_.rule.machine.gemm_align);
    in_.need({"alignment", subject_}, aligned_);
  }

  void tiles() {
    for (const auto& [to, from] : terms_.transfers) {
      z3::expr together = in_.truth(true);
      bool may_differ = false;
      for (const auto* spans : {&to, &from}) {
        for (const SpanTerms& span : *spans) {
          together = together && math_.equal(tile(span), tile(to[0]));
          may_differ = may_differ || tile(span) != tile(to[0]);
        }
      }
      // A send has a receiver on another tile just if its spans are not all on one.
      if (step_.kind == Kind::Exchange) in_.need({"operands", subject_}, !together);
      if (step_.kind != Kind::Exchange && may_differ) in_.need({"operands", subject_}, together);
    }
  }

  z3::expr same_bytes(const SpanTerms& a, const SpanTerms& b) {
    if (a.root != b.root) return in_.truth(false);
    const auto dense = [&](const SpanTerms& span) {
      return math_.at_most(span.rows, 1) || math_.at_most(span.pitch, span.width);
    };
    return !empty(a) && math_.equal(a.rows * a.width, b.rows * b.width) && math_.equal(a.offset, b.offset) &&
           ((dense(a) && dense(b)) || (math_.equal(a.width, b.width) && math_.equal(a.pitch, b.pitch)));
  }

  void overlaps() {
    std::vector<SpanTerms> written;
    for (const auto& transfer : terms_.transfers) {
      for (const SpanTerms& span : transfer.to) {
        for (const SpanTerms& other : written) need_apart({other, span, in_.truth(false)});
        written.push_back(span);
      }
    }
    for (const auto& [to, from] : terms_.transfers) {
      for (std::size_t operand = 0; operand < from.size(); ++operand) {
        z3::expr in_place = in_.truth(false);
        if (step_.kind == Kind::Kernel)
          in_place = may_overwrite(in_, buffers_, step_.kernel, operand) && same_bytes(to[0], from[operand]);
        for (const SpanTerms& span : to) {
          if (step_.kind == Kind::Call) in_place = in_place || same_bytes(span, from[operand]);
        }
        for (const SpanTerms& span : written) need_apart({span, from[operand], in_place});
      }
    }
  }

  void need_apart(const Apart& spans) {
    const auto& [a, b, exempt] = spans;
    if (a.root != b.root) return;
    const z3::expr first_rows_apart = exempt || empty(a) || empty(b) || math_.at_most(a.offset + a.width, b.offset) ||
                                      math_.at_most(b.offset + b.width, a.offset);
    if (a.rows == 1 && b.rows == 1 && (!in_.demand || in_.apart.empty()))
      return in_.need({"overlap", subject_}, first_rows_apart);
    if (!in_.demand) {
      in_.paths.assume(first_rows_apart);
      return in_.apart.push_back(spans);
    }
    in_.demand({"overlap", subject_}, [&] {
      const Polynomial byte = in_.math().unknown("byte");
      in_.paths.assume(clash_at(in_, spans, byte));
      for (const Apart& known : in_.apart) {
        if (known.a.root == spans.a.root) in_.paths.assume(!clash_at(in_, known, byte));
      }
      return false;
    });
  }

  Encoding& in_;
  Arithmetic& math_;
  const Buffers& buffers_;
  const RuleStep& step_;
  std::string subject_;
  StepTerms terms_;
  z3::expr shaped_, aligned_, in_bounds_;
};

}  // namespace

std::vector<StepTerms> read_steps(Encoding& encoding, const Buffers& buffers, const std::vector<RuleStep>& steps) {
  return map_each(steps,
                  [&](const RuleStep& step) { return StepReader(encoding, buffers, step).read(word_of(step.kind)); });
}

SpanTerms read_zeros(Encoding& encoding, const Buffers& buffers, const RuleSpan& span) {
  const RuleStep fill{Kind::Fill, {{{span}}}};
  return StepReader(encoding, buffers, fill).read(kCopyWordBytes).transfers[0].to[0];
}

}  // namespace tileproof::smt::rules
