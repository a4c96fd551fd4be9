// Why a proved rule may be applied. The steps and sends that a match looks past touch none of its bytes, so they
// commute with both sides, and the matched steps may be taken as neighbours. They are safe, so `before` is well formed;
// and different names are separate memory. The claim then leaves only the scratch bytes that either side writes to
// differ, and nothing reads those before writing them.
#include "compiler/passes/rules/apply_rule.h"

#include <algorithm>

#include "compiler/analysis/footprint.h"
#include "compiler/ir/step_queries.h"
#include "compiler/kernels/steps.h"
#include "compiler/passes/rules/match_steps.h"
#include "compiler/passes/rules/rule_premises.h"

namespace tileproof {
namespace {

using Kind = RuleStep::Kind;

// These keep the sweep linear in the length of the program.
constexpr std::size_t kLookahead = 256;  ///< Steps that might be the next, from the first matched one.
constexpr int kTriesPerStep = 1024;

/// Only a false rule makes a span that fails this.
bool lies_in_buffer(const TileProgram& program, const Span& span) {
  if (span.width < 0 || span.rows < 0) return false;
  const Buffer& buffer = program[span.buffer];
  if (buffer.view &&
      !lies_in_buffer(program, plain_span(buffer.view->parent, buffer.view->offset, allocated_bytes(buffer.storage))))
    return false;
  const __int128_t end = __int128_t{span.rows - 1} * span.pitch + span.offset + span.width;
  return is_empty(span) || (span.offset >= 0 && span.pitch >= span.width && end <= allocated_bytes(buffer.storage));
}

/// What now stands at one place of the program. All its parts commute.
struct Slot {
  std::optional<Step> open{};             ///< It may still be matched.
  std::vector<std::vector<Step>> made{};  ///< What rewrites have put here.

  /// With one barrier for what is left of an exchange, and for the exchanges that begin the rewrites.
  std::vector<Step> steps() const {
    std::vector<Step> all;
    if (open) all.push_back(*open);
    for (const std::vector<Step>& group : made) {
      auto* first = all.empty() ? nullptr : std::get_if<Exchange>(&all.front());
      const auto* more = group.empty() || first == nullptr ? nullptr : std::get_if<Exchange>(&group.front());
      if (more != nullptr) first->sends.insert(first->sends.end(), more->sends.begin(), more->sends.end());
      all.insert(all.end(), group.begin() + (more != nullptr ? 1 : 0), group.end());
    }
    return all;
  }
};

struct Match : StepMatch {
  std::vector<std::size_t> places{};
  std::vector<std::vector<std::size_t>> sends{};  ///< For each place, those of its exchange that are matched.
};

class Sweep {
 public:
  Sweep(TileProgram& program, const Rule& rule, const PassContext& context)
      : program_(program),
        rule_(rule),
        context_(context),
        matcher_(program, rule, context),
        index_(program),
        final_bytes_(program) {
    for (const auto* side : {&rule.before, &rule.after}) {
      for (const RuleStep& step : *side) {
        has_exchange_ = has_exchange_ || step.kind == Kind::Exchange;
        is_priced_ = is_priced_ && (step.kind == Kind::Fill || step.kind == Kind::Copy);
      }
    }
    for (std::size_t place = 0; place < program.steps.size(); ++place) {
      const Step& step = program.steps[place];
      slots_.push_back({step});
      if (!is_loop_marker(step) && (has_exchange_ || !std::holds_alternative<Exchange>(step)))
        neighbours_[group_of(step)].push_back(place);
    }
  }

  /// Whether it rewrote anything.
  bool run() && {
    bool changed = false;
    for (std::size_t place = 0; place < slots_.size(); ++place) {
      const Match none{{.buffers = std::vector<std::optional<BufferId>>(rule_.buffers.size())}};
      next_send_ = 0;
      for (tries_ = kTriesPerStep; !broken_ && try_step(none, place); tries_ = kTriesPerStep) changed = true;
    }
    program_.steps = steps_of(slots_, 0, slots_.size());
    return changed;
  }

 private:
  Tile group_of(const Step& step) const { return has_exchange_ ? 0 : tile_of(program_, step); }

