#include "props/search/rewrite.h"

#include <algorithm>
#include <bit>
#include <set>

#include "compiler/analysis/footprint.h"
#include "compiler/kernels/steps.h"
#include "props/cases/random.h"
#include "props/findings/match_lines.h"

namespace tileproof {
namespace {

using Hash = std::uint64_t;

template <typename... Parts>
Hash mixed(Parts... parts) {
  Hash hash = 0;
  ((hash = random_at(hash, static_cast<Hash>(parts))), ...);
  return hash;
}

/// Small counts stand for themselves, and larger ones for their power of two.
std::int64_t bucket(std::int64_t count) {
  return count <= 5 ? count : 3 + std::bit_width(static_cast<std::uint64_t>(count - 1));
}

/// Bytes of a tile program. In a graph, a whole value.
struct Use {
  Footprint where{};
  bool is_write = false;
};

/// A step, a send or an operation.
struct Item {
  std::size_t index = 0;
  Hash kind = 0;
  Hash content = 0;
  std::vector<Use> uses{};
  std::vector<Hash> traits{};
  LargestCounts reach{};
};

Hash hash_of(const Shape& shape) {
  Hash hash = 0;
  for (const std::int64_t extent : shape) hash = mixed(hash, extent);
  return hash;
}

/// In which fields two operands of a step differ.
Hash likeness(const Storage& a, const Storage& b) {
  return mixed(10, a.element == b.element, a.logical == b.logical, a.physical == b.physical, a.order.kind, b.order.kind,
               a.order.block_rows == b.order.block_rows, a.order.block_columns == b.order.block_columns);
}

class TileItems {
 public:
  TileItems(const TileProgram& program, bool in_detail) : program_(program), in_detail_(in_detail) {
    for (const Buffer& buffer : program.buffers) {
      const Storage& storage = buffer.storage;
      const Hash view =
          buffer.view ? mixed(declared_[index_of(buffer.view->parent)], buffer.view->offset, buffer.view->step) : 0;
      declared_.push_back(mixed(hash_text(buffer.name), buffer.tile, buffer.address.value_or(0), view,
                                storage.element.format, storage.element.scale, storage.order.kind,
                                hash_of(storage.logical), hash_of(storage.physical)));
    }
    roles_.resize(program.buffers.size());
    for (const auto* ports : {&program.inputs, &program.outputs}) {
      for (const Port& port : *ports) {
        for (const Shard& shard : port.shards)
          roles_[index_of(resolve(program, shard.buffer).root)] |=
              1 << static_cast<int>(port.role) | (padding_of(port) ? 8 : 0);
      }
    }
  }

  std::vector<Item> all() && {
    for (std::size_t index = 0; index < program_.steps.size(); ++index) add(index, program_.steps[index]);
    return std::move(items_);
  }

 private:
  Item& begin(std::size_t index, Hash kind, Hash content) {
    Item& item = items_.emplace_back(Item{index, kind, mixed(kind, content)});
    item.reach = {trips_.empty() ? 0 : trips_.front(), 1};
    if (in_detail_) item.traits = {mixed(1, trips_.size(), bucket(item.reach.trips))};
    return item;
  }

  void use(Item& item, const Span& span, bool is_write) const {
    item.content =
        mixed(item.content, declared_[index_of(span.buffer)], span.offset, span.width, span.rows, span.pitch);
    if (!in_detail_ || is_empty(span)) return;
    const Buffer& buffer = program_[span.buffer];
    const Storage& storage = buffer.storage;
    const Use& added = item.uses.emplace_back(Use{footprint(program_, span), is_write});
    item.reach.bytes = std::max(item.reach.bytes, span.rows * span.width);
    const int alignment = std::min(5, std::countr_zero(static_cast<Hash>(span.offset | span.width)));
    for (const Hash trait :
         {mixed(2, bucket(span.rows), span.pitch == span.width), mixed(3, bucket(span.width / 8)),
          mixed(4, alignment, span.offset == 0),
          mixed(5, storage.element.format, storage.element.scale / 8, storage.order.kind, storage.order.block_rows,
                storage.logical == storage.physical),
          mixed(6, buffer.view.has_value(), added.where.step != 0, is_placed(program_), trips_.size()),
          mixed(7, roles_[index_of(resolve(program_, span.buffer).root)]), mixed(8, bucket(buffer.tile / 4))})
      item.traits.push_back(mixed(trait, is_write));
  }

