// A tile program under edit. An edit may leave spans misaligned or too long, and outputs full of junk: `repair` sees to
// that. Each port is all of one buffer.
#pragma once

#include <set>

#include "props/generators/edits/slices.h"
#include "props/generators/growth/growth.h"
#include "props/generators/tile_builder.h"

namespace tileproof {

/// More than this is seldom worth its time.
constexpr Bytes kMostGrownBytes = 300'000;

struct TileEditor : TileBuilder {
  bool placed = false;
  bool stays_placed = false;
  double most_work = 1e6;  ///< About the bytes that a run may move and the products that it may make.
  std::size_t site = 0;    ///< The step to edit. It follows an edit, so that the next one is made at the same place.
  std::size_t send = 0;    ///< If that is an exchange, which of its sends.
  std::set<BufferId> to_observe{};  ///< Buffers that should become outputs, as far as they are free of junk.

  Step& step() { return program.steps[site]; }

  /// Null unless the site is an exchange with a send.
  Send* sent();

  /// Those of the site, which may be changed: the written ones first. A kernel has none.
  std::vector<Span*> spans();

  /// A step at most a few from the site, and mostly the site itself.
  std::size_t near_step() const;

  /// A span that such a step touches, or a part or a neighbour of one.
  Span near_span();

  /// A new buffer, which mostly has values from the start.
  BufferId fresh(Tile tile, const Storage& storage);
  BufferId fresh_like(BufferId old);

  /// A span of the same width and rows in a new buffer, which is often stored like the span's own.
  Span fresh_like(const Span& span, Tile tile);

  /// Mostly a tile that the program uses, and not this one. The machine grows to have it.
  Tile other_tile(Tile tile);

  /// Puts steps before `position`, and makes the first the site.
  void insert(std::size_t position, std::vector<Step> steps);

  /// Just before the site or just after it, and now and then a little further.
  void insert_near(std::vector<Step> steps);

  /// What the site writes is to be observed, mostly.
  void observe_site();
};

/// With one field changed, and as many bytes or more.
Storage varied(Storage storage);
/// In every buffer that has it, which then loses its address. `from` must be a copy.
void replace_storage(TileProgram& program, const Storage& from, const Storage& to);

/// The epsilon, scale or `accumulate` of a call that takes one.
void draw_attribute(Call& call);

/// It throws InputError, or changes nothing, where it does not apply.
struct TileGrowth {
  int weight = 0;
  void (*edit)(TileEditor&) = nullptr;
  int hunting_weight = weight;
  int disguise_weight = 0;
};

void change_span(TileEditor& editor);
void change_kernel(TileEditor& editor);

std::vector<TileGrowth> span_growths();
std::vector<TileGrowth> step_growths();
std::vector<TileGrowth> kernel_growths();
std::vector<TileGrowth> buffer_growths();
std::vector<TileGrowth> alike_growths();

/// Makes the program safe, and its new values observable. False if it cannot.
bool repair(TileEditor& editor);

/// Ports that are alike may become the shards of one: stacked, or for an input also replicas.
void join_ports(TileProgram& program);

/// Keeps about `most` steps and sends, which share buffers with the site.
void cut_around_site(TileEditor& editor, const TileProgram& whole, std::int64_t most);

}  // namespace tileproof
