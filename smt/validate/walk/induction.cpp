#include "smt/validate/walk/induction.h"

#include "compiler/ir/step_queries.h"

namespace tileproof::smt {
namespace {

constexpr std::int64_t kFewestTrips = 3;

/// A recurrence is kept element by element, where the walk of every trip may need only a few runs.
constexpr std::size_t kMostCarried = std::size_t{1} << 25;

}  // namespace

std::span<const Step> loop_body(const TileProgram& program, std::size_t repeat) {
  return std::span(program.steps).subspan(repeat + 1, end_of_statement(program.steps, repeat) - repeat - 2);
}

void for_each_written(const TileProgram& program, std::span<const Step> steps,
                      const std::function<void(const Span&)>& visit) {
  const auto written = [&](const Span& span) {
    if (!is_empty(span)) visit(span);
  };
  const Overloaded writes{[&](const Fill& fill) { written(fill.span); },
                          [&](const Copy& copy) { written(copy.to); },
                          [&](const Exchange& exchange) {
                            for (const Send& send : exchange.sends) std::ranges::for_each(send.to, written);
                          },
                          [&](const Call& call) { written(whole_span(program, call.result)); },
                          [&](const Opaque& call) { std::ranges::for_each(call.to, written); },
                          [](const Repeat&) {},
                          [](const End&) {}};
  for (const Step& step : steps) std::visit(writes, step);
}

bool is_uniform(const TileProgram& program, std::size_t repeat) {
  if (std::get<Repeat>(program.steps[repeat]).trips < kFewestTrips) return false;
  bool moves = false;
  for_each_written(program, loop_body(program, repeat),
                   [&](const Span& span) { moves = moves || resolve(program, span.buffer).step != 0; });
  return !moves;
}

bool is_uniform(const Op& repeat) { return repeat.trips >= kFewestTrips; }

std::vector<std::int64_t> uniform_loops(const Program& program) {
  std::vector<std::int64_t> trips;
  if (const auto* graph = std::get_if<Graph>(&program)) {
    int depth = 0;
    for (const Op& op : graph->ops) {
      if (op.kind == OpKind::Repeat && depth++ == 0 && is_uniform(op)) trips.push_back(op.trips);
      if (op.kind == OpKind::End) --depth;
    }
    return trips;
  }
  const TileProgram& tiles = std::get<TileProgram>(program);
  for (std::size_t index = 0; index < tiles.steps.size(); ++index) {
    const auto* repeat = std::get_if<Repeat>(&tiles.steps[index]);
    if (repeat == nullptr) continue;
    if (is_uniform(tiles, index)) trips.push_back(repeat->trips);
    index += loop_body(tiles, index).size();
  }
  return trips;
}

Labels across_trips(Terms& terms, const GenericLoop& loop, const std::function<Labels(std::int64_t)>& on_trip) {
  Labels later = on_trip(loop.trips - 1);
  for (std::int64_t trip = loop.trips - 2; trip >= loop.first; --trip) {
    later = terms.on_trip(loop, trip, on_trip(trip), later);
  }
  return later;
}

bool Recurrence::add(const Labels& entry, const Labels& exit, const Terms& terms, Budget& budget) {
  if (entry.size() != exit.size()) throw InternalError("a carried place has changed its size");
  bool kept = true;
  zip(entry, exit, [&](Run was, Run is, std::int64_t /*position*/) {
    budget.tick();
    if (!kept || terms.has_junk(was.term)) return;
    if (was.term == Term::Zero) {
      kept = is.term == Term::Zero;
      return;
    }
    kept = !terms.has_junk(is.term) && pairs_.size() + was.count <= kMostCarried;
    if (!kept) return;
    budget.keep(was.count * sizeof(pairs_.front()));
    for (std::int64_t at = 0; at < was.count; ++at) pairs_.emplace_back(was.at(at), is.at(at));
  });
  return kept;
}

bool Recurrence::close(Budget& budget) {
  budget.tick(pairs_.size());
  std::ranges::sort(pairs_);
  pairs_.erase(std::ranges::unique(pairs_).begin(), pairs_.end());
  return std::ranges::adjacent_find(pairs_, {}, &std::pair<Label, Label>::first) == pairs_.end();
}

std::optional<Recurrence> Recurrence::mapped(const std::function<Labels(const Labels&)>& form, Budget& budget) const {
  Labels entries;
  Labels exits;
  for (const auto& [entry, exit] : pairs_) {
    entries.append(repeated(entry));
    exits.append(repeated(exit));
  }
  const Labels new_entries = form(entries);
  Recurrence result;
  zip(new_entries, form(exits), [&](Run was, Run is, std::int64_t /*position*/) {
    for (std::int64_t at = 0; at < was.count; ++at) result.pairs_.emplace_back(was.at(at), is.at(at));
  });
  return result.close(budget) ? std::optional(std::move(result)) : std::nullopt;
}

bool Recurrence::agrees_with(const Recurrence& other) const {
  auto theirs = other.pairs_.begin();
  for (const auto& [entry, exit] : pairs_) {
    while (theirs != other.pairs_.end() && theirs->first < entry) ++theirs;
    if (theirs != other.pairs_.end() && theirs->first == entry && theirs->second != exit) return false;
  }
  return true;
}

bool agree(const Recurrences& a, const Recurrences& b) {
  return std::ranges::all_of(a, [&](const auto& own) {
    const auto other = b.find(own.first);
    return other == b.end() || own.second.agrees_with(other->second);
  });
}

}  // namespace tileproof::smt
