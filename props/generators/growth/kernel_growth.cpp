// Edits of kernel calls. They know no kernel: they try operands until `call_refusal` takes some.
#include <map>

#include "compiler/analysis/footprint.h"
#include "compiler/kernels/steps.h"
#include "props/generators/draw.h"
#include "props/generators/growth/graph_growth.h"
#include "props/generators/growth/tile_editor.h"
#include "props/generators/tensor_types.h"

namespace tileproof {
namespace {

Storage in_order(ElementType element, const Shape& shape, OrderKind kind) {
  Storage storage{element, shape, shape, {shape.size() < 2 ? OrderKind::Linear : kind}};
  std::ranges::transform(shape, order_granules(storage.order, element, shape.size()), storage.physical.begin(),
                         round_up);
  return storage;
}

/// How a buffer may be stored that meets this one in a kernel.
Storage kin_of(const Storage& anchor) {
  const std::int64_t columns = anchor.logical.back();
  const std::int64_t rows = element_count(anchor.physical) / anchor.physical.back();
  const ElementType other = draw::one_of({kF16, kF16, kF32, draw_f8()});
  const auto order = static_cast<OrderKind>(draw::between(0, 2));
  switch (draw::between(0, 14)) {
    case 0: return {kF16, {columns}, {anchor.physical.back()}};
    case 1: return dense_storage(kF16, {draw::count(1, 20), element_count(anchor.physical)});
    case 2: return {other, anchor.logical, anchor.physical};
    case 3: return in_order(other, anchor.logical, order);
    case 4: return in_order(anchor.element, anchor.logical, order);
    case 5: return in_order(anchor.element, {columns, 16}, OrderKind::AmpRight);
    case 6: return in_order(kF16, {rows, 16}, OrderKind::AmpLeft);
    case 7: return in_order(draw::percent(70) ? kF16 : kF8, {rows, 32}, OrderKind::AmpLeft);
    case 8: return in_order(draw::percent(70) ? kF16 : kF8, {32, anchor.physical.back()}, OrderKind::AmpRight);
    case 9: return varied(anchor);
    default: return anchor;
  }
}

BufferId& slot_of(Call& call, std::size_t slot) { return slot == 0 ? call.result : call.operands[slot - 1]; }

bool is_accepted(const TileProgram& program, const Call& call) {
  const auto is_sound = [&](BufferId id) { return !storage_defect(program[id].storage); };
  return is_sound(call.result) && std::ranges::all_of(call.operands, is_sound) && !call_refusal(program, call);
}

/// A buffer that a step nearby mentions.
BufferId near_buffer(TileEditor& editor) {
  std::vector<BufferId> mentioned;
  for_each_mention(editor.program.steps[editor.near_step()], [&](const BufferId& id) { mentioned.push_back(id); });
  if (mentioned.empty()) throw InputError("no buffer is near");
  return draw::percent(35) ? mentioned.front() : draw::one_of(mentioned);
}

/// A call of the kernel with `anchor` in one slot, and new buffers in the others.
std::optional<Call> call_around(TileEditor& editor, Kernel kernel, BufferId anchor, bool is_result) {
  TileProgram& program = editor.program;
  const Buffer known = program[anchor];
  const std::size_t slots = syntax_of(kernel).operands + 1;
  const std::size_t first = program.buffers.size();
  std::vector<Storage> kin(10);
  std::ranges::generate(kin, [&] { return kin_of(known.storage); });
  program.buffers.resize(first + kin.size(), {.tile = known.tile});
  for (std::size_t index = 0; index < kin.size(); ++index) program.buffers[first + index].storage = kin[index];
  Call call{.kernel = kernel, .operands = std::vector<BufferId>(slots - 1)};
  bool is_found = false;
  for (int tries = 0; tries < 12 && !is_found; ++tries) {
    for (std::size_t slot = 0; slot < slots; ++slot) slot_of(call, slot) = buffer_id(first + draw::between(0, 9));
    slot_of(call, is_result ? 0 : draw::between(1, static_cast<std::int64_t>(slots) - 1)) = anchor;
    is_found = is_accepted(program, call);
  }
  program.buffers.resize(first);
  if (!is_found) return std::nullopt;
  if (draw::percent(45)) draw_attribute(call);
  for (std::size_t slot = 0; slot < slots; ++slot) {
    if (BufferId& id = slot_of(call, slot); id != anchor) id = editor.fresh(known.tile, kin[index_of(id) - first]);
  }
  return call;
}

/// Some kernel that takes `anchor`, as its result or as an operand.
std::optional<Call> some_call_around(TileEditor& editor, BufferId anchor, bool is_result) {
  for (int tries = 0; tries < 6; ++tries) {
    if (auto call = call_around(editor, draw::one_of(kernel_syntax()).kernel, anchor, is_result)) return call;
  }
  return std::nullopt;
}

/// One that reads what the site writes, writes what it reads, or shares a buffer with it in another way.
void add_kernel(TileEditor& editor) {
  const Accesses touched = accesses(editor.program, editor.step());
  const std::int64_t pick = touched.reads.empty() ? draw::one_of({0, 99}) : draw::between(0, 99);
  const bool is_consumer = pick < 50 && !touched.writes.empty();
  const bool is_producer = pick >= 50 && pick < 75;
  const BufferId anchor = is_consumer || is_producer ? draw::one_of(is_consumer ? touched.writes : touched.reads).buffer
                                                     : near_buffer(editor);
  auto call = some_call_around(editor, anchor, is_producer || (!is_consumer && draw::percent(50)));
  if (!call) return;
  if (is_consumer || is_producer) return editor.insert(editor.site + (is_consumer ? 1 : 0), {std::move(*call)});
  editor.insert_near({std::move(*call)});
}

/// A few kernels, each on the result of the last, from a new buffer of any type and order.
void add_kernel_chain(TileEditor& editor) {
  const Shape shape{draw::count(1, 9), draw::one_of<std::int64_t>({16, 32, 32, draw::count(1, 70)})};
  const auto order = draw::one_of({OrderKind::Linear, OrderKind::AmpLeft, OrderKind::AmpLeft, OrderKind::AmpRight});
  const Storage storage = in_order(draw_element(), shape, order);
  BufferId value = editor.fresh(editor.program[editor.near_span().buffer].tile, storage);
  std::vector<Step> chain;
  for (std::int64_t more = draw::between(2, 3); more > 0; --more) {
    const std::optional<Call> call = some_call_around(editor, value, false);
    if (!call) break;
    chain.emplace_back(*call);
    value = call->result;
  }
  editor.insert_near(std::move(chain));
}

/// The same storage in other bytes: a new buffer, or a view of one nearby.
BufferId stand_in(TileEditor& editor, BufferId buffer) {
  const Buffer old = editor.program[buffer];
  if (draw::percent(50)) return editor.fresh(old.tile, old.storage);
  const Span span = editor.near_span();
  return editor.view(span.buffer, round_down(span.offset, draw::percent(70) ? 32 : 8), old.storage);
}

/// Gives an operand another type, order or padding, and the others what the kernel then wants.
void change_storages(TileEditor& editor, Call& call) {
  const std::size_t slot = draw::between(0, std::ssize(call.operands));
  const Buffer old = editor.program[slot_of(call, slot)];
  Storage storage = kin_of(old.storage);
  if (draw::percent(40)) storage = varied(old.storage);
  if (draw::percent(30) && old.storage.order.kind != OrderKind::BlockMajor)
    storage = in_order(draw_element(), old.storage.logical, old.storage.order.kind);
  if (storage_defect(storage)) return;
  slot_of(call, slot) = editor.fresh(old.tile, storage);
  if (!is_accepted(editor.program, call))
    call = call_around(editor, call.kernel, slot_of(call, slot), slot == 0).value_or(call);
}

/// A kernel as the generators draw it takes the site's place, and one of its buffers. So that the steps around it still
/// fit, all that were stored like that buffer are now stored as the new kernel wants.
void replace_kernel(TileEditor& editor) {
  TileProgram& program = editor.program;
  if (!std::holds_alternative<Call>(editor.step())) return add_kernel(editor);
  TileBuilder apart;
  apart.program.machine = program.machine;
  apart.pool = {apart.buffer(0, dense_storage(kF16, {48}), false)};
  const Motif motif =
      draw::one_of({draw_kernel, draw_kernel, draw_gemm, draw_row_kernel, draw_reshaping_kernel})(apart);
  Call call = std::get<Call>(*std::find_if(motif.rbegin(), motif.rend(), is_a<Call>));
  Call old = std::get<Call>(editor.step());
  const bool is_result = draw::percent(35);
  const BufferId kept = slot_of(old, is_result ? 0 : draw::between(1, std::ssize(old.operands)));
  const BufferId shared = slot_of(call, is_result ? 0 : draw::between(1, std::ssize(call.operands)));
  const Buffer was = program[kept];
  replace_storage(program, was.storage, apart.program[shared].storage);
  std::map<BufferId, BufferId> here{{shared, kept}};
  for (std::size_t slot = 0; slot <= call.operands.size(); ++slot) {
    BufferId& id = slot_of(call, slot);
    if (!here.contains(id)) here[id] = editor.fresh(was.tile, apart.program[id].storage);
    id = here[id];
  }
  editor.step() = std::move(call);
  editor.observe_site();
}

}  // namespace

void change_kernel(TileEditor& editor) {
  if (!std::holds_alternative<Call>(editor.step())) return add_kernel(editor);
  for (int tries = 0; tries < 6; ++tries) {
    Call call = std::get<Call>(editor.step());
    BufferId& one = slot_of(call, draw::between(0, std::ssize(call.operands)));
    BufferId& other = slot_of(call, draw::between(0, std::ssize(call.operands)));
    switch (draw::between(0, 7)) {
      case 0: std::swap(one, other); break;
      case 1: one = other; break;
      case 2: one = near_buffer(editor); break;
      case 3: one = stand_in(editor, one); break;
      case 4: change_storages(editor, call); break;
      case 5: call = {draw::one_of(kernel_syntax()).kernel, call.result, call.operands}; break;
      default: draw_attribute(call);
    }
    call.operands.resize(syntax_of(call.kernel).operands, call.operands.back());
    if (call == std::get<Call>(editor.step()) || !is_accepted(editor.program, call)) continue;
    editor.step() = std::move(call);
    return editor.observe_site();
  }
}

std::vector<TileGrowth> kernel_growths() {
  return {{9, add_kernel, 60, 2}, {1, add_kernel_chain, 35}, {7, change_kernel, 7, 4}, {4, replace_kernel, 6, 3}};
}

}  // namespace tileproof