  static std::vector<Step> steps_of(const std::vector<Slot>& slots, std::size_t first, std::size_t end) {
    std::vector<Step> steps;
    for (; first < end; ++first) std::ranges::move(slots[first].steps(), std::back_inserter(steps));
    return steps;
  }

  /// Takes the step at `place` as the next of `before`, and goes on from there.
  bool try_step(Match match, std::size_t place) {
    if (!slots_[place].open || !matcher_.add_step(match, *slots_[place].open)) return false;
    match.places.push_back(place);
    match.sends.emplace_back();
    return go_on(match);
  }

  bool go_on(const Match& match) {
    if (--tries_ < 0) return false;
    const RuleStep& pattern = rule_.before[match.steps.size() - 1];
    const bool lacks_sends = pattern.kind == Kind::Exchange && match.sends.back().size() < pattern.transfers.size();
    if (!lacks_sends && match.steps.size() == rule_.before.size())
      return matcher_.find(match, [&](RuleValues values) { return rewrite(match, values); });
    return matcher_.may_match(match) && (lacks_sends ? try_sends(match) : extend(match));
  }

  /// Those that name a buffer which the next send must name; or else the first few.
  std::vector<std::size_t> send_candidates(const Match& match, const std::vector<Send>& sends) {
    const auto [by_buffer, is_new] = sends_by_buffer_.try_emplace(match.places.back());
    for (std::size_t index = 0; is_new && index < sends.size(); ++index) {
      by_buffer->second[sends[index].from.buffer].push_back(index);
      for (const Span& to : sends[index].to) by_buffer->second[to.buffer].push_back(index);
    }
    const RuleTransfer& pattern = rule_.before[match.steps.size() - 1].transfers[match.sends.back().size()];
    for (const RuleSpan* span : {&pattern.to[0], &pattern.from[0]}) {
      if (const auto buffer = match.buffers[span->buffer]) return by_buffer->second[*buffer];
    }
    return numbers_from<std::size_t>(0, static_cast<std::int64_t>(std::min(sends.size(), kLookahead)));
  }

  bool try_sends(const Match& match) {
    const std::vector<Send>& sends = std::get<Exchange>(*slots_[match.places.back()].open).sends;
    const auto goes_on_with = [&](std::size_t index) {
      Match longer = match;
      if (std::ranges::count(match.sends.back(), index) > 0 || !matcher_.add_send(longer, sends[index])) return false;
      longer.sends.back().push_back(index);
      return go_on(longer);
    };
    if (match.steps.size() > 1 || !match.sends[0].empty())
      return std::ranges::any_of(send_candidates(match, sends), goes_on_with);
    for (; next_send_ < sends.size(); ++next_send_) {
      tries_ = kTriesPerStep;
      if (!goes_on_with(next_send_)) continue;
      // The matched sends have left the exchange.
      next_send_ -= std::min(next_send_, rule_.before[0].transfers.size());
      return true;
    }
    return false;
  }

  /// Where the next step may be. Among the steps of all tiles, a buffer that it must name narrows the search.
  std::vector<std::size_t> candidates(const Match& match) const {
    std::vector<std::size_t> found;
    const auto add = [&](std::size_t place) {
      if (slots_[place].open && (found.empty() || found.back() != place)) found.push_back(place);
      return found.size() < kLookahead;
    };
    for (const RuleSpan* span : spans_of(rule_.before[match.steps.size()])) {
      if (!has_exchange_ || !match.buffers[span->buffer]) continue;
      const MemoryId memory = footprint(program_, allocated_span(program_, *match.buffers[span->buffer])).memory;
      for (const Touch& touch : index_.of(memory, match.places.back() + 1, slots_.size())) {
        if (!add(touch.step)) break;
      }
      if (!found.empty()) return found;
    }
    const std::vector<std::size_t>& places = neighbours_.at(group_of(match.steps.front()));
    for (auto next = std::ranges::upper_bound(places, match.places.front()); next != places.end() && add(*next);)
      ++next;
    return found;
  }

