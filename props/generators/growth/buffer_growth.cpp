// Edits of declarations: buffers, views, ports and addresses.
#include <numeric>

#include "compiler/passes/tile/place.h"
#include "props/generators/draw.h"
#include "props/generators/edits/slices.h"
#include "props/generators/growth/tile_editor.h"
#include "props/generators/tile_programs.h"

namespace tileproof {
namespace {

BufferId& some_mention(TileEditor& editor) {
  std::vector<BufferId*> mentions;
  for_each_mention(editor.step(), [&](BufferId& id) { mentions.push_back(&id); });
  if (mentions.empty()) throw InputError("the step mentions no buffer");
  return *draw::one_of(mentions);
}

BufferId near_root(TileEditor& editor) { return resolve(editor.program, editor.near_span().buffer).root; }

/// The step reaches its bytes through a view, which mostly steps.
void make_view(TileEditor& editor) {
  TileProgram& program = editor.program;
  BufferId& mention = some_mention(editor);
  const Buffer old = program[mention];
  const Bytes size = allocated_bytes(old.storage);
  const Bytes step = draw::one_of<Bytes>({0, 8, 32, size, size, round_up(size / 2, 8)});
  if (old.view && draw::percent(50)) {
    const Bytes offset = draw::percent(50) ? old.view->offset : old.view->offset + draw::one_of<Bytes>({8, size});
    const BufferId twin = editor.view(old.view->parent, offset, old.storage, step);
    mention = twin;
  } else if (!old.view && draw::percent(50)) {
    // The buffer itself moves into a larger one, for every step that uses it.
    const BufferId inner = mention;
    const BufferId outer = editor.buffer(old.tile, dense_storage(kF16, {size / 2}), false);
    feed(program, {outer});
    const BufferId window = editor.view(outer, draw::one_of({0, 0, 32}), old.storage, step);
    for (Step& each : program.steps) for_each_mention(each, [&](BufferId& id) { id = id == inner ? window : id; });
    if (roots_of(program, program.outputs).contains(inner)) editor.to_observe.insert(outer);
    drop_ports_of(program, program.outputs, inner);
  } else {
    Storage storage = old.storage;
    for (const Span* span : editor.spans()) {
      if (&span->buffer == &mention && !is_empty(*span)) storage = dense_storage(kF16, {ceil_div(end_of(*span), 2)});
    }
    const BufferId window = editor.view(mention, 0, storage, std::min(step, allocated_bytes(storage)));
    mention = window;
  }
  editor.observe_site();
}

void change_tiles(TileEditor& editor) {
  TileProgram& program = editor.program;
  const BufferId root = near_root(editor);
  const Tile from = program[root].tile;
  const Tile to = editor.other_tile(from);
  const bool is_alone = draw::percent(40);
  for (std::size_t index = 0; index < program.buffers.size(); ++index) {
    Buffer& buffer = program.buffers[index];
    if (is_alone ? resolve(program, buffer_id(index)).root != root : buffer.tile != from) continue;
    buffer.tile = to;
    buffer.address.reset();
  }
}

void change_ports(TileEditor& editor) {
  TileProgram& program = editor.program;
  const BufferId root = near_root(editor);
  const std::int64_t pick = draw::between(0, 99);
  if (pick < 35) {
    drop_ports_of(program, program.outputs, root);
    editor.to_observe.erase(root);
  } else if (pick < 60) {
    editor.to_observe.insert(root);
  } else if (pick < 72) {
    drop_ports_of(program, program.inputs, root);
  } else if (pick < 77) {
    drop_ports_of(program, program.inputs, root);
    program.kept.push_back(plain_span(root, 0, draw::one_of<Bytes>({8, allocated_bytes(program[root].storage)})));
  } else {
    drop_ports_of(program, program.inputs, root);
    Port port = whole_port(program, draw::percent(50) ? Role::Input : Role::Param, root);
    if (draw::percent(25)) port.pattern = draw_pattern(port.type.element);
    port.zero_padding = port.role == Role::Input && port.pattern.is_zero() && draw::percent(50);
    program.inputs.push_back(std::move(port));
  }
}

void observe_everything(TileEditor& editor) {
  editor.to_observe.merge(written_roots(editor.program, editor.program.steps));
  if (draw::percent(30)) feed(editor.program, editor.to_observe);
}

/// Every extent of one size becomes another, so that the operands of a kernel still agree.
void change_extent(TileEditor& editor) {
  const Storage anchor = editor.program[some_mention(editor)].storage;
  const auto axis = static_cast<std::size_t>(draw::between(0, std::ssize(anchor.physical) - 1));
  const std::int64_t from = anchor.physical[axis];
  const std::int64_t granule = std::gcd(from, std::int64_t{32});
  const bool stays = draw::percent(25);
  const std::int64_t unit = !stays && draw::percent(70) ? granule : 1;
  const std::int64_t to = stays ? from : unit * draw::count(1, 600);
  const std::int64_t padding = draw::percent(50) ? from - anchor.logical[axis] : draw::one_of({0, 1, 2, 4, 8, 16});
  for (Buffer& buffer : editor.program.buffers) {
    Storage& storage = buffer.storage;
    for (std::size_t each = 0; each < storage.physical.size(); ++each) {
      if (storage.physical[each] != from) continue;
      const bool is_alike = storage.logical[each] == anchor.logical[axis];
      storage.logical[each] = std::max<std::int64_t>(1, to - (is_alike ? padding : from - storage.logical[each]));
      storage.physical[each] = to;
      buffer.address.reset();
    }
    if (const auto cause = storage_defect(storage)) throw InputError(*cause);
  }
}

/// Of one buffer, or alike of all that the site mentions.
void change_storage(TileEditor& editor) {
  TileProgram& program = editor.program;
  std::set<BufferId> chosen{some_mention(editor)};
  const Storage old = program[*chosen.begin()].storage;
  const Storage storage = varied(old);
  if (draw::percent(35)) for_each_mention(editor.step(), [&](const BufferId& id) { chosen.insert(id); });
  for (const BufferId id : chosen) {
    program[id].storage = storage;
    program[id].address.reset();
  }
}

void change_addresses(TileEditor& editor) {
  TileProgram& program = editor.program;
  if (!editor.placed) {
    if (!repair(editor)) throw InputError("it is not safe");
    program = place(std::move(program));
    editor.placed = true;
  }
  if (!editor.stays_placed && draw::percent(15)) {
    editor.placed = false;
    return;
  }
  const BufferId root = near_root(editor);
  const Buffer under = program[near_root(editor)];
  if (!under.address || under.tile != program[root].tile || under.name == program[root].name) return;
  const Bytes size = allocated_bytes(under.storage);
  program[root].address =
      *under.address + round_down(draw::one_of<Bytes>({0, 0, size / 2, size - 8}), program.machine.align);
  drop_ports_of(program, program.inputs, root);
}

void change_machine(TileEditor& editor) {
  if (!editor.placed && draw::percent(40)) return tighten_sram(editor.program);
  Machine& machine = editor.program.machine;
  (draw::percent(50) ? machine.align : machine.gemm_align) = draw::one_of<Bytes>({8, 16, 32, 64, 128});
  if (draw::percent(30)) machine.banks = machine.banks ? std::nullopt : Machine{}.banks;
  if (const auto cause = machine_defect(machine)) throw InputError(*cause);
}

}  // namespace

std::vector<TileGrowth> buffer_growths() {
  return {{6, make_view, 6, 12}, {2, change_tiles, 2, 2},   {6, change_ports},           {4, observe_everything},
          {4, change_extent},    {8, change_storage, 5, 2}, {2, change_addresses, 2, 2}, {3, change_machine, 1}};
}

}  // namespace tileproof
