#include "compiler/io/mlir/views.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <numeric>

#include "compiler/io/mlir/cursor.h"

namespace tileproof::mlir {
namespace {

void cast(Executor& run, const Operation& op) { run.define(op, run.view(op, 0)); }

void load(Executor& run, const Operation& op) {
  const Shape index = run.indices(op, 1);
  run.define(op, run.memory.load(run.view(op, 0), index));
  check_alignment(run, op, 0, index);
}

void store(Executor& run, const Operation& op) {
  const View to = destination(run, op, 1);
  const Shape index = run.indices(op, 2);
  run.memory.store(to, index, run.datum(op, 0));
  check_alignment(run, op, 1, index);
  if (!op.results.empty()) run.define(op, to);
}

void dimension(Executor& run, const Operation& op) {
  run.define(op, integer_datum(run.view(op, 0).sizes.at(run.integer(op, 1))));
}

void rank(Executor& run, const Operation& op) { run.define(op, integer_datum(std::ssize(run.view(op, 0).sizes))); }

/// The product of the sizes in each of the operation's groups.
Shape grouped_sizes(const Operation& op, const Shape& sizes) {
  Shape products;
  Cursor groups{attribute(op, "reassociation").text};
  for (groups.accept("["); groups.accept("["); groups.accept(",")) {
    std::int64_t& size = products.emplace_back(1);
    groups.list("]", [&] { size = multiply_add(size, sizes.at(groups.integer().value())); });
  }
  return products;
}

void collapse(Executor& run, const Operation& op) {
  run.define(op, reshaped(run.view(op, 0), grouped_sizes(op, run.view(op, 0).sizes)));
}

void expand(Executor& run, const Operation& op) {
  const View& view = run.view(op, 0);
  std::size_t next = 1;
  const Attribute* stated = op.find("static_output_shape");
  const Shape sizes = run.mixed(op, stated != nullptr ? stated->integers : result_type(op).shape, next);
  if (grouped_sizes(op, sizes) != view.sizes) {
    throw Fault(Fault::Kind::Operands, fmt::format("cannot make the shape {} of {} with its groups",
                                                   fmt::join(sizes, "x"), fmt::join(view.sizes, "x")));
  }
  run.define(op, reshaped(view, sizes));
}

void reshape(Executor& run, const Operation& op) {
  const View& shape = run.view(op, 1);
  Shape sizes;
  run.memory.for_each(shape.sizes,
                      [&](const Shape& index) { sizes.push_back(Executor::known(run.memory.load(shape, index))); });
  run.define(op, reshaped(run.view(op, 0), sizes));
}

}  // namespace

View slice_of(Executor& run, const Operation& op, const View& whole, std::size_t next, const Type& type) {
  const Shape& fixed_sizes = integers(op, "static_sizes");
  const Shape offsets = run.mixed(op, integers(op, "static_offsets"), next);
  const Shape sizes = run.mixed(op, fixed_sizes, next);
  const Shape steps = run.mixed(op, integers(op, "static_strides"), next);
  const bool is_empty = count_of(sizes) == 0;
  View slice{whole.buffer, whole.offset};
  for (std::size_t axis = 0; axis < whole.sizes.size(); ++axis) {
    const std::int64_t first = offsets.at(axis);
    const std::int64_t last = multiply_add(sizes.at(axis) - 1, steps.at(axis), first);
    const bool is_outside = sizes[axis] == 0 ? first < 0 || first > whole.sizes[axis]
                                             : std::min(first, last) < 0 || std::max(first, last) >= whole.sizes[axis];
    // Only recent versions forbid it of a subview, which is at fault in all once it is used outside its buffer.
    if (is_outside) run.memory.doubt("a slice leaves its source");
    if (is_outside && type.kind == Type::Kind::Tensor && !is_empty) {
      throw Fault(Fault::Kind::Bounds, fmt::format("reaches from {} to {} in dimension {} of the shape {}", first, last,
                                                   axis, fmt::join(whole.sizes, "x")));
    }
    slice.offset = multiply_add(first, whole.strides[axis], slice.offset);
    const std::size_t kept = slice.sizes.size();
    const bool may_drop = whole.sizes.size() - axis > type.shape.size() - kept;
    if (may_drop && fixed_sizes[axis] == 1 && (kept == type.shape.size() || type.shape[kept] != 1)) continue;
    slice.sizes.push_back(sizes[axis]);
    slice.strides.push_back(multiply_add(steps[axis], whole.strides[axis]));
  }
  return slice;
}

Shape result_sizes(const Executor& run, const Operation& op, std::size_t next) {
  return run.mixed(op, result_type(op).shape, next);
}

void check_alignment(Executor& run, const Operation& op, std::size_t memref, const Shape& index) {
  const Attribute* stated = op.find("alignment");
  if (stated == nullptr) return;
  const View& view = run.view(op, memref);
  const std::int64_t size = (op.operands[memref].type->bits + 7) / 8;
  const std::int64_t byte =
      multiply_add(size, std::inner_product(index.begin(), index.end(), view.strides.begin(), view.offset));
  for (std::int64_t bytes = stated->integers.at(0); bytes > size; bytes /= 2) {
    if (!view.buffer->name.empty()) {
      run.assume(fmt::format("{} at byte {} is aligned to {}", view.buffer->name, byte % bytes, bytes));
    } else if (byte % bytes != 0 || view.buffer->alignment % bytes != 0) {
      run.memory.doubt(fmt::format("an address need not be aligned to {} bytes", bytes));
    }
  }
}

View destination(Executor& run, const Operation& op, std::size_t at) {
  const Type& type = *op.operands.at(at).type;
  const View& old = run.view(op, at);
  if (type.kind != Type::Kind::Tensor) return old;
  View copy = run.memory.copy_of(old, type);
  // Bufferization may do the work in the memref of a writable tensor.
  if (run.has_writable_tensor) share_lender(*old.buffer, *copy.buffer);
  return copy;
}

Meanings view_meanings() {
  return {
      {"tensor.cast", cast},
      {"memref.cast", cast},
      {"memref.memory_space_cast", cast},
      {"tensor.extract", load},
      {"memref.load", load},
      {"tensor.insert", store},
      {"memref.store", store},
      {"tensor.dim", dimension},
      {"memref.dim", dimension},
      {"tensor.rank", rank},
      {"memref.rank", rank},
      {"tensor.collapse_shape", collapse},
      {"memref.collapse_shape", collapse},
      {"tensor.expand_shape", expand},
      {"memref.expand_shape", expand},
      {"tensor.reshape", reshape},
      {"memref.reshape", reshape},
  };
}

}  // namespace tileproof::mlir
