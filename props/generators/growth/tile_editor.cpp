#include "props/generators/growth/tile_editor.h"

#include "compiler/kernels/steps.h"
#include "props/generators/draw.h"
#include "props/generators/growth/graph_growth.h"

namespace tileproof {
namespace {

constexpr Bytes kSmallBytes = 4096;

/// One of its rows, a word of it, the bytes next to it or between its rows, or all that it spans.
Span related_to(Span span, Bytes size) {
  constexpr Bytes kWord = 8;
  const Bytes length = end_of(span) - span.offset;
  const Bytes some_row = span.offset + span.pitch * draw::one_of<std::int64_t>({0, span.rows - 1, span.rows / 2});
  switch (draw::between(0, 9)) {
    case 0: return plain_span(span.buffer, some_row, span.width);
    case 1: return plain_span(span.buffer, span.offset, kWord);
    case 2: return plain_span(span.buffer, std::max<Bytes>(0, end_of(span) - kWord), kWord);
    case 3: return plain_span(span.buffer, span.offset, length);
    case 4: return plain_span(span.buffer, 0, size);
    case 5: return plain_span(span.buffer, some_row + span.width, std::max(kWord, span.pitch - span.width));
    case 6: span.offset += span.rows * span.pitch; break;
    case 7: span.offset = std::max<Bytes>(0, span.offset - span.width); break;
    case 8: span.offset += span.width; break;
    default: span.offset = std::max<Bytes>(0, span.offset + draw::one_of({-kWord, kWord, span.width / 2}));
  }
  return span;
}

}  // namespace

Send* TileEditor::sent() {
  auto* exchange = std::get_if<Exchange>(&step());
  return exchange != nullptr && !exchange->sends.empty() ? &exchange->sends[send %= exchange->sends.size()] : nullptr;
}

std::vector<Span*> TileEditor::spans() {
  std::vector<std::vector<Span*>> lists = spans_by_transfer(step());
  if (lists.empty()) return {};
  return std::move(lists[sent() != nullptr ? send : 0]);
}

std::size_t TileEditor::near_step() const {
  const std::int64_t last = std::ssize(program.steps) - 1;
  for (int tries = 0; tries < 8; ++tries) {
    const std::int64_t away = draw::percent(tries == 0 ? 45 : 0) ? 0 : draw::one_of({-1, -1, -2, -3, 1, 1, 2, 3});
    const std::int64_t at = draw::percent(8) ? draw::between(0, last) : static_cast<std::int64_t>(site) + away;
    if (at >= 0 && at <= last && !is_loop_marker(program.steps[at])) return at;
  }
  return site;
}

Span TileEditor::near_span() {
  const Accesses touched = accesses(program, program.steps[near_step()]);
  if (touched.writes.empty()) return whole_span(program, buffer_id(draw::between(0, std::ssize(program.buffers) - 1)));
  Span span = draw::one_of(touched.reads.empty() || draw::percent(50) ? touched.writes : touched.reads);
  if (draw::percent(50)) span = related_to(span, physical_bytes(program[span.buffer].storage));
  // The same bytes, under another name.
  if (const auto parent = program[span.buffer].view; parent && draw::percent(35)) {
    span.offset += parent->offset + parent->step * draw::between(0, 2);
    span.buffer = parent->parent;
  } else if (parent && draw::percent(40)) {
    // What the same view holds on another trip.
    const Bytes away = std::max<Bytes>(parent->step, 8) * draw::one_of({-1, 0, 1, 1, 2});
    span.buffer = view(parent->parent, std::max<Bytes>(0, parent->offset + away), Storage(program[span.buffer].storage),
                       draw::percent(80) ? parent->step : 2 * parent->step);
  } else if (!is_empty(span) && draw::percent(12)) {
    const Bytes offset = round_down(span.offset, 8);
    span.offset -= offset;
    span.buffer = view(span.buffer, offset, dense_storage(kF16, {ceil_div(end_of(span), 2)}));
  }
  return span;
}

BufferId TileEditor::fresh(Tile tile, const Storage& storage) {
  const BufferId id = buffer(tile, storage, false);
  if (draw::percent(85)) feed(program, {id});
  return id;
}

BufferId TileEditor::fresh_like(BufferId old) { return fresh(program[old].tile, Storage(program[old].storage)); }

Span TileEditor::fresh_like(const Span& span, Tile tile) {
  if (const Storage storage = program[span.buffer].storage; physical_bytes(storage) <= kSmallBytes && draw::percent(50))
    return {fresh(tile, draw::percent(30) ? varied(storage) : storage), span.offset, span.width, span.rows, span.pitch};
  Span like{{},
            draw::one_of({0, 0, 0, 0, 0, 0, 8, 8, 16, 32}),
            span.width,
            span.rows,
            draw::percent(60) ? span.width : span.pitch};
  const Bytes size = is_empty(like) ? 8 : end_of(like) + draw::one_of({0, 0, 8, 32});
  like.buffer = fresh(tile, dense_storage(kF16, {std::clamp<Bytes>(ceil_div(size, 2), 1, kMostGrownBytes)}));
  return like;
}

Tile TileEditor::other_tile(Tile tile) {
  auto other = static_cast<Tile>(draw::percent(60) ? draw::one_of(program.buffers).tile : draw::count(0, 1471));
  if (other == tile) other = tile == 0 ? 1 : tile - 1;
  if (other >= program.machine.tiles) program.machine.tiles = draw::percent(50) ? other + 1 : Machine{}.tiles;
  return other;
}

void TileEditor::insert(std::size_t position, std::vector<Step> steps) {
  if (steps.empty()) return;
  program.steps.insert(program.steps.begin() + static_cast<std::ptrdiff_t>(position), steps.begin(), steps.end());
  for (site = position + steps.size(); site-- > position;) observe_site();
  site = position;
}

void TileEditor::insert_near(std::vector<Step> steps) {
  const std::int64_t away = draw::one_of({0, 0, 0, 0, 1, 1, 1, 1, 1, -1, 2, 2});
  insert(std::clamp<std::int64_t>(static_cast<std::int64_t>(site) + away, 0, std::ssize(program.steps)),
         std::move(steps));
}

void TileEditor::observe_site() {
  for_each_access(program, step(), [&](const Span& span, bool is_write) {
    const BufferId root = resolve(program, span.buffer).root;
    if (is_write && draw::percent(88)) to_observe.insert(root);
    // What is now read may be only a temporary.
    if (is_write || !draw::percent(30)) return;
    to_observe.erase(root);
    drop_ports_of(program, program.outputs, root);
  });
}

Storage varied(Storage storage) {
  const std::size_t rank = storage.logical.size();
  const std::int64_t pick = draw::between(0, 99);
  if (storage.element.format == Format::F8 && pick < 50) {
    storage.element.scale = draw::percent(70)
                                ? std::clamp<int>(storage.element.scale + draw::one_of({-2, -1, 1, 2}), -32, 31)
                                : draw_element().scale;
  } else if (rank > 1 && (pick < 70 || storage.order.kind == OrderKind::BlockMajor)) {
    const ElementOrder old = storage.order;
    const bool stays = old.kind == OrderKind::BlockMajor && draw::percent(70);
    storage.order = {stays ? OrderKind::BlockMajor : static_cast<OrderKind>(draw::between(0, 3))};
    if (storage.order.kind == OrderKind::BlockMajor)
      storage.order = {OrderKind::BlockMajor, panel_lanes(storage.element) * draw::between(1, 2),
                       draw::one_of<std::int64_t>({1, 2, 4, 8, 16})};
    if (stays) {
      const auto kept = draw::percent(70) ? &ElementOrder::block_rows : &ElementOrder::block_columns;
      storage.order.*kept = old.*kept;
    }
    // Orders differ most where an axis has several granules.
    const std::int64_t several = draw::one_of({1, 1, 2, 4});
    std::ranges::transform(storage.physical, order_granules(storage.order, storage.element, rank),
                           storage.physical.begin(), [&](std::int64_t extent, std::int64_t granule) {
                             return round_up(extent, granule == 1 ? 1 : granule * several);
                           });
    if (draw::percent(50)) storage.logical = storage.physical;
  } else if (pick < 80) {
    const ElementType element = draw_element();
    storage = dense_storage(element, {allocated_bytes(storage) / element_bytes(element)});
  } else {
    const std::int64_t axis = draw::between(0, std::ssize(storage.logical) - 1);
    storage.logical[axis] = std::max<std::int64_t>(1, storage.physical[axis] - draw::one_of({0, 0, 1, 4, 4, 8}));
  }
  return storage;
}

void replace_storage(TileProgram& program, const Storage& from, const Storage& to) {
  for (Buffer& buffer : program.buffers) {
    if (buffer.storage != from) continue;
    buffer.storage = to;
    buffer.address.reset();
  }
}

void draw_attribute(Call& call) {
  const std::string_view attribute = syntax_of(call.kernel).attribute;
  if (attribute == "accumulate") call.accumulate = !call.accumulate;
  if (attribute == "epsilon") call.epsilon = draw::one_of({kUsualEpsilon, 1e-5F, 0.25F, 3.0F});
  if (attribute == "scale") call.scale = draw::one_of({1.0F, 0.125F, 0.3F, 2.0F});
}

void join_ports(TileProgram& program) {
  for (auto* ports : {&program.inputs, &program.outputs}) {
    std::vector<Port> joined;
    for (Port& port : *ports) {
      const auto like = std::ranges::find_if(joined, [&](const Port& other) {
        const Storage& first = program[other.shards[0].buffer].storage;
        return other.role == port.role && TensorType{first.element, first.logical} == port.type &&
               padding_of(other) == padding_of(port);
      });
      if (like == joined.end() || draw::percent(30)) {
        joined.push_back(std::move(port));
        continue;
      }
      like->shards.push_back(port.shards[0]);
      if (port.role == Role::Output || draw::percent(50)) {
        like->shards.back().origin[0] = like->type.shape[0];
        like->type.shape[0] += port.type.shape[0];
      }
    }
    *ports = std::move(joined);
  }
}

}  // namespace tileproof