  bool extend(const Match& match) {
    for (const std::size_t place : candidates(match)) {
      if (!context_.holds("same-loop", index_.in_one_stretch(match.places.front(), place))) break;
      if (place > match.places.back() && try_step(match, place)) return true;
    }
    return false;
  }

  /// All of its buffer, for a span that has no meaning.
  Footprint bytes_at(const Span& span) const {
    return footprint(program_, lies_in_buffer(program_, span) ? span : allocated_span(program_, span.buffer));
  }

  /// `others` are what is left at the matched places. They may read what the side only reads.
  bool untouched_between(const Match& match, const std::vector<Step>& others, const std::vector<Step>& side) const {
    bool clear = true;
    const auto check = [&](const Span& span, bool writes) {
      const Footprint where = bytes_at(span);
      for (const Touch& touch : index_.of(where.memory, match.places.front(), match.places.back()))
        clear = clear && (std::ranges::binary_search(match.places, touch.step) || !may_overlap(touch.where, where));
      for (const Step& other : others) {
        for_each_span(program_, other, [&](const Span& touched, bool is_write) {
          clear = clear && !((writes || is_write) && may_overlap(bytes_at(touched), where));
        });
      }
    };
    for (const Step& step : side) for_each_span(program_, step, check);
    return clear;
  }

  /// The program as it stands is the one to ask: on a later trip, `before` is among the steps that might read them.
  bool scratch_dies(const Match& match, const std::vector<RuleStep>& patterns, const std::vector<Step>& side) const {
    bool dies = true;
    for (std::size_t step = 0; step < side.size(); ++step) {
      const std::vector<const RuleSpan*> names = spans_of(patterns[step]);
      std::size_t position = 0;
      for_each_span(program_, side[step], [&](const Span& span, bool is_write) {
        const std::size_t name = names.empty() ? index_of(patterns[step].kernel.result) : names[position++]->buffer;
        if (!dies || !is_write || !rule_.buffers[root_of(rule_, name)].scratch) return;
        const Footprint where = bytes_at(span);
        const auto left = index_.follow(where.memory, reach(where), match.places.back(),
                                        [](const Touch&, const ByteSet&) { return false; });
        dies = context_.holds("scratch-not-read-later", left.has_value()) &&
               (!left || context_.holds("scratch-not-seen-by-host", !final_bytes_.meet(where.memory, *left)));
      });
    }
    return dies;
  }

  /// Of fills and copies. Nothing if a span is too large to price.
  std::optional<Cycles> cost(const std::vector<Step>& steps) const {
    constexpr __int128_t kLargest = __int128_t{1} << 40;
    Cycles sum = 0;
    for (const Step& step : steps) {
      const Span to = std::holds_alternative<Fill>(step) ? std::get<Fill>(step).span : std::get<Copy>(step).to;
      const __int128_t bytes = __int128_t{to.rows} * to.width;
      if (bytes > kLargest || bytes < -kLargest) return std::nullopt;
      sum += local_cycles(program_, step);
    }
    return sum;
  }

  /// The matched places, without what is matched.
  std::vector<Slot> remains(const Match& match) const {
    std::vector<Slot> left;
    for (std::size_t matched = 0; matched < match.places.size(); ++matched) {
      Slot& slot = left.emplace_back(slots_[match.places[matched]]);
      Exchange rest;
      const auto* exchange = std::get_if<Exchange>(&*slot.open);
      for (std::size_t index = 0; exchange != nullptr && index < exchange->sends.size(); ++index) {
        if (std::ranges::count(match.sends[matched], index) == 0) rest.sends.push_back(exchange->sends[index]);
      }
      slot.open = rest.sends.empty() ? std::nullopt : std::optional<Step>(std::move(rest));
    }
    return left;
  }

  /// It is asked of the rewritten program, since on a later trip the rewrite itself has run.
  bool zeros_hold(const Match& match, const std::vector<Slot>& left, const std::vector<Span>& zeros) const {
    std::vector<Slot> slots = slots_;
    for (std::size_t matched = 0; matched < left.size(); ++matched) slots[match.places[matched]] = left[matched];
    TileProgram rewritten = program_;
    rewritten.steps = steps_of(slots, 0, match.places.front());
    const std::size_t marker = rewritten.steps.size();
    rewritten.steps.emplace_back(Exchange{});
    std::ranges::move(steps_of(slots, match.places.front(), slots.size()), std::back_inserter(rewritten.steps));
    return are_zero_at(rewritten, marker, zeros);
  }

