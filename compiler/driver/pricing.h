// What a planned graph costs, for the passes that choose by it.
#pragma once

#include <list>

#include "compiler/ir/graph.h"
#include "compiler/ir/tile_program.h"

namespace tileproof {

struct Price {
  Cycles cycles = 0;
  Bytes over_cap = 0;  ///< By how much the exchange tables pass their cap.
};

Price price_of(const TileProgram& placed);

/// Of a planned graph, lowered as it stands and taken through the tile passes of `-O1`. Nothing if it does not fit.
/// Each thread remembers its latest prices, since one pass often asks for what an earlier one did.
std::optional<Price> full_price(const Graph& planned);

/// Of two graphs, on two threads if that is worth it.
std::pair<std::optional<Price>, std::optional<Price>> full_prices(const Graph& first, const Graph& second);

/// Whether `after` fits, and is neither slower than `before` nor further over the cap.
inline bool is_no_worse(const std::optional<Price>& after, const std::optional<Price>& before) {
  return after && (!before || (after->cycles <= before->cycles && after->over_cap <= before->over_cap));
}

inline std::optional<Cycles> cycles_of(const std::optional<Price>& price) {
  return price ? std::optional(price->cycles) : std::nullopt;
}

/// The cycles of `full_price`.
std::optional<Cycles> price_graph(const Graph& planned);

/// Prices many variants of one graph. A small graph gets `price_graph`. Of a large one, each section is priced alone,
/// in the SRAM that the parameters leave, and is remembered. A local change then costs a section or two. That sum is an
/// estimate, so a pass that has chosen by it asks `confirms` before it keeps the result.
class Pricer {
 public:
  explicit Pricer(const Graph& graph);

  std::optional<Cycles> operator()(const Graph& planned);

  bool is_exact() const { return !by_sections_; }

  /// Whether `after`, which was priced below `before`, is no worse as a whole.
  bool confirms(const Graph& before, const Graph& after) const;

 private:
  using Priced = std::pair<Graph, std::optional<Cycles>>;

  bool by_sections_;
  std::map<Shape, std::list<Priced>> sections_;  ///< By the extents of all their values.
};

/// A price that is nothing is worse than any other.
inline bool is_lower(std::optional<Cycles> price, std::optional<Cycles> other) {
  return price && (!other || *price < *other);
}

}  // namespace tileproof
