#include "compiler/passes/occupancy.h"

#include <bit>

namespace tileproof {
namespace {

/// Below this, scanning a list is faster than building the trees.
constexpr std::size_t kFewRanges = 4096;

void join(std::map<Bytes, Bytes>& ranges, AddressRange range) {
  auto next = ranges.upper_bound(range.begin);
  const bool continues = next != ranges.begin() && std::prev(next)->second >= range.begin;
  Bytes& end = (continues ? std::prev(next) : ranges.emplace_hint(next, range.begin, range.end))->second;
  end = std::max(end, range.end);
  for (; next != ranges.end() && next->first <= end; next = ranges.erase(next)) end = std::max(end, next->second);
}

/// Visits the fewest nodes that together have just the leaves from `first` to `last`.
template <typename Visit>
void for_each_cover(std::int64_t first, std::int64_t last, const Visit& visit) {
  for (std::int64_t end = last + 1; first < end; first /= 2, end /= 2) {
    if (first % 2 == 1) visit(first++);
    if (end % 2 == 1) visit(--end);
  }
}

}  // namespace

Occupancy::Occupancy(std::int64_t steps)
    : leaves_(static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(steps + 2)))) {}

void Occupancy::add(Lifetime lifetime, AddressRange range) {
  if (lifetime.first > lifetime.last) return;
  recent_.emplace_back(lifetime, range);
  if (lasting_.empty() && recent_.size() < kFewRanges) return;
  for (const auto& entry : recent_) {
    const Lifetime during = entry.first;
    for_each_cover(leaf(during.first), leaf(during.last),
                   [&](std::int64_t node) { join(lasting_[node], entry.second); });
    for (std::int64_t node = leaf(during.first); node > 0; node /= 2) join(beginning_[node], entry.second);
  }
  recent_.clear();
}

void Occupancy::collect(Lifetime lifetime, std::vector<AddressRange>& taken) const {
  for (const auto& [during, range] : recent_) {
    if (overlap(during, lifetime)) taken.push_back(range);
  }
  if (lasting_.empty() || lifetime.first > lifetime.last) return;
  const auto take = [&](const Tree& tree, std::int64_t node) {
    const auto found = tree.find(node);
    if (found == tree.end()) return;
    for (const auto& [begin, end] : found->second) taken.push_back({begin, end});
  };
  for (std::int64_t node = leaf(lifetime.first); node > 0; node /= 2) take(lasting_, node);
  for_each_cover(leaf(lifetime.first), leaf(lifetime.last), [&](std::int64_t node) { take(beginning_, node); });
}

}  // namespace tileproof
