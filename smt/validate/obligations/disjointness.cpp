#include "smt/validate/obligations/disjointness.h"

namespace tileproof::smt {
namespace {

/// Up to this many uses of one memory are one question.
constexpr std::size_t kFewUses = 4;

/// More than those are cut wherever all earlier uses end before the next begins: between buffers, so that a question
/// does not depend on placement, and within a buffer when it has grown to this size.
constexpr std::size_t kUsesPerQuestion = 16;

struct Located {
  Location location;
  Use use;
  BufferId buffer;
};

/// `cleared` is the last list that had no collision. Replicas follow one another, and have the same uses.
std::optional<Collision> find_new_collision(std::span<const Use> uses, std::vector<Use>& cleared, Budget& budget) {
  constexpr std::size_t kWorthKeeping = 8;
  if (std::ranges::equal(uses, cleared)) return std::nullopt;
  const auto collision = find_collision(uses, budget);
  if (!collision && uses.size() >= kWorthKeeping) cleared.assign(uses.begin(), uses.end());
  return collision;
}

/// `all_apart` says that the sweep of the whole memory found no collision.
void pose_group(std::span<const Located> group, bool all_apart, const char* name, Obligations& obligations,
                Budget& budget) {
  Disjoint question;
  question.uses.reserve(group.size());
  for (const Located& located : group) {
    const Use use{located.use.region.shifted(-group.front().use.region.offset), located.use.is_write};
    if (use.is_write || question.uses.empty() || question.uses.back() != use) question.uses.push_back(use);
  }
  if (question.uses.size() < 2 || std::ranges::none_of(question.uses, &Use::is_write)) return;
  const bool holds = all_apart || !find_collision(question.uses, budget);
  obligations.pose(name, std::move(question), holds);
}

/// The uses are those of one memory, in the order that they begin.
void pose_questions(std::span<const Located> uses, bool all_apart, const char* name, Obligations& obligations,
                    Budget& budget) {
  std::size_t first = 0;
  Bytes reach = 0;
  for (std::size_t next = 1; next < uses.size() && uses.size() > kFewUses; ++next) {
    reach = std::max(reach, uses[next - 1].use.region.end());
    if (uses[next].use.region.offset < reach) continue;
    if (uses[next].location.root == uses[first].location.root && next - first < kUsesPerQuestion) continue;
    pose_group(uses.subspan(first, next - first), all_apart, name, obligations, budget);
    first = next;
  }
  pose_group(uses.subspan(first), all_apart, name, obligations, budget);
}

/// Calls `visit(uses, their regions)` on each memory in which something could collide, until it returns false.
bool each_memory(std::vector<Located> all, Budget& budget, const auto& visit) {
  budget.tick(all.size());
  std::ranges::sort(all, [](const Located& a, const Located& b) {
    if (a.location.memory != b.location.memory) return a.location.memory < b.location.memory;
    return std::tie(a.use, a.buffer) < std::tie(b.use, b.buffer);
  });
  std::vector<Use> regions;
  for (auto first = all.begin(); first != all.end();) {
    const std::size_t memory = first->location.memory;
    const auto last = std::find_if(first, all.end(), [&](const Located& at) { return at.location.memory != memory; });
    const std::span<const Located> group(first, last);
    first = last;
    regions.clear();
    for (const Located& located : group) regions.push_back(located.use);
    if (regions.size() < 2 || std::ranges::none_of(regions, &Use::is_write)) continue;
    if (!visit(group, regions)) return false;
  }
  return true;
}

std::vector<Located> located_on(std::int64_t trip, const TileProgram& program, std::span<const SpanUse> uses) {
  std::vector<Located> all;
  all.reserve(uses.size());
  for (const auto& [span, is_write] : uses) {
    const Location location = locate(program, span.buffer, trip);
    all.push_back({location, {region_of(span).shifted(location.address), is_write}, span.buffer});
  }
  return all;
}

}  // namespace

std::optional<SharedByte> find_shared_byte(const TileProgram& program, std::span<const SpanUse> uses, std::int64_t trip,
                                           const char* name, Obligations& obligations, Budget& budget) {
  std::optional<SharedByte> shared;
  std::vector<Use> cleared;
  const auto is_disjoint = [&](std::span<const Located> group, std::span<const Use> regions) {
    // The verdict comes from one sweep of the whole memory, and so does not rest on how the questions were cut.
    const auto collision = find_new_collision(regions, cleared, budget);
    pose_questions(group, !collision, name, obligations, budget);
    if (!collision) return true;
    const Located& writer = group[collision->writer];
    const Located& other = group[collision->other];
    shared = {writer.buffer, collision->byte - writer.location.address, other.buffer,
              collision->byte - other.location.address};
    return false;
  };
  each_memory(located_on(trip, program, uses), budget, is_disjoint);
  return shared;
}

bool are_far_apart(const TileProgram& program, std::span<const SpanUse> uses, std::int64_t trips, const char* name,
                   Obligations& obligations, Budget& budget) {
  std::vector<Located> all = located_on(0, program, uses);
  for (auto& [location, use, buffer] : all) {
    const Bytes travel = locate(program, buffer, trips - 1).address - location.address;
    if (travel != 0) use.region = plain_region(use.region.offset, use.region.end() - use.region.offset + travel);
  }
  std::vector<Use> cleared;
  return each_memory(std::move(all), budget, [&](std::span<const Located> group, std::span<const Use> regions) {
    if (find_new_collision(regions, cleared, budget)) return false;
    pose_questions(group, true, name, obligations, budget);
    return true;
  });
}

}  // namespace tileproof::smt