  void add(std::size_t index, const Step& step) {
    const Hash kind = hash_text(step_word(step));
    if (const auto* repeat = std::get_if<Repeat>(&step)) trips_.push_back(repeat->trips);
    const Hash attributes = std::visit(
        Overloaded{[](const Fill& fill) { return mixed(fill.value.word); },
                   [](const Repeat& repeat) { return mixed(repeat.trips); },
                   [](const Call& call) {
                     return mixed(call.accumulate, std::bit_cast<std::uint32_t>(call.epsilon * call.scale));
                   },
                   [](const Opaque& call) { return hash_text(call.name); }, [](const auto&) { return Hash{0}; }},
        step);
    Item& item = begin(index, kind, attributes);
    if (std::holds_alternative<End>(step)) trips_.pop_back();
    const auto* exchange = std::get_if<Exchange>(&step);
    if (exchange == nullptr) {
      if (in_detail_ && !std::holds_alternative<Repeat>(step)) item.traits.push_back(attributes);
      const Storage* first = nullptr;
      return for_each_access(program_, step, [&](const Span& span, bool is_write) {
        use(item, span, is_write);
        const Storage& storage = program_[span.buffer].storage;
        if (in_detail_ && first != nullptr) item.traits.push_back(likeness(*first, storage));
        if (first == nullptr) first = &storage;
      });
    }
    std::set<Tile> tiles;
    const std::size_t bracket = items_.size() - 1;
    for (const Send& send : exchange->sends) {
      Item& each = begin(index, hash_text("send"), 0);
      use(each, send.from, false);
      for (const Span& to : send.to) use(each, to, true);
      if (!in_detail_) continue;
      each.traits.push_back(mixed(9, bucket(std::ssize(send.to)), bucket(std::ssize(exchange->sends))));
      tiles.insert(program_[send.from.buffer].tile);
      for (const Span& to : send.to) tiles.insert(program_[to.buffer].tile);
    }
    for (Item& each : std::span(items_).subspan(bracket)) each.reach.tiles = std::ssize(tiles);
  }

