// The dialects memref and bufferization, and the affine dialect's accesses.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/io/mlir/views.h"

namespace tileproof::mlir {
namespace {

using Owner = Allocation::Owner;

constexpr std::size_t kMostTransfers = 1000;

/// Of an operation that makes a buffer, or of a global.
std::int64_t alignment_of(const Operation& op) {
  const Attribute* stated = op.find("alignment");
  return stated != nullptr ? std::max<std::int64_t>(stated->integers.at(0), 1) : 1;
}

template <Owner kOwner>
void allocate(Executor& run, const Operation& op) {
  if (std::ssize(op.operands) != std::ranges::count(result_type(op).shape, kDynamic))
    throw Unsupported("has symbols in its layout");
  View view = run.memory.allocate(result_type(op), result_sizes(run, op), kOwner);
  view.buffer->alignment = alignment_of(op);
  run.define(op, std::move(view));
}

void assume_alignment(Executor& run, const Operation& op) {
  check_alignment(run, op, 0);
  run.define_all(op, run.operands(op));
}

void affine_load(Executor& run, const Operation& op) {
  run.define(op, run.memory.load(run.view(op, 0), apply_map(attribute(op, "map").maps.at(0), run.indices(op, 1))));
}

void affine_store(Executor& run, const Operation& op) {
  run.memory.store(run.view(op, 1), apply_map(attribute(op, "map").maps.at(0), run.indices(op, 2)), run.datum(op, 0));
}

void subview(Executor& run, const Operation& op) {
  run.define(op, slice_of(run, op, run.view(op, 0), 1, result_type(op)));
}

/// Its offset is from the start of the buffer, and not from that of its operand.
void reinterpret(Executor& run, const Operation& op) {
  std::size_t next = 1;
  View view{run.view(op, 0).buffer, run.mixed(op, integers(op, "static_offsets"), next).at(0),
            run.mixed(op, integers(op, "static_sizes"), next), run.mixed(op, integers(op, "static_strides"), next)};
  // Only the offset and the strides may come of a layout.
  const auto first = 1 + std::ranges::count(integers(op, "static_offsets"), kDynamic);
  for (auto at = std::ranges::count(integers(op, "static_sizes"), kDynamic); at-- > 0;)
    Executor::known(run.datum(op, first + at));
  if (view.strides.size() != view.sizes.size()) throw Unsupported("has strides of another rank");
  run.define(op, std::move(view));
}

void transpose(Executor& run, const Operation& op) {
  const View& view = run.view(op, 0);
  const AffineMap& map = attribute(op, "permutation").maps.at(0);
  run.define(op, View{view.buffer, view.offset, apply_map(map, view.sizes), apply_map(map, view.strides)});
}

void strided_metadata(Executor& run, const Operation& op) {
  const View& view = run.view(op, 0);
  const Type& type = *op.operands[0].type;
  const auto part = [&](std::int64_t stated, std::int64_t actual) {
    const bool is_open = stated == kDynamic && view.buffer->has_open_layout;
    run.layouts.are_read = run.layouts.are_read || is_open;
    return Datum{is_open ? Datum::Kind::Layout : Datum::Kind::Integer, actual};
  };
  Values parts{View{view.buffer}, part(type.offset, view.offset)};
  for (const std::int64_t size : view.sizes) parts.emplace_back(integer_datum(size));
  for (std::size_t axis = 0; axis < view.strides.size(); ++axis)
    parts.emplace_back(part(type.strides ? type.strides->at(axis) : 0, view.strides[axis]));
  run.define_all(op, std::move(parts));
}

/// Deallocation compares these to tell buffers apart. Any other use would see an address that we made up.
void address(Executor& run, const Operation& op) {
  const auto& buffer = run.view(op, 0).buffer;
  if (run.addressed.try_emplace(buffer->number, buffer).second) run.memory.hold(1);
  run.define(op, Datum{Datum::Kind::Address, buffer->number});
}

/// One that may be written is there from the start, like an argument.
void get_global(Executor& run, const Operation& op) {
  const std::string name = symbol(op, "name");
  if (!run.globals.contains(name)) {
    const Operation& global = *run.symbols.globals.at(name);
    if (global.find("constant") == nullptr) throw Unsupported("takes a global that the first module does not have");
    auto view = std::get<View>(constant_value(run, attribute(global, "initial_value").text, result_type(op)));
    // It was there before any loop that is running.
    for (Cell& cell : view.buffer->cells) cell.written_at = 0;
    view.buffer->owner = Owner::Constant;
    view.buffer->alignment = alignment_of(global);
    run.globals[name] = std::move(view);
  }
  run.define(op, run.globals[name]);
}

/// One end of a DMA, or its tag: a memref at `next`, and then its indices.
struct Endpoint {
  View view;
  Shape index;
  const Type& type;
};

Endpoint endpoint(const Executor& run, const Operation& op, std::string_view map_name, std::size_t& next) {
  run.memory.require_no_trial();
  Endpoint end{run.view(op, next), {}, *op.operands[next].type};
  const Attribute* map = op.name.starts_with("affine") ? op.find(map_name) : nullptr;
  end.index = run.indices(op, ++next, map != nullptr ? map->maps.at(0).inputs : end.view.sizes.size());
  next += end.index.size();
  if (map != nullptr) end.index = apply_map(map->maps[0], end.index);
  return end;
}

/// The elements that a DMA moves: `runs` runs of `length` neighbours, `stride` apart.
View elements_at(Executor& run, const Endpoint& end, std::int64_t runs, std::int64_t length, std::int64_t stride) {
  return {end.view.buffer,
          &run.memory.cell(end.view, end.index) - end.view.buffer->cells.data(),
          {runs, length},
          {stride, 1}};
}

/// The destination is junk until the wait, and stays so if either end is written meanwhile. A stride is for the end in
/// the slower memory, which has the lower number.
void dma_start(Executor& run, const Operation& op) {
  std::size_t next = 0;
  const Endpoint source = endpoint(run, op, "src_map", next);
  const Endpoint target = endpoint(run, op, "dst_map", next);
  const bool is_affine = op.name.starts_with("affine");
  std::int64_t count = is_affine ? 0 : run.integer(op, next++);
  const Endpoint tag = endpoint(run, op, "tag_map", next);
  if (is_affine) count = run.integer(op, next++);
  const bool is_strided = next < op.operands.size();
  const std::int64_t length = is_strided ? run.integer(op, next + 1) : count;
  const std::int64_t stride = is_strided ? run.integer(op, next) : count;
  const bool converts = source.type.bits != target.type.bits || source.type.format != target.type.format;
  if (length <= 0 || count % length != 0 || (is_strided && source.type.space == target.type.space) || converts)
    throw Unsupported("moves elements in a way that is not read");
  const bool is_inward = source.type.space < target.type.space;
  const View from = elements_at(run, source, count / length, length, is_inward ? stride : length);
  const View to = elements_at(run, target, count / length, length, is_inward ? length : stride);
  Memory& memory = run.memory;
  const Datum junk = used_junk(op.line);
  memory.doubt_repeats(to);
  memory.store(tag.view, tag.index, junk);
  memory.for_each(to.sizes, [&](const Shape& index) { memory.store(to, index, junk); });
  const auto stores_at = [&memory, from, to](const Shape& index) {
    const std::int64_t to_source = memory.watched[&memory.cell(from, index)];
    return to_source + memory.watched[&memory.cell(to, index)];
  };
  Shape stores;
  memory.for_each(to.sizes, [&](const Shape& index) { stores.push_back(stores_at(index)); });
  const auto finish = [=, &memory, keeps_tag = tag.view](std::int64_t awaited) {
    if (awaited != count) throw Unsupported("waits for another number of elements than were sent");
    std::size_t at = 0;
    memory.for_each(to.sizes, [&](const Shape& index) {
      const Datum datum = memory.load(from, index);
      memory.store(to, index, stores_at(index) == stores[at++] ? datum : junk);
    });
  };
  if (!run.transfers.emplace(&memory.cell(tag.view, tag.index), finish).second)
    throw Unsupported("has a tag that is in use");
  if (run.transfers.size() > kMostTransfers)
    throw Unsupported(fmt::format("goes past the limit of {} transfers at once", kMostTransfers));
}

void dma_wait(Executor& run, const Operation& op) {
  std::size_t next = 0;
  const Endpoint tag = endpoint(run, op, "tag_map", next);
  const auto transfer = run.transfers.extract(&run.memory.cell(tag.view, tag.index));
  if (transfer.empty()) throw Unsupported("waits for no transfer");
  transfer.mapped()(run.integer(op, next));
  if (run.transfers.empty()) run.memory.watched.clear();
}

void clone(Executor& run, const Operation& op) {
  View copy = run.memory.copy_of(run.view(op, 0), result_type(op));
  copy.buffer->is_cloned = run.view(op, 0).buffer->is_cloned = true;
  run.define(op, std::move(copy));
}

/// With `restrict`, an operation promises that no other makes a tensor of the buffer.
void take_as_tensor(Executor& run, const Operation& op, Allocation& buffer) {
  if (!buffer.first_taker) buffer.first_taker = op.id;
  buffer.is_restricted = buffer.is_restricted || op.find("restrict") != nullptr;
  if (buffer.is_restricted && buffer.first_taker != op.id)
    run.memory.doubt("two operations make tensors of one buffer, although one says restrict");
}

/// Bufferization may work in place on a writable tensor, and leave anything in its memref.
void to_tensor(Executor& run, const Operation& op) {
  const View view = run.view(op, 0);
  View tensor = run.memory.copy_of(view, result_type(op));
  take_as_tensor(run, op, *view.buffer);
  if (op.find("writable") != nullptr) {
    run.memory.require_no_trial();
    run.has_writable_tensor = true;
    try {
      run.memory.for_each(view.sizes,
                          [&](const Shape& index) { run.memory.store(view, index, {Datum::Kind::Unspecified}); });
    } catch (const Fault&) {
      // Nothing need ever write it, so this is no fault.
      throw Unsupported("calls memory writable that may not be written");
    }
  }
  const bool is_borrowed = view.buffer->owner == Owner::Borrowed;
  tensor.buffer->lender = is_borrowed ? view.buffer->lender : view.buffer;
  tensor.buffer->lender_writes = is_borrowed ? view.buffer->lender_writes : view.buffer->writes;
  run.define(op, std::move(tensor));
}

/// A write through it would change the tensor in some lowerings and not in others.
void to_buffer(Executor& run, const Operation& op) {
  const View& tensor = run.view(op, 0);
  View view =
      run.allocate_outside(result_type(op), tensor.sizes, fmt::format("{} at line {}", op.results[0].text, op.line));
  run.memory.copy(tensor, view);
  view.buffer->owner = Owner::Borrowed;
  share_lender(*tensor.buffer, *view.buffer);
  run.define(op, std::move(view));
}

void alloc_tensor(Executor& run, const Operation& op) {
  if (!op.operands.empty() && op.operands[0].type->kind == Type::Kind::Tensor)
    return run.define(op, run.memory.copy_of(run.view(op, 0), result_type(op)));
  run.define(op, run.memory.allocate(result_type(op), result_sizes(run, op)));
}

void materialize(Executor& run, const Operation& op) {
  if (!op.results.empty() && run.has_writable_tensor) throw Unsupported("may write a memref by way of a tensor");
  const View to = destination(run, op, 1);
  if (op.find("restrict") != nullptr) take_as_tensor(run, op, *to.buffer);
  // A tensor that fills the memref it was made of is either in place there, or elsewhere altogether.
  const View& from = run.view(op, 0);
  const bool goes_home = from.buffer->lender == to.buffer && from.buffer->cells.size() == to.buffer->cells.size() &&
                         to.strides == from.strides;
  run.memory.copy(goes_home ? run.memory.copy_of(from, *op.operands[0].type) : from, to);
  run.define_all(op, {to});
}

/// The operands are memrefs, as many conditions, and those to retain. A result says who now owns a retained one.
void conditional_dealloc(Executor& run, const Operation& op) {
  const std::size_t count = (op.operands.size() - op.results.size()) / 2;
  std::set<const Allocation*> owned;
  std::set<const Allocation*> spared;
  for (std::size_t at = 0; at < count; ++at) {
    if (run.integer(op, count + at) != 0) owned.insert(run.view(op, at).buffer.get());
  }
  for (std::size_t at = 0; at < op.results.size(); ++at) {
    const Allocation* retained = run.view(op, 2 * count + at).buffer.get();
    spared.insert(retained);
    run.define(op, integer_datum(owned.contains(retained) ? -1 : 0), at);
  }
  for (std::size_t at = 0; at < count; ++at) {
    const View& view = run.view(op, at);
    if (owned.contains(view.buffer.get()) && spared.insert(view.buffer.get()).second) run.memory.free(view);
  }
}

}  // namespace

Meanings memref_meanings() {
  return {
      {"memref.alloc", allocate<Owner::Heap>},
      {"memref.alloca", allocate<Owner::Stack>},
      {"memref.dealloc", [](Executor& run, const Operation& op) { run.memory.free(run.view(op, 0)); }},
      {"memref.copy", [](Executor& run, const Operation& op) { run.memory.copy(run.view(op, 0), run.view(op, 1)); }},
      {"memref.assume_alignment", assume_alignment},
      {"memref.subview", subview},
      {"memref.reinterpret_cast", reinterpret},
      {"memref.transpose", transpose},
      {"memref.extract_strided_metadata", strided_metadata},
      {"memref.extract_aligned_pointer_as_index", address},
      {"memref.get_global", get_global},
      {"memref.dma_start", dma_start},
      {"memref.dma_wait", dma_wait},
      {"affine.dma_start", dma_start},
      {"affine.dma_wait", dma_wait},
      {"affine.load", affine_load},
      {"affine.store", affine_store},
      {"bufferization.alloc_tensor", alloc_tensor},
      {"bufferization.clone", clone},
      {"bufferization.to_tensor", to_tensor},
      {"bufferization.to_memref", to_buffer},
      {"bufferization.to_buffer", to_buffer},
      {"bufferization.materialize_in_destination", materialize},
      {"bufferization.dealloc", conditional_dealloc},
  };
}

}  // namespace tileproof::mlir
