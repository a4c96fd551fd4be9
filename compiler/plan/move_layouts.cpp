#include <algorithm>

#include "compiler/ir/lists.h"
#include "compiler/kernels/transfer.h"
#include "compiler/plan/layouts.h"

namespace tileproof {
namespace {

/// Rows are cut at whole words, in any element type.
constexpr std::int64_t kRowGranule = kExchangeWordBytes;

/// For each part of the result, on average.
constexpr std::int64_t kMostSenders = 32;

bool scatters(const Shape& perm, const Layout& operand, const Layout& result) {
  if (perm.back() + 1 != std::ssize(perm)) return true;
  std::int64_t pairs = 1;
  for (std::size_t axis = 0; axis < perm.size(); ++axis)
    pairs *= std::max(std::ssize(result.parts[axis]), std::ssize(operand.parts[perm[axis]]));
  return pairs > kMostSenders * part_count(result);
}

}  // namespace

std::optional<Layout> transposed_blocks(const Op& transpose, const Layout& operand, const Layout& usual,
                                        const Machine& machine) {
  const Shape& perm = transpose.perm;
  const Shape& shape = transpose.type.shape;
  if (part_count(usual) == 1 || !scatters(perm, operand, usual)) return std::nullopt;
  const std::int64_t rank = std::ssize(shape);
  // The usual layout may leave tiles idle only because it splits one axis after another.
  const std::int64_t most = std::min<std::int64_t>(machine.tiles, 2 * part_count(usual));
  const auto granule = [&](std::int64_t axis) { return axis + 1 == rank || perm[axis] + 1 == rank ? kRowGranule : 1; };
  const auto granules = [&](std::int64_t axis) { return ceil_div(shape[axis], granule(axis)); };
  Shape ways(rank, 1);
  const auto longest = [&](std::int64_t axis) { return ceil_div(granules(axis), ways[axis]); };
  std::int64_t first_moved = 0;
  for (; first_moved + 1 < rank && perm[first_moved] == first_moved; ++first_moved)
    ways[first_moved] = std::ssize(usual.parts[first_moved]);

  Shape open = numbers_from(first_moved, rank);
  while (!open.empty()) {
    const auto axis = std::ranges::max_element(open, {}, [&](std::int64_t at) { return longest(at) * granule(at); });
    const std::int64_t more = longest(*axis) > 1 ? ceil_div(granules(*axis), longest(*axis) - 1) : most + 1;
    if (element_count(ways) / ways[*axis] * more <= most) {
      ways[*axis] = more;
    } else {
      open.erase(axis);
    }
  }
  Layout blocks{.align = Shape(rank, 1)};
  for (std::int64_t axis = 0; axis < rank; ++axis)
    blocks.parts.push_back(axis < first_moved ? usual.parts[axis] : deal(shape[axis], ways[axis], granule(axis)));
  blocks.tiles = numbers_from<Tile>(0, part_count(blocks));
  return blocks;
}

Layout untransposed(const Op& transpose, const Layout& blocks) {
  const Shape& perm = transpose.perm;
  Layout layout = blocks;
  Shape counts;
  for (std::size_t axis = 0; axis < perm.size(); ++axis) {
    layout.parts[perm[axis]] = blocks.parts[axis];
    counts.push_back(std::ssize(blocks.parts[axis]));
  }
  // So that every row begins at a whole word.
  const std::int64_t word = kExchangeWordBytes / element_bytes(transpose.type.element);
  if (layout.parts.back().front() > word && layout.parts.back().back() % word != 0) layout.align.back() = word;
  Shape index(perm.size(), 0);
  Shape from = index;
  auto tile = blocks.tiles.begin();
  do {
    for (std::size_t axis = 0; axis < perm.size(); ++axis) from[perm[axis]] = index[axis];
    std::int64_t part = 0;
    for (std::size_t axis = 0; axis < perm.size(); ++axis) part = part * std::ssize(layout.parts[axis]) + from[axis];
    layout.tiles[part] = *tile++;
  } while (advance(index, counts));
  return layout;
}

std::optional<Layout> as_column(const Op& folded, const Shape& shape) {
  if (folded.kind != OpKind::Fold || shape.back() != 1 || Shape(shape.begin(), shape.end() - 1) != folded.type.shape)
    return std::nullopt;
  Layout layout = *folded.layout;
  layout.parts.push_back({1});
  layout.align.push_back(1);
  return layout;
}

}  // namespace tileproof
