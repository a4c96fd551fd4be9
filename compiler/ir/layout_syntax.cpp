#include "compiler/ir/layout_syntax.h"

#include <fmt/format.h>

#include <algorithm>

namespace tileproof {
namespace {

constexpr std::int64_t kMaxShards = 1 << 20;

/// `3*16+4` is 16, 16, 16, 4.
Shape parse_runs(Scanner& scanner) {
  Shape runs;
  do {
    const Position where = scanner.position();
    std::int64_t count = 1;
    std::int64_t extent = scanner.integer_in(1, kMaxElements, "a part");
    if (scanner.accept("*")) {
      count = extent;
      extent = scanner.integer_in(1, kMaxElements, "a part");
    }
    if (std::ssize(runs) + count > kMaxShards) scanner.fail(where, fmt::format("more than {} parts", kMaxShards));
    runs.insert(runs.end(), count, extent);
  } while (scanner.accept("+"));
  return runs;
}

void print_runs(std::string& out, const Shape& runs) {
  for (std::size_t first = 0, end = 0; first < runs.size(); first = end) {
    while (end < runs.size() && runs[end] == runs[first]) ++end;
    if (first > 0) out += '+';
    if (end - first > 1) out += std::to_string(end - first) + '*';
    print_integer(out, runs[first]);
  }
}

}  // namespace

Shape parse_ranges(Scanner& scanner) {
  Shape values;
  scanner.expect("[");
  do {
    const Position where = scanner.position();
    const std::int64_t first = scanner.integer_in(0, kMaxElements - 1, "an entry");
    const std::int64_t end =
        scanner.accept(":") ? scanner.integer_in(first + 1, kMaxElements, "the end of a range") : first + 1;
    const std::int64_t step = scanner.accept(":") ? scanner.integer_in(1, kMaxElements, "a step") : 1;
    if (std::ssize(values) + (end - first) / step > kMaxShards)
      scanner.fail(where, fmt::format("more than {} entries", kMaxShards));
    for (std::int64_t value = first; value < end; value += step) values.push_back(value);
  } while (scanner.accept(","));
  scanner.expect("]");
  return values;
}

void print_ranges(std::string& out, std::string_view prefix, const Shape& values) {
  out += prefix;
  for (std::size_t first = 0; first < values.size();) {
    out += first == 0 ? '[' : ',';
    print_integer(out, values[first]);
    std::size_t end = first + 1;
    const std::int64_t step = end < values.size() ? values[end] - values[first] : 0;
    while (step > 0 && end < values.size() && values[end] - values[end - 1] == step) ++end;
    if (end - first < 3) {
      ++first;
      continue;
    }
    print_option(out, ":", values[end - 1] + 1);
    if (step != 1) print_option(out, ":", step);
    first = end;
  }
  out += ']';
}

bool LayoutOptions::parse(Scanner& scanner, std::string_view key) {
  if (std::ranges::find(kLayoutKeys, key) == kLayoutKeys.end()) return false;
  given_ = true;
  if (parse_order_option(scanner, key, layout_.order)) return true;
  if (key == "split") split_ = scanner.integers();
  if (key == "align") layout_.align = scanner.integers();
  if (key == "replicas") layout_.replicas = scanner.integer_in(1, kMaxShards, "replicas=");
  if (key == "tiles") {
    for (const std::int64_t tile : parse_ranges(scanner)) layout_.tiles.push_back(static_cast<Tile>(tile));
  }
  if (key == "parts") {
    scanner.expect("[");
    do {
      if (layout_.parts.size() == kMaxRank) scanner.fail(scanner.position(), "parts= has too many axes");
      layout_.parts.push_back(parse_runs(scanner));
    } while (scanner.accept(","));
    scanner.expect("]");
  }
  return true;
}

std::optional<Layout> LayoutOptions::finish(const TensorType& type, const Machine& machine) && {
  if (!given_) return std::nullopt;
  const std::size_t rank = type.shape.size();
  Layout layout = std::move(layout_);
  if (auto cause = order_defect(layout.order, type.element, rank)) throw InputError(*cause);
  const Shape granules = order_granules(layout.order, type.element, rank);
  if (layout.align.empty()) layout.align = granules;
  if (!split_.empty() && !layout.parts.empty()) throw InputError("give split= or parts=, not both");
  if (layout.parts.empty()) {
    const Shape ways = split_.empty() ? Shape(rank, 1) : split_;
    if (ways.size() != rank || std::ranges::min(ways) < 1 || std::ranges::max(ways) > kMaxShards) {
      throw InputError(fmt::format("split= needs a count of 1 to {} for each of the {} axes", kMaxShards, rank));
    }
    for (std::size_t axis = 0; axis < rank; ++axis)
      layout.parts.push_back(deal(type.shape[axis], ways[axis], granules[axis]));
  }
  std::int64_t shards = layout.replicas;
  for (const Shape& runs : layout.parts) {
    shards *= std::ssize(runs);
    if (shards > kMaxShards) throw InputError(fmt::format("the layout has more than {} shards", kMaxShards));
  }
  if (layout.tiles.empty()) {
    for (std::int64_t shard = 0; shard < shards; ++shard)
      layout.tiles.push_back(static_cast<Tile>(shard % machine.tiles));
  }
  return layout;
}

void print_layout(std::string& out, const Layout& layout, ElementType element) {
  print_order(out, layout.order);
  if (part_count(layout) > 1) {
    for (std::size_t axis = 0; axis < layout.parts.size(); ++axis) {
      out += axis == 0 ? " parts=[" : ",";
      print_runs(out, layout.parts[axis]);
    }
    out += ']';
  }
  if (layout.align != order_granules(layout.order, element, layout.align.size()))
    print_integers(out, " align=", layout.align);
  if (layout.replicas != 1) print_option(out, " replicas=", layout.replicas);
  print_ranges(out, " tiles=", Shape(layout.tiles.begin(), layout.tiles.end()));
}

}  // namespace tileproof
