// The tensor dialect, with packing in whichever dialect a version has it.
#include <algorithm>

#include "compiler/io/mlir/views.h"

namespace tileproof::mlir {
namespace {

/// Defines the result, whose element at each index is what `element` gives.
void tabulate(Executor& run, const Operation& op, const Shape& sizes, const auto& element) {
  View result = run.memory.allocate(result_type(op), sizes);
  run.memory.for_each(sizes, [&](const Shape& index) { run.memory.store(result, index, element(index)); });
  run.define(op, std::move(result));
}

Datum yielded_at(Executor& run, const Operation& op, const Shape& index) {
  Values arguments(index.size());
  std::ranges::transform(index, arguments.begin(), integer_datum);
  Datum datum;
  run.memory.as_body({}, [&] { datum = run.datum(run.run(op.regions.at(0), arguments), 0); });
  return datum;
}

void empty(Executor& run, const Operation& op) {
  run.define(op, run.memory.allocate(result_type(op), result_sizes(run, op)));
}

void generate(Executor& run, const Operation& op) {
  tabulate(run, op, result_sizes(run, op), [&](const Shape& index) { return yielded_at(run, op, index); });
}

void splat(Executor& run, const Operation& op) {
  tabulate(run, op, result_sizes(run, op, 1), [&](const Shape&) { return run.datum(op, 0); });
}

void from_elements(Executor& run, const Operation& op) {
  std::size_t next = 0;
  tabulate(run, op, result_type(op).shape, [&](const Shape&) { return run.datum(op, next++); });
}

void extract_slice(Executor& run, const Operation& op) {
  const View& whole = run.view(op, 0);
  View slice = run.memory.copy_of(slice_of(run, op, whole, 1, result_type(op)), result_type(op));
  share_lender(*whole.buffer, *slice.buffer);
  run.define(op, std::move(slice));
}

/// One with no result writes the shared output of an `scf.forall`.
void insert_slice(Executor& run, const Operation& op) {
  const View to = op.results.empty() ? run.view(op, 1) : destination(run, op, 1);
  if (op.results.empty() && !to.buffer->is_shared) throw Unsupported("writes a tensor that is not shared");
  if (op.results.empty()) run.memory.next_iteration();
  run.memory.copy(run.view(op, 0), slice_of(run, op, to, 2, *op.operands[0].type));
  run.define_all(op, {to});
}

void pad(Executor& run, const Operation& op) {
  const View source = run.view(op, 0);
  std::size_t next = 1;
  const Shape low = run.mixed(op, integers(op, "static_low"), next);
  const Shape high = run.mixed(op, integers(op, "static_high"), next);
  Shape sizes = source.sizes;
  for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
    if (low.at(axis) < 0 || high.at(axis) < 0) throw Unsupported("has negative padding");
    sizes[axis] = multiply_add(1, low[axis], multiply_add(1, high[axis], sizes[axis]));
  }
  Shape inner(sizes.size());
  tabulate(run, op, sizes, [&](const Shape& index) {
    std::ranges::transform(index, low, inner.begin(), std::minus{});
    const auto is_inside = [](std::int64_t at, std::int64_t size) { return at >= 0 && at < size; };
    return std::ranges::equal(inner, source.sizes, is_inside) ? run.memory.load(source, inner)
                                                              : yielded_at(run, op, index);
  });
}

void concat(Executor& run, const Operation& op) {
  const std::int64_t axis = integers(op, "dim").at(0);
  Shape sizes = run.view(op, 0).sizes;
  for (std::size_t at = 1; at < op.operands.size(); ++at)
    sizes.at(axis) = multiply_add(1, sizes.at(axis), run.view(op, at).sizes.at(axis));
  const View result = run.memory.allocate(result_type(op), sizes);
  View part = result;
  for (std::size_t at = 0; at < op.operands.size(); ++at) {
    part.sizes.at(axis) = run.view(op, at).sizes.at(axis);
    run.memory.copy(run.view(op, at), part);
    part.offset += part.sizes[axis] * part.strides[axis];
  }
  run.define(op, result);
}

/// An unpacked index becomes the numbers of its tiles, permuted, and then its place in them:
///
///     [i, j]  ->  [j / 4, i, j % 4]      inner_dims_pos = [1], inner_tiles = [4], outer_dims_perm = [1, 0]
template <bool kPacks>
void repack(Executor& run, const Operation& op) {
  const Shape& tiled = integers(op, "inner_dims_pos");
  const Shape& fixed_tiles = integers(op, "static_inner_tiles");
  std::size_t next = op.operands.size() - std::ranges::count(fixed_tiles, kDynamic);
  const bool is_padded = next == 3;
  const Datum padding = is_padded ? run.datum(op, 2) : Datum{Datum::Kind::Junk, op.line};
  const Shape tiles = run.mixed(op, fixed_tiles, next);
  if (std::ranges::any_of(tiles, [](std::int64_t size) { return size <= 0; })) throw Unsupported("has an empty tile");
  const Attribute* order = op.find("outer_dims_perm");
  const View& from = run.view(op, 0);
  const View to = destination(run, op, 1);
  if (from.buffer == to.buffer) throw Unsupported("packs or unpacks within one buffer");
  const Shape& packed_sizes = (kPacks ? to : from).sizes;
  if (std::mismatch(tiles.rbegin(), tiles.rend(), packed_sizes.rbegin(), packed_sizes.rend()).first != tiles.rend())
    run.memory.doubt("a packed operand has tiles of another size");
  if (kPacks && !is_padded && count_of(to.sizes) > count_of(from.sizes))
    run.memory.doubt("a pack does not fill its tiles, and has no padding value");
  // Only the tensor dialect's allow whole tiles of padding.
  Shape needed = (kPacks ? from : to).sizes;
  for (std::size_t at = 0; at < tiled.size(); ++at)
    needed.at(tiled[at]) = multiply_add(1, needed.at(tiled[at]), tiles.at(at) - 1) / tiles[at] * tiles[at];
  if (op.name.starts_with("linalg.") && count_of(packed_sizes) > count_of(needed))
    run.memory.doubt("a packed operand has more tiles than its elements need");
  run.memory.doubt_repeats(to);
  if (kPacks) run.memory.for_each(to.sizes, [&](const Shape& index) { run.memory.store(to, index, padding); });
  run.memory.for_each((kPacks ? from : to).sizes, [&](const Shape& plain) {
    Shape outer = plain;
    for (std::size_t at = 0; at < tiled.size(); ++at) outer.at(tiled[at]) /= tiles.at(at);
    Shape packed = outer;
    for (std::size_t at = 0; order != nullptr && at < order->integers.size(); ++at)
      packed.at(at) = outer.at(order->integers[at]);
    for (std::size_t at = 0; at < tiled.size(); ++at) packed.push_back(plain[tiled[at]] % tiles[at]);
    run.memory.store(to, kPacks ? packed : plain, run.memory.load(from, kPacks ? plain : packed));
  });
  run.define_all(op, {to});
}

}  // namespace

Meanings tensor_meanings() {
  return {
      {"tensor.empty", empty},
      {"tensor.generate", generate},
      {"tensor.splat", splat},
      {"tensor.from_elements", from_elements},
      {"tensor.extract_slice", extract_slice},
      {"tensor.insert_slice", insert_slice},
      {"tensor.parallel_insert_slice", insert_slice},
      {"tensor.pad", pad},
      {"tensor.concat", concat},
      {"tensor.pack", repack<true>},
      {"linalg.pack", repack<true>},
      {"tensor.unpack", repack<false>},
      {"linalg.unpack", repack<false>},
  };
}

}  // namespace tileproof::mlir
