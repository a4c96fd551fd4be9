// A sweep over rows in ascending position. A row meets an earlier one exactly when it begins before that one ends, so
// it is enough to remember the written row and the read row that reach furthest.
#include "interp/tile/collisions.h"

#include <algorithm>
#include <limits>
#include <queue>

namespace tileproof::interp {
namespace {

/// A row of a span, standing also for the rows after it.
struct Row {
  Bytes begin = 0;
  std::int64_t further_rows = 0;
  const Access* access = nullptr;

  Bytes end() const { return begin + access->span->width; }

  /// The order of the accesses breaks ties, so that every standard library reports the same pair.
  friend bool operator>(const Row& a, const Row& b) {
    return a.begin != b.begin ? a.begin > b.begin : a.access > b.access;
  }
};

/// Hands out rows in ascending position, but for some that can meet nothing.
class RowQueue {
 public:
  explicit RowQueue(std::vector<Row> first_rows) : unopened_(std::move(first_rows)) {
    std::sort(unopened_.begin(), unopened_.end(), std::greater<>());
  }

  bool empty() const { return unopened_.empty() && open_.empty(); }

  Row pop() {
    const Row row = front();
    if (open_is_next()) {
      open_.pop();
    } else {
      unopened_.pop_back();
    }
    if (row.further_rows > 0 && !empty()) {
      // If this row meets no earlier one, nor do those after it. Those that end before the next span begins meet no
      // later one either.
      const Bytes pitch = row.access->span->pitch;
      const std::int64_t skip = std::max<Bytes>(front().begin - row.end(), 0) / pitch + 1;
      if (skip <= row.further_rows) open_.push({row.begin + skip * pitch, row.further_rows - skip, row.access});
    }
    return row;
  }

 private:
  bool open_is_next() const { return !open_.empty() && (unopened_.empty() || unopened_.back() > open_.top()); }
  const Row& front() const { return open_is_next() ? open_.top() : unopened_.back(); }

  std::vector<Row> unopened_;  ///< The lowest last.
  std::priority_queue<Row, std::vector<Row>, std::greater<>> open_;
};

/// No row that begins here or later is the first to meet another. If all spans have one pitch, and two later rows meet,
/// so do the rows before them: the first collision has a first row in it.
Bytes horizon_of(std::span<const Row> first_rows) {
  Bytes horizon = std::numeric_limits<Bytes>::min();
  std::optional<Bytes> pitch;
  for (const Row& row : first_rows) {
    horizon = std::max(horizon, row.end());
    if (row.further_rows == 0) continue;
    if (pitch && pitch != row.access->span->pitch) return std::numeric_limits<Bytes>::max();
    pitch = row.access->span->pitch;
  }
  return horizon;
}

}  // namespace

std::optional<Collision> find_collision(const AddressMap& map, std::span<const Access> accesses, std::int64_t trip) {
  const auto base = [&](const Access& access) { return map.position(access.span->buffer, trip); };
  const auto collision = [&](const Access& writer, const Access& other, Bytes position) {
    return Collision{writer, position - base(writer), other, position - base(other)};
  };

  std::vector<Row> first_rows;
  first_rows.reserve(accesses.size());
  for (const Access& access : accesses) {
    const Span& span = *access.span;
    if (!is_empty(span)) first_rows.push_back({base(access) + span.offset, span.rows - 1, &access});
  }

  const Bytes horizon = horizon_of(first_rows);
  Row written;
  Row read;
  for (RowQueue queue(std::move(first_rows)); !queue.empty();) {
    const Row row = queue.pop();
    if (row.begin >= horizon) break;
    const auto meets = [&](const Row& earlier) { return earlier.access != nullptr && row.begin < earlier.end(); };
    if (meets(written)) return collision(*written.access, *row.access, row.begin);
    if (row.access->writes) {
      if (meets(read)) return collision(*row.access, *read.access, row.begin);
      written = row;
    } else if (read.access == nullptr || row.end() > read.end()) {
      read = row;
    }
  }
  return std::nullopt;
}

}  // namespace tileproof::interp
