#include "compiler/io/mlir/views.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "compiler/io/mlir/cursor.h"

namespace tileproof::mlir {
namespace {

void cast(Executor& run, const Operation& op) { run.define(op, run.view(op, 0)); }

void load(Executor& run, const Operation& op) { run.define(op, run.memory.load(run.view(op, 0), run.indices(op, 1))); }

void store(Executor& run, const Operation& op) {
  const View to = destination(run, op, 1);
  run.memory.store(to, run.indices(op, 2), run.datum(op, 0));
  if (!op.results.empty()) run.define(op, to);
}

void dimension(Executor& run, const Operation& op) {
  run.define(op, integer_datum(run.view(op, 0).sizes.at(run.integer(op, 1))));
}

void rank(Executor& run, const Operation& op) { run.define(op, integer_datum(std::ssize(run.view(op, 0).sizes))); }

void collapse(Executor& run, const Operation& op) {
  const View& view = run.view(op, 0);
  Shape sizes;
  Cursor groups{attribute(op, "reassociation").text};
  for (groups.accept("["); groups.accept("["); groups.accept(",")) {
    std::int64_t& size = sizes.emplace_back(1);
    groups.list("]", [&] { size = multiply_add(size, view.sizes.at(groups.integer().value())); });
  }
  run.define(op, reshaped(view, sizes));
}

void expand(Executor& run, const Operation& op) {
  std::size_t next = 1;
  const Attribute* sizes = op.find("static_output_shape");
  run.define(
      op, reshaped(run.view(op, 0), run.mixed(op, sizes != nullptr ? sizes->integers : result_type(op).shape, next)));
}

void reshape(Executor& run, const Operation& op) {
  const View& shape = run.view(op, 1);
  Shape sizes;
  run.memory.for_each(shape.sizes,
                      [&](const Shape& index) { sizes.push_back(Executor::known(run.memory.load(shape, index))); });
  run.define(op, reshaped(run.view(op, 0), sizes));
}

}  // namespace

View slice_of(const Executor& run, const Operation& op, const View& whole, std::size_t next, const Type& type) {
  const Shape& fixed_sizes = integers(op, "static_sizes");
  const Shape offsets = run.mixed(op, integers(op, "static_offsets"), next);
  const Shape sizes = run.mixed(op, fixed_sizes, next);
  const Shape steps = run.mixed(op, integers(op, "static_strides"), next);
  const bool is_empty = count_of(sizes) == 0;
  View slice{whole.buffer, whole.offset};
  for (std::size_t axis = 0; axis < whole.sizes.size(); ++axis) {
    const std::int64_t first = offsets.at(axis);
    const std::int64_t last = multiply_add(sizes.at(axis) - 1, steps.at(axis), first);
    // A subview only computes addresses, and is at fault once it is used outside its buffer.
    if (type.kind == Type::Kind::Tensor && !is_empty &&
        (std::min(first, last) < 0 || std::max(first, last) >= whole.sizes[axis])) {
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

View destination(Executor& run, const Operation& op, std::size_t at) {
  const Type& type = *op.operands.at(at).type;
  return type.kind == Type::Kind::Tensor ? run.memory.copy_of(run.view(op, at), type) : run.view(op, at);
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
