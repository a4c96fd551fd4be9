// A structured operation is a nest of loops, a map from those to each operand, and a body. The generic form shows the
// body of a named operation too, and for contractions, convolutions and pooling its maps.
#include <fmt/format.h>

#include <algorithm>

#include "compiler/io/mlir/cursor.h"
#include "compiler/io/mlir/views.h"

namespace tileproof::mlir {
namespace {

using Maps = std::vector<AffineMap>;

/// It takes the loops in `axes`, or else all of them in order but those in `without`.
AffineMap projection(std::size_t loops, Shape axes, const Shape& without = {}) {
  for (std::size_t axis = 0; axes.size() + without.size() < loops; ++axis) {
    if (std::ranges::count(without, axis) == 0) axes.push_back(static_cast<std::int64_t>(axis));
  }
  AffineMap map{loops};
  for (const std::int64_t axis : axes) {
    if (axis < 0 || std::cmp_greater_equal(axis, loops)) throw Unsupported("names a dimension that it does not have");
    map.results.push_back({{AffineStep::Kind::Input, axis}});
  }
  return map;
}

std::size_t rank_of(const Operation& op, std::size_t at) { return op.operands.at(at).type->shape.size(); }

const Attribute* find_maps(const Operation& op) {
  const Attribute* maps = op.find("indexing_maps");
  return maps != nullptr ? maps : op.find("linalg.memoized_indexing_maps");
}

Maps stated_maps(const Operation& op) { return find_maps(op)->maps; }

Maps elementwise_maps(const Operation& op) {
  const std::size_t loops = rank_of(op, op.operands.size() - 1);
  Maps maps;
  for (std::size_t at = 0; at < op.operands.size(); ++at)
    maps.push_back(rank_of(op, at) == 0 ? AffineMap{loops} : projection(loops, {}));
  return maps;
}

/// Dimension i of the result is dimension `permutation[i]` of the input.
Maps transpose_maps(const Operation& op) {
  return {projection(rank_of(op, 0), {}), projection(rank_of(op, 0), integers(op, "permutation"))};
}

Maps broadcast_maps(const Operation& op) {
  return {projection(rank_of(op, 1), {}, integers(op, "dimensions")), projection(rank_of(op, 1), {})};
}

Maps reduce_maps(const Operation& op) {
  Maps maps(op.operands.size() / 2, projection(rank_of(op, 0), {}));
  maps.resize(op.operands.size(), projection(rank_of(op, 0), {}, integers(op, "dimensions")));
  return maps;
}

bool is_loop(const AffineExpression& expression) {
  return expression.size() == 1 && expression[0].kind == AffineStep::Kind::Input;
}

/// Each loop is as long as the dimensions that it alone indexes.
Shape loop_sizes(const Maps& maps, const Values& operands) {
  Shape sizes(maps.at(0).inputs, -1);
  for (std::size_t at = 0; at < operands.size(); ++at) {
    const auto* view = std::get_if<View>(&operands[at]);
    for (std::size_t axis = 0; view != nullptr && axis < view->sizes.size(); ++axis) {
      const AffineExpression& expression = maps.at(at).results.at(axis);
      if (!is_loop(expression)) continue;
      std::int64_t& size = sizes.at(expression[0].value);
      if (size >= 0 && size != view->sizes[axis])
        throw Fault(Fault::Kind::Operands,
                    fmt::format("has the sizes {} and {} for one loop", size, view->sizes[axis]));
      size = view->sizes[axis];
    }
  }
  if (std::ranges::count(sizes, -1) > 0) throw Unsupported("has a loop that no operand gives a size");
  return sizes;
}

/// Tiling or interchange keeps the order of a reduction over one loop, and not that of one over several.
bool reduces_several_loops(Shape sizes, const AffineMap& output) {
  for (const AffineExpression& expression : output.results) {
    if (is_loop(expression)) sizes.at(expression[0].value) = 1;
  }
  return std::ranges::count_if(sizes, [](std::int64_t size) { return size > 1; }) > 1;
}

/// Iterations that are said to be parallel and may write one element have no one result.
void doubt_parallel_loops(Executor& run, const Operation& op, const Shape& sizes, const AffineMap& output) {
  const Attribute* iterators = op.find("iterator_types");
  Cursor in{iterators != nullptr ? std::string_view(iterators->text) : ""};
  in.accept("[");
  for (std::int64_t loop = 0; loop < std::ssize(sizes); ++loop, in.accept(",")) {
    const auto is_it = [&](const AffineExpression& expression) {
      return is_loop(expression) && expression[0].value == loop;
    };
    const bool is_parallel = in.until(",]").find("parallel") != std::string_view::npos;
    if (is_parallel && sizes[loop] > 1 && std::ranges::none_of(output.results, is_it))
      run.memory.doubt("a parallel loop is no dimension of an output");
  }
}

void iterate(Executor& run, const Operation& op, const Maps& maps, const Values& operands, std::size_t inputs,
             const Shape& sizes) {
  const auto buffer_of = [](const Value& value) {
    return std::holds_alternative<View>(value) ? std::get<View>(value).buffer : nullptr;
  };
  bool may_overlap = false;
  bool outputs_may_overlap = false;
  std::vector<const Allocation*> outputs;
  for (std::size_t at = inputs; at < operands.size(); ++at) {
    run.memory.doubt_repeats(std::get<View>(operands[at]));
    outputs_may_overlap = outputs_may_overlap || std::ranges::count(outputs, buffer_of(operands[at]).get()) > 0;
    outputs.push_back(buffer_of(operands[at]).get());
    may_overlap = may_overlap || std::ranges::count(operands, buffer_of(operands[at]), buffer_of) > 1;
  }
  Overlap overlap(run.memory);
  // Before version 22, the body of a `linalg.map` does not take the output.
  Values arguments(op.regions.at(0).at(0).arguments.size());
  const Shape* outer = run.loop_index;
  run.memory.for_each(sizes, [&](const Shape& loops) {
    run.loop_index = &loops;
    overlap.next_step();
    for (std::size_t at = 0; at < arguments.size(); ++at) {
      const auto* view = std::get_if<View>(&operands.at(at));
      const Shape index = apply_map(maps.at(at), loops);
      arguments[at] = view != nullptr ? run.memory.load(*view, index) : operands[at];
      if (may_overlap && view != nullptr && (at < inputs || outputs_may_overlap)) overlap.note(*view, index, false);
    }
    run.memory.as_body(outputs, [&] { run.run(op.regions[0], arguments); });
    const Operation& yield = op.regions[0][0].operations.back();
    for (std::size_t at = inputs; at < operands.size(); ++at) {
      const Shape index = apply_map(maps.at(at), loops);
      run.memory.store(std::get<View>(operands[at]), index, run.datum(yield, at - inputs));
      if (may_overlap) overlap.note(std::get<View>(operands[at]), index, true);
    }
  });
  run.loop_index = outer;
}

template <Maps (*kMapsOf)(const Operation&)>
void structured(Executor& run, const Operation& op) {
  const Maps maps = kMapsOf(op);
  const std::vector<Operation>& body = op.regions.at(0).at(0).operations;
  const std::size_t outputs = body.at(body.size() - 1).operands.size();
  if (outputs == 0 || outputs > op.operands.size()) throw Unsupported("has no output for what it yields");
  const std::size_t inputs = op.operands.size() - outputs;
  Values operands = run.operands(op);
  for (std::size_t at = inputs; at < operands.size(); ++at) operands[at] = destination(run, op, at);
  const Shape sizes = loop_sizes(maps, operands);
  for (std::size_t at = inputs; at < operands.size(); ++at) doubt_parallel_loops(run, op, sizes, maps.at(at));
  run.memory.spend(multiply_add(count_of(sizes), weight_of(op) - 1));
  const auto work = [&] { iterate(run, op, maps, operands, inputs, sizes); };
  const auto is_open = [&](const AffineMap& output) { return reduces_several_loops(sizes, output); };
  std::ranges::any_of(std::span(maps).subspan(inputs), is_open) ? run.in_any_order(work) : work();
  run.define_all(op, {operands.begin() + static_cast<std::ptrdiff_t>(inputs), operands.end()});
}

void loop_index(Executor& run, const Operation& op) {
  if (run.loop_index == nullptr) throw Unsupported("is outside a structured operation");
  run.define(op, integer_datum(run.loop_index->at(integers(op, "dim").at(0))));
}

}  // namespace

Meaning meaning_by_maps(const Operation& op) {
  const bool is_structured = op.name.starts_with("linalg.") && op.regions.size() == 1 && find_maps(op) != nullptr;
  return is_structured ? structured<stated_maps> : Meaning{};
}

Meanings linalg_meanings() {
  Meanings meanings{{"linalg.index", loop_index},
                    {"linalg.transpose", structured<transpose_maps>},
                    {"linalg.broadcast", structured<broadcast_maps>},
                    {"linalg.reduce", structured<reduce_maps>}};
  for (const char* name :
       {"linalg.fill", "linalg.copy", "linalg.map", "linalg.add", "linalg.sub", "linalg.mul", "linalg.div",
        "linalg.max", "linalg.min", "linalg.abs", "linalg.negf", "linalg.exp", "linalg.sqrt", "linalg.tanh",
        "linalg.square", "linalg.reciprocal", "linalg.select", "linalg.elemwise_unary", "linalg.elemwise_binary"})
    meanings.emplace_back(name, structured<elementwise_maps>);
  return meanings;
}

}  // namespace tileproof::mlir
