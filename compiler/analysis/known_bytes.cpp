#include "compiler/analysis/known_bytes.h"

#include <algorithm>

#include "compiler/kernels/families.h"
#include "compiler/kernels/steps.h"
#include "compiler/kernels/strides.h"

namespace tileproof {
namespace {

MayHold holds_of(Pattern pattern) { return pattern.is_zero() ? kOnlyZero : kOtherBytes; }

/// On this trip, and as one row if its rows touch.
Span on_trip(const Footprint& where, std::int64_t trip) {
  Span span = where.span;
  span.offset += trip * where.step;
  return span.pitch == span.width ? plain_span({}, span.offset, span.rows * span.width) : span;
}

}  // namespace

KnownBytes::KnownBytes(const TileProgram& program)
    : program_(program), memories_(is_placed(program) ? program.machine.tiles : program.buffers.size()) {
  for (const Port& port : program.inputs) {
    const MayHold padding = padding_of(port) ? holds_of(port.pattern) : kJunkBytes;
    for (const Shard& shard : port.shards) write_elements(shard.buffer, values_of(port.type.element.format), padding);
  }
  for (const Span& span : program.kept) write(span, {{0, kOnlyZero}});
}

void KnownBytes::append(Runs& runs, Run run) {
  if (!runs.empty() && runs.back().begin == run.begin) runs.pop_back();
  if (run.holds != (runs.empty() ? kJunkBytes : runs.back().holds)) runs.push_back(run);
}

KnownBytes::Runs KnownBytes::gather(const Runs& memory, const Span& span) {
  Runs facts;
  auto next = memory.begin();
  for (std::int64_t row = 0; row < span.rows; ++row) {
    const Bytes begin = span.offset + row * span.pitch;
    next = std::ranges::upper_bound(next, memory.end(), begin, {}, &Run::begin);
    append(facts, {row * span.width, next == memory.begin() ? kJunkBytes : next[-1].holds});
    if (next == memory.end() || next->begin >= end_of(span)) break;
    for (; next != memory.end() && next->begin < begin + span.width; ++next)
      append(facts, {row * span.width + next->begin - begin, next->holds});
  }
  return facts;
}

void KnownBytes::scatter(Runs& memory, const Span& span, const Runs& facts) {
  const auto first = std::ranges::lower_bound(memory, span.offset, {}, &Run::begin);
  const auto last = std::ranges::upper_bound(memory, end_of(span), {}, &Run::begin);
  // The run before the span is rewritten too, so that `append` sees what it continues.
  const auto start = first == memory.begin() ? first : first - 1;
  Runs merged(start, first);
  Run old = merged.empty() ? Run{} : merged.back();
  Run fact;
  auto next_old = first;
  auto next_fact = facts.begin();
  for (std::int64_t row = 0; row < span.rows; ++row) {
    const Bytes begin = span.offset + row * span.pitch;
    const Bytes position = row * span.width;
    for (; next_old != last && next_old->begin < begin; ++next_old) append(merged, old = *next_old);
    for (; next_fact != facts.end() && next_fact->begin <= position; ++next_fact) fact = *next_fact;
    append(merged, {begin, fact.holds});
    for (; next_fact != facts.end() && next_fact->begin < position + span.width; ++next_fact) {
      fact = *next_fact;
      append(merged, {begin + fact.begin - position, fact.holds});
    }
    for (; next_old != last && next_old->begin <= begin + span.width; ++next_old) old = *next_old;
    append(merged, {begin + span.width, old.holds});
  }
  memory.insert(memory.erase(start, last), merged.begin(), merged.end());
}

KnownBytes::Runs KnownBytes::joined(const Runs& a, const Runs& b) {
  if (a == b) return a;
  Runs both;
  Run in_a;
  Run in_b;
  for (auto next_a = a.begin(), next_b = b.begin(); next_a != a.end() || next_b != b.end();) {
    const bool from_a = next_b == b.end() || (next_a != a.end() && next_a->begin <= next_b->begin);
    const Bytes begin = (from_a ? in_a = *next_a++ : in_b = *next_b++).begin;
    append(both, {begin, static_cast<MayHold>(in_a.holds | in_b.holds)});
  }
  return both;
}

KnownBytes::Runs KnownBytes::read(const Span& span) const {
  if (is_empty(span)) return {{0, kOnlyZero}};
  const Footprint where = footprint(program_, span);
  Runs facts = gather(memories_[where.memory], on_trip(where, 0));
  for (std::int64_t trip = 1; trip < trips_of(where); ++trip)
    facts = joined(facts, gather(memories_[where.memory], on_trip(where, trip)));
  return facts;
}

void KnownBytes::write(const Span& span, const Runs& facts) {
  if (is_empty(span)) return;
  const Footprint where = footprint(program_, span);
  Runs& memory = memories_[where.memory];
  if (trips_of(where) == 1) return scatter(memory, on_trip(where, 0), facts);
  // On any one trip, the places of the others keep what they hold.
  for (std::int64_t trip = 0; trip < trips_of(where); ++trip)
    scatter(memory, on_trip(where, trip), joined(facts, gather(memory, on_trip(where, trip))));
}

void KnownBytes::write_elements(BufferId buffer, MayHold logical, MayHold padding) {
  const Storage& storage = program_[buffer].storage;
  Runs facts;
  append(facts, {0, logical});
  const ByteSet padded = storage.logical == storage.physical ? ByteSet{} : padding_bytes(storage);
  for (const ByteRange& range : padded.ranges()) {
    append(facts, {range.begin, padding});
    append(facts, {range.end, logical});
  }
  write(whole_span(program_, buffer), facts);
}

MayHold KnownBytes::read_all(const std::vector<Span>& spans) const {
  MayHold all = kOnlyZero;
  for (const Span& span : spans) all |= summary(read(span));
  return all;
}

MayHold KnownBytes::summary(const Runs& facts) {
  MayHold all = facts.empty() || facts.front().begin > 0 ? kJunkBytes : kOnlyZero;
  for (const Run& run : facts) all |= run.holds;
  return all;
}

MayHold KnownBytes::at(MemoryId memory, const ByteSet& bytes) const {
  MayHold all = kOnlyZero;
  for (const ByteRange& range : bytes.ranges())
    all |= summary(gather(memories_[memory], plain_span({}, range.begin, range.end - range.begin)));
  return all;
}

MayHold KnownBytes::in(BufferId buffer, const ByteSet& bytes) const { return read_all(spans_of(bytes, buffer)); }

void KnownBytes::set(MemoryId memory, const ByteSet& bytes, MayHold holds) {
  for (const Span& span : spans_of(bytes, {})) scatter(memories_[memory], span, {{0, holds}});
}

void KnownBytes::execute(const Step& step) {
  if (const auto* fill = std::get_if<Fill>(&step)) return write(fill->span, {{0, holds_of(fill->value)}});
  if (const auto* copy = std::get_if<Copy>(&step)) return write(copy->to, read(copy->from));
  if (const auto* exchange = std::get_if<Exchange>(&step)) {
    // No transfer touches a byte that another writes.
    for (const Send& send : exchange->sends) {
      const Runs facts = read(send.from);
      for (const Span& to : send.to) write(to, facts);
    }
    return;
  }
  const Accesses touched = accesses(program_, step);
  const MayHold other = (read_all(touched.reads) & kJunkBytes) != 0 ? kJunkBytes : kOtherBytes;
  const auto* call = std::get_if<Call>(&step);
  if (call == nullptr) {
    for (const Span& to : touched.writes) write(to, {{0, other}});
    return;
  }
  const bool makes_values = other != kJunkBytes && call->kernel != Kernel::Pack;
  write_elements(call->result, makes_values ? values_of(program_[call->result].storage.element.format) : other,
                 reads_padding(program_, *call) ? other : kOnlyZero);
}

/// Runs up to the end of the enclosing loop, or of the program, and returns that step.
std::size_t KnownBytes::run_from(std::size_t first, const std::function<bool(std::size_t)>& before, bool in_loop) {
  std::size_t step = first;
  for (; step < program_.steps.size() && !std::holds_alternative<End>(program_.steps[step]); ++step) {
    const auto* repeat = std::get_if<Repeat>(&program_.steps[step]);
    if (repeat == nullptr) {
      if (before(step)) execute(program_.steps[step]);
      continue;
    }
    if (!in_loop) outer_trips_ = repeat->trips;
    // Round n starts from what may be so before any of the first n trips. They stop once that grows no more.
    const std::size_t body = step + 1;
    std::vector<Runs> entry = memories_;
    for (std::int64_t round = 1;; ++round) {
      step = run_from(body, before, true);
      if (round == repeat->trips || !widen(entry)) break;
      memories_ = entry;
    }
    if (!in_loop) outer_trips_ = 1;
  }
  return step;
}

bool KnownBytes::widen(std::vector<Runs>& entry) const {
  bool grew = false;
  for (std::size_t memory = 0; memory < entry.size(); ++memory) {
    Runs both = joined(entry[memory], memories_[memory]);
    grew = grew || both != entry[memory];
    entry[memory] = std::move(both);
  }
  return grew;
}

void KnownBytes::run(const std::function<bool(std::size_t)>& before) { run_from(0, before, false); }

}  // namespace tileproof