  const TileProgram& program_;
  bool in_detail_;
  std::vector<Hash> declared_;
  std::vector<int> roles_;
  std::vector<std::int64_t> trips_;
  std::vector<Item> items_;
};

std::vector<Item> items_of(const TileProgram& program, bool in_detail) { return TileItems(program, in_detail).all(); }

std::vector<Hash> traits_of(const Graph& graph, const Op& op) {
  std::vector<Hash> traits{mixed(1, op.type.element.format, op.type.shape.size()),
                           mixed(2, op.axis, op.type.shape.size()),
                           mixed(3, hash_of(op.perm)),
                           mixed(4, bucket(op.trips), op.heads, bucket(op.stage)),
                           mixed(5, op.grid ? bucket(op.grid->k) : 0, std::bit_cast<std::uint32_t>(op.epsilon)),
                           mixed(6, bucket(std::ssize(op.operands)))};
  for (const std::int64_t extent : op.type.shape) traits.push_back(mixed(7, bucket(extent), extent % 2));
  for (std::size_t axis = 0; axis < op.step.size(); ++axis)
    traits.push_back(mixed(8, op.step[axis], op.start[axis] == 0));
  traits.push_back(mixed(13, op.type.element.scale / 4));
  for (std::size_t axis = 0; axis < op.start.size(); ++axis)
    traits.push_back(
        mixed(14, axis, op.start[axis] == 0, op.type.shape[axis] == graph[op.operands[0]].type.shape[axis]));
  for (const std::int64_t before : op.before) traits.push_back(mixed(9, bucket(before)));
  if (op.layout)
    traits.push_back(mixed(10, op.layout->order.kind, bucket(part_count(*op.layout)), op.layout->replicas));
  for (std::size_t slot = 0; slot < op.operands.size(); ++slot) {
    const Op& operand = graph[op.operands[slot]];
    traits.push_back(mixed(11, slot, operand.kind, operand.type.element.format, operand.type.shape == op.type.shape,
                           operand.type.shape.size()));
  }
  return traits;
}

std::vector<Item> items_of(const Graph& graph, bool in_detail) {
  const auto value = [](ValueId id) { return Footprint{static_cast<MemoryId>(id), plain_span({}, 0, 1), 0, 1}; };
  const auto loops = enclosing_loops(graph);
  std::vector<Item> items;
  for (const Op& op : graph.ops) {
    Item& item = items.emplace_back(Item{items.size(), hash_text(op_word(op.kind))});
    item.content =
        mixed(item.kind, hash_text(op.name), hash_text(op.kernel), op.type.element.format, op.type.element.scale,
              hash_of(op.type.shape), op.axis, hash_of(op.perm), hash_of(op.start), hash_of(op.step),
              hash_of(op.before), op.trips, op.stage, op.heads, op.layout ? part_count(*op.layout) : 0,
              op.layout ? op.layout->order.kind : OrderKind{}, op.grid.has_value(), op.sum_order.has_value());
    for (const ValueId operand : op.operands) item.content = mixed(item.content, hash_text(graph[operand].name));
    if (!in_detail) continue;
    for (const ValueId operand : op.operands) item.uses.push_back({value(operand), false});
    item.uses.push_back({value(value_id(item.index)), true});
    item.traits = traits_of(graph, op);
    item.traits.push_back(mixed(12, loops[item.index].has_value()));
    item.reach = {loops[item.index] ? graph.ops[*loops[item.index]].trips : op.trips,
                  op.layout ? std::ssize(op.layout->tiles) : 0,
                  has_value(op.kind) ? element_count(op.type.shape) * element_bytes(op.type.element) : 0};
  }
  return items;
}

enum Relation { kUnrelated, kSame, kSameStart, kInside, kOverlapping, kInterleaved, kTouching, kApart };

Relation relation(const Footprint& a, const Footprint& b) {
  if (a.memory != b.memory) return kUnrelated;
  const Span& x = a.span;
  const Span& y = b.span;
  if (x.offset == y.offset)
    return std::tie(x.width, x.rows, x.pitch, a.step) == std::tie(y.width, y.rows, y.pitch, b.step) ? kSame
                                                                                                    : kSameStart;
  if (end_of(x) == y.offset || end_of(y) == x.offset) return kTouching;
  if (end_of(x) < y.offset || end_of(y) < x.offset) return kApart;
  if (!may_overlap(a, b)) return kInterleaved;
  return (x.offset < y.offset) == (end_of(x) >= end_of(y)) ? kInside : kOverlapping;
}

/// Calls `visit` with a hash for each pair of uses that share a memory.
void for_each_relation(const Item& a, const Item& b, const auto& visit) {
  constexpr std::size_t kMostUses = 6;
  for (std::size_t i = 0; i < std::min(a.uses.size(), kMostUses); ++i) {
    for (std::size_t j = 0; j < std::min(b.uses.size(), kMostUses); ++j) {
      const Relation found = relation(a.uses[i].where, b.uses[j].where);
      if (found != kUnrelated && (&a != &b || i < j))
        visit(mixed(found, a.uses[i].is_write, b.uses[j].is_write), mixed(i, j));
    }
  }
}

/// The items `[first, end)` of the old program, in whose place the new one has `[new_first, new_end)`.
struct Hunk {
  std::size_t first, end, new_first, new_end;
};

std::vector<Hunk> hunks_between(std::span<const Item> old, std::span<const Item> now) {
  // Many steps are alike. Keeping the common end whole stops one of them from cutting a change in two.
  const auto first = std::ranges::mismatch(old, now, {}, &Item::content, &Item::content).in1 - old.begin();
  while (std::min(std::ssize(old), std::ssize(now)) > first && old.back().content == now.back().content) {
    old = old.first(old.size() - 1);
    now = now.first(now.size() - 1);
  }
  std::vector<std::int64_t> match = match_lines(map_each(old, &Item::content), map_each(now, &Item::content));
  match.push_back(std::ssize(now));
  std::vector<Hunk> hunks;
  for (Hunk hunk{}; hunk.end < match.size(); ++hunk.end) {
    if (match[hunk.end] < 0) continue;
    hunk.new_end = match[hunk.end];
    if (hunk.first < hunk.end || hunk.new_first < hunk.new_end) hunks.push_back(hunk);
    hunk.first = hunk.end + 1;
    hunk.new_first = hunk.new_end + 1;
  }
  return hunks;
}

/// The kinds that occur, each with whether it does so more than once.
Hash kinds_in(std::span<const Item> items) {
  std::map<Hash, int> counts;
  for (const Item& item : items) ++counts[item.kind];
  Hash hash = 0;
  for (const auto& [kind, count] : counts) hash = mixed(hash, kind, count > 1);
  return hash;
}

void describe(Rewrite& rewrite, const std::vector<Item>& old, const std::vector<Item>& now, const Hunk& hunk) {
  constexpr std::size_t kMostDescribed = 8;
  constexpr std::size_t kNear = 4;
  const auto gone = std::span(old).subspan(hunk.first, hunk.end - hunk.first);
  const auto come = std::span(now).subspan(hunk.new_first, hunk.new_end - hunk.new_first);
  // What only adds steps is known by the steps on either side.
  const std::size_t first = gone.empty() ? std::max<std::size_t>(hunk.first, 1) - 1 : hunk.first;
  const std::size_t end = gone.empty() ? std::min(old.size(), hunk.first + 1) : hunk.end;
  std::set<Hash> within;
  for (std::size_t i = first; i < end; ++i) {
    const Item& item = old[i];
    rewrite.focus.push_back(item.index);
    extend(rewrite.reach, item.reach);
    if (i >= first + kMostDescribed) continue;
    for (const Hash trait : item.traits) rewrite.features.push_back(mixed(item.kind, trait));
    for (std::size_t j = std::max(i, kNear) - kNear; j < std::min(old.size(), i + kNear + 1); ++j) {
      if (j + 1 == i || j == i + 1) rewrite.features.push_back(mixed(item.kind, old[j].kind, j < i));
      bool is_related = false;
      for_each_relation(item, old[j], [&](Hash how, Hash slots) {
        is_related = j < first || j >= end;
        rewrite.features.push_back(mixed(item.kind, old[j].kind, j < i, j == i, how, slots));
        if (j == i + 1 && j < hunk.end && gone.size() <= 3) within.insert(how);
      });
      // A pass looks at more than it changes.
      for (const Hash trait : old[j].traits) {
        if (is_related && i < first + 2) rewrite.features.push_back(mixed(old[j].kind, trait, j < i));
      }
    }
  }
  Hash shape = mixed(kinds_in(gone), kinds_in(come));
  rewrite.features.push_back(mixed(shape, bucket(std::ssize(gone))));
  for (const Hash how : within) shape = mixed(shape, how);
  rewrite.shapes.push_back(shape);
}

}  // namespace

void extend(LargestCounts& reach, const LargestCounts& more) {
  for (const auto count : {&LargestCounts::trips, &LargestCounts::tiles, &LargestCounts::bytes})
    reach.*count = std::max(reach.*count, more.*count);
}

Rewrite rewrite_between(const Program& before, const Program& after) {
  constexpr std::size_t kMostHunks = 8;
  const std::vector<Item> old = std::visit([](const auto& form) { return items_of(form, true); }, before);
  const std::vector<Item> now = std::visit([](const auto& form) { return items_of(form, false); }, after);
  std::vector<Hunk> hunks = hunks_between(old, now);
  hunks.resize(std::min(hunks.size(), kMostHunks));
  Rewrite rewrite;
  // Only declarations may differ.
  if (hunks.empty()) hunks = {{0, old.size(), 0, now.size()}};
  for (const Hunk& hunk : hunks) describe(rewrite, old, now, hunk);
  return rewrite;
}

}  // namespace tileproof