  bool rewrite(const Match& match, RuleValues values) {
    const std::size_t known = program_.buffers.size();
    std::vector<std::optional<BufferId>> buffers = match.buffers;
    if (add_new_buffers(program_, rule_, values, buffers)) {
      const std::vector<BufferId> ids = map_each(buffers, [](const auto& buffer) { return *buffer; });
      if (rewrite(match, values, ids)) return true;
    }
    program_.buffers.resize(known);
    return false;
  }

  bool rewrite(const Match& match, RuleValues values, std::span<const BufferId> buffers) {
    if (!aligns_gemms_as_proved(program_, rule_, buffers)) return false;
    std::vector<Step> after;
    bool is_wild = false;
    for (const RuleStep& pattern : rule_.after) {
      Evaluated<Step> made = instantiate(pattern, values, buffers);
      if (std::holds_alternative<NoValue>(made)) return false;
      const Step& step = after.emplace_back(std::get<Step>(std::move(made)));
      for_each_span(program_, step,
                    [&](const Span& span, bool) { is_wild = is_wild || !lies_in_buffer(program_, span); });
      is_wild = is_wild || (pattern.kind == Kind::Kernel && call_refusal(program_, std::get<Call>(step)));
      if (!is_wild && !obeys_memory_rules(program_, rule_, step, buffers)) return false;
    }
    if (is_priced_ && (!cost(after) || cost(after) > cost(match.steps))) return false;
    const std::optional<std::vector<Span>> zeros = stated_zeros(program_, rule_, values, buffers);
    std::vector<Slot> left = remains(match);
    const std::vector<Step> others = steps_of(left, 0, left.size());
    const bool legal = zeros &&
                       context_.holds("before-untouched-between", untouched_between(match, others, match.steps)) &&
                       context_.holds("after-untouched-between", untouched_between(match, others, after)) &&
                       untouched_between(match, others, {Opaque{.from = *zeros}}) &&
                       scratch_dies(match, rule_.before, match.steps) && scratch_dies(match, rule_.after, after);
    if (!legal) return false;

    const bool chains = after.size() == 1 && rule_.before.size() > 1 && left[0].steps().empty();
    if (chains) left[0] = {after[0]};
    if (!chains) left[0].made.push_back(after);
    if (!zeros->empty() && !is_wild && !context_.holds("stated-zeros", zeros_hold(match, left, *zeros))) return false;
    broken_ = is_wild;
    for (std::size_t matched = 0; matched < left.size(); ++matched) {
      const std::size_t place = match.places[matched];
      if (!broken_) {
        for (const Step& old : slots_[place].steps()) index_.replace(program_, place, old, {});
        index_.replace(program_, place, Exchange{}, left[matched].steps());
      }
      slots_[place] = std::move(left[matched]);
      sends_by_buffer_.erase(place);
    }
    return true;
  }

  TileProgram& program_;
  const Rule& rule_;
  const PassContext& context_;
  StepMatcher matcher_;
  TouchIndex index_;
  FinalBytes final_bytes_;
  std::vector<Slot> slots_;
  std::map<Tile, std::vector<std::size_t>>
      neighbours_;  ///< The places of each tile, or of all if the rule has several.
  std::map<std::size_t, std::map<BufferId, std::vector<std::size_t>>> sends_by_buffer_;  ///< By place, once asked for.
  std::size_t next_send_ = 0;  ///< Of the exchange at which a match is to begin.
  bool has_exchange_ = false;
  bool is_priced_ = true;
  int tries_ = 0;
  bool broken_ = false;  ///< The rule has made a step that no analysis can follow, so the sweep ends.
};

}  // namespace

TileProgram apply_rule(const TileProgram& program, const Rule& rule, const PassContext& context) {
  TileProgram result = program;
  return adopt_premises(result, rule, context) && Sweep(result, rule, context).run() ? result : program;
}

}  // namespace tileproof
