#include "smt/validate/regions.h"

#include <queue>

namespace tileproof::smt {

Region region_of(const Span& span) {
  if (span.rows == 1 || span.pitch == span.width) return plain_region(span.offset, span.rows * span.width);
  return {span.offset, span.width, span.rows, span.pitch};
}

void append_range(std::vector<Region>& regions, Bytes begin, Bytes end) {
  if (!regions.empty()) {
    Region& last = regions.back();
    if (last.rows == 1 && last.end() == begin) {
      last = plain_region(last.offset, end - last.offset);
      return;
    }
    if (last.width == end - begin && (last.rows == 1 || last.row_begin(last.rows) == begin)) {
      if (last.rows++ == 1) last.pitch = begin - last.offset;
      return;
    }
  }
  regions.push_back(plain_region(begin, end - begin));
}

Location locate(const TileProgram& program, BufferId buffer, std::int64_t trip) {
  const Alias alias = resolve(program, buffer);
  const Buffer& root = program[alias.root];
  return {root.address ? static_cast<std::size_t>(root.tile) : index_of(alias.root),
          root.address.value_or(0) + alias.offset + trip * alias.step, alias.root};
}

std::optional<Collision> find_collision(std::span<const Use> uses, Budget& budget) {
  // A sweep over all rows in the order that they begin, which remembers the read and the write that reach furthest.
  using Row = std::pair<Bytes, std::size_t>;
  std::priority_queue<Row, std::vector<Row>, std::greater<>> next_rows;
  for (std::size_t use = 0; use < uses.size(); ++use) next_rows.emplace(uses[use].region.offset, use);
  Row write_end{0, 0};
  Row read_end{0, 0};
  while (!next_rows.empty()) {
    budget.tick();
    const auto [begin, use] = next_rows.top();
    next_rows.pop();
    const auto& [region, is_write] = uses[use];
    if (begin < write_end.first) return Collision{write_end.second, use, begin};
    if (is_write && begin < read_end.first) return Collision{use, read_end.second, begin};
    Row& reach = is_write ? write_end : read_end;
    reach = std::max(reach, Row{begin + region.width, use});
    if (begin + region.width < region.end()) next_rows.emplace(begin + region.pitch, use);
  }
  return std::nullopt;
}

}  // namespace tileproof::smt
