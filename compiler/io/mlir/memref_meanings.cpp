// The dialects memref and bufferization, and the affine dialect's accesses.
#include <algorithm>

#include "compiler/io/mlir/views.h"

namespace tileproof::mlir {
namespace {

using Owner = Allocation::Owner;

template <Owner kOwner>
void allocate(Executor& run, const Operation& op) {
  if (std::ssize(op.operands) != std::ranges::count(result_type(op).shape, kDynamic))
    throw Unsupported("has symbols in its layout");
  run.define(op, run.memory.allocate(result_type(op), result_sizes(run, op), kOwner));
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
  Values parts{View{view.buffer}, integer_datum(view.offset)};
  for (const Shape* list : {&view.sizes, &view.strides}) {
    for (const std::int64_t entry : *list) parts.emplace_back(integer_datum(entry));
  }
  run.define_all(op, std::move(parts));
}

/// Deallocation compares these to tell buffers apart. Any other use would see an address that we made up.
void address(Executor& run, const Operation& op) {
  run.define(op, Datum{Datum::Kind::Address, run.view(op, 0).buffer->number});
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
    run.globals[name] = std::move(view);
  }
  run.define(op, run.globals[name]);
}

/// One end of a DMA, or its tag: a memref at `next`, and then its indices.
struct Endpoint {
  View view;
  Shape index;
  std::int64_t space;
};

Endpoint endpoint(const Executor& run, const Operation& op, std::string_view map_name, std::size_t& next) {
  run.memory.require_no_trial();
  Endpoint end{run.view(op, next), {}, op.operands[next].type->space};
  const Attribute* map = op.find(map_name);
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
  if (length <= 0 || count % length != 0 || (is_strided && source.space == target.space))
    throw Unsupported("moves elements in a way that is not read");
  const View from = elements_at(run, source, count / length, length, source.space < target.space ? stride : length);
  const View to = elements_at(run, target, count / length, length, source.space < target.space ? length : stride);
  const View sent = run.memory.copy_of(from, {.kind = Type::Kind::Tensor});
  const Datum junk{Datum::Kind::Junk, op.line};
  run.memory.for_each(to.sizes, [&](const Shape& index) { run.memory.store(to, index, junk); });
  const auto finish = [&memory = run.memory, from, to, sent, junk, keeps_tag = tag.view] {
    memory.for_each(to.sizes, [&](const Shape& index) {
      const Datum datum = memory.load(sent, index);
      memory.store(to, index, memory.load(from, index) == datum && memory.load(to, index) == junk ? datum : junk);
    });
  };
  if (!run.transfers.emplace(&run.memory.cell(tag.view, tag.index), finish).second)
    throw Unsupported("has a tag that is in use");
}

void dma_wait(Executor& run, const Operation& op) {
  std::size_t next = 0;
  const Endpoint tag = endpoint(run, op, "tag_map", next);
  const auto transfer = run.transfers.extract(&run.memory.cell(tag.view, tag.index));
  if (transfer.empty()) throw Unsupported("waits for no transfer");
  transfer.mapped()();
}

void duplicate(Executor& run, const Operation& op) {
  run.define(op, run.memory.copy_of(run.view(op, 0), result_type(op)));
}

/// It may be a copy, or the same memory.
void clone(Executor& run, const Operation& op) {
  View copy = run.memory.copy_of(run.view(op, 0), result_type(op));
  std::shared_ptr<std::int64_t>& written = run.view(op, 0).buffer->written_clone;
  if (!written || *written != 0) written = std::make_shared<std::int64_t>(0);
  copy.buffer->written_clone = written;
  run.define(op, std::move(copy));
}

/// Bufferization may work in place on a writable tensor, and leave anything in its memref.
void to_tensor(Executor& run, const Operation& op) {
  const View view = run.view(op, 0);
  View tensor = run.memory.copy_of(view, result_type(op));
  tensor.buffer->lender = view.buffer;
  tensor.buffer->lender_writes = view.buffer->writes;
  run.define(op, std::move(tensor));
  if (op.find("writable") == nullptr) return;
  run.memory.require_no_trial();
  run.has_writable_tensor = true;
  run.memory.for_each(view.sizes,
                      [&](const Shape& index) { run.memory.cell(view, index).datum = {Datum::Kind::Unspecified}; });
}

/// A write through it would change the tensor in some lowerings and not in others.
void to_buffer(Executor& run, const Operation& op) {
  View view = run.memory.copy_of(run.view(op, 0), result_type(op));
  view.buffer->owner = Owner::Borrowed;
  view.buffer->lender = run.view(op, 0).buffer->lender;
  view.buffer->lender_writes = run.view(op, 0).buffer->lender_writes;
  run.define(op, std::move(view));
}

void alloc_tensor(Executor& run, const Operation& op) {
  if (!op.operands.empty() && op.operands[0].type->kind == Type::Kind::Tensor) return duplicate(run, op);
  run.define(op, run.memory.allocate(result_type(op), result_sizes(run, op)));
}

void materialize(Executor& run, const Operation& op) {
  if (!op.results.empty() && run.has_writable_tensor) throw Unsupported("may write a memref by way of a tensor");
  const View to = destination(run, op, 1);
  run.memory.copy(run.view(op, 0), to);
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
      {"memref.assume_alignment", [](Executor& run, const Operation& op) { run.define_all(op, run.operands(op)); }},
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
