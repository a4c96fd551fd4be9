// A structured operation is a nest of loops, a map from those to each operand, and a body. The generic form shows the
// body of a named operation too, and for contractions, convolutions and pooling its maps. A pass that
// goes by the name, or by the printed form, sees neither, so both must be what the name and the attributes say.
#include <fmt/format.h>
#include <fmt/ranges.h>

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

/// The operation of the body that gives the value, if there is one.
const Operation* maker_of(const Block& body, const Name& value) {
  const auto found = std::ranges::find_if(body.operations, [&](const Operation& each) {
    return each.results.size() == 1 && each.results[0].slot == value.slot;
  });
  return found != body.operations.end() ? &*found : nullptr;
}

/// An operand in a body that has run, as in `add(c,mul(a,b))`. The letters are its arguments, which may be converted.
std::string formula_of(Executor& run, const Block& body, const Operation& user, std::size_t at, bool is_signed,
                       int depth = 0) {
  const auto argument = std::ranges::find(body.arguments, user.operands.at(at).slot, &Name::slot);
  if (argument != body.arguments.end()) return {static_cast<char>('a' + (argument - body.arguments.begin()))};
  const Operation* op = maker_of(body, user.operands[at]);
  if (op == nullptr || op->operands.empty() || depth > 2) {
    const auto format = user.operands[at].type->format;
    return format && run.datum(user, at) == term_datum(run.terms.constant(*format, 1)) ? "1" : "?";
  }
  std::vector<std::string> parts(op->operands.size());
  for (std::size_t part = 0; part < parts.size(); ++part)
    parts[part] = formula_of(run, body, *op, part, is_signed, depth + 1);
  std::string word = op->name.substr(op->name.find('.') + 1);
  const auto is_among = [&](std::string_view words) { return words.find(' ' + word + ' ') != std::string_view::npos; };
  const bool converts =
      is_among(" extf truncf trunci index_cast ") || is_among(is_signed ? " extsi sitofp " : " extui uitofp ");
  if (converts && maker_of(body, op->operands[0]) == nullptr) return parts[0];
  if (is_among(" addf addi subf subi mulf muli divf maximumf minimumf ") ||
      is_among(is_signed ? " divsi maxsi minsi " : " divui maxui minui "))
    word.resize(3);
  if (is_among(" add mul max min ")) std::ranges::sort(parts);
  return fmt::format("{}({})", word, fmt::join(parts, ","));
}

bool has_the_body_of_its_name(Executor& run, const Operation& op) {
  static const std::map<std::string_view, std::string_view> formulas{{"fill", "a"},
                                                                     {"copy", "a"},
                                                                     {"transpose", "a"},
                                                                     {"broadcast", "a"},
                                                                     {"add", "add(a,b)"},
                                                                     {"sub", "sub(a,b)"},
                                                                     {"mul", "mul(a,b)"},
                                                                     {"div", "div(a,b)"},
                                                                     {"max", "max(a,b)"},
                                                                     {"min", "min(a,b)"},
                                                                     {"abs", "absf(a)"},
                                                                     {"negf", "negf(a)"},
                                                                     {"exp", "exp(a)"},
                                                                     {"sqrt", "sqrt(a)"},
                                                                     {"tanh", "tanh(a)"},
                                                                     {"square", "mul(a,a)"},
                                                                     {"reciprocal", "div(1,a)"},
                                                                     {"select", "select(a,b,c)"},
                                                                     {"pooling sum", "add(a,c)"},
                                                                     {"pooling max", "max(a,c)"},
                                                                     {"pooling min", "min(a,c)"}};
  std::string name = op.name.substr(op.name.find('.') + 1);
  if (name == "generic" || name == "map" || name == "reduce") return true;
  // Such as `#linalg.binary_fn<max_signed>`.
  if (const Attribute* kind = op.find(name == "elementwise" ? "kind" : "fun"); name.starts_with("elem"))
    name = kind != nullptr ? kind->text.substr(kind->text.find('<') + 1) : (name == "elemwise_unary" ? "exp" : "add");
  const Attribute* cast = op.find("cast");
  const bool is_signed = (name + (cast != nullptr ? cast->text : "")).find("unsigned") == std::string::npos;
  const bool pools = name.starts_with("pooling_");
  const auto found = formulas.find(pools ? "pooling " + name.substr(name.find('_', 8) + 1, 3)
                                         : name.substr(0, name.find_first_of("_>")));
  const Block& body = op.regions[0][0];
  return formula_of(run, body, body.operations.back(), 0, is_signed) ==
         (found != formulas.end() ? found->second : "add(c,mul(a,b))");
}

/// The maps of a convolution or a pooling are a cache, which a pass that sets `strides` or `dilations` may leave stale.
bool has_the_window_of_its_attributes(const Operation& op, const AffineMap& image) {
  if (op.name.find("conv") == std::string::npos && op.name.find("pooling") == std::string::npos) return true;
  std::size_t axis = 0;
  const auto stated = [&](std::string_view name) {
    const Attribute* all = op.find(name);
    return all == nullptr ? 1 : all->integers.at(all->integers.size() == 1 ? 0 : axis);
  };
  for (const AffineExpression& expression : image.results) {
    if (is_loop(expression)) continue;
    Shape factors;
    for (std::size_t loop = 0; loop < image.inputs; ++loop) {
      Shape unit(image.inputs);
      unit[loop] = 1;
      if (const std::int64_t factor = evaluate(expression, unit).value(); factor != 0) factors.push_back(factor);
    }
    if (factors != Shape{stated("strides"), stated("dilations")}) return false;
    ++axis;
  }
  return true;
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
  std::vector<bool> is_open(operands.size());
  for (std::size_t at = inputs; at < operands.size(); ++at) {
    is_open[at] = run.is_first && reduces_several_loops(sizes, maps.at(at));
    run.memory.doubt_repeats(std::get<View>(operands[at]));
    outputs_may_overlap = outputs_may_overlap || std::ranges::count(outputs, buffer_of(operands[at]).get()) > 0;
    outputs.push_back(buffer_of(operands[at]).get());
    may_overlap = may_overlap || std::ranges::count(operands, buffer_of(operands[at]), buffer_of) > 1;
  }
  Overlap overlap(run.memory);
  // Before version 22, the body of a `linalg.map` does not take the output.
  Values arguments(op.regions.at(0).at(0).arguments.size());
  const Shape* outer = run.loop_index;
  // Only what the body yields is a step of a reduction. The rest of it is the same in any order.
  const Latitude latitude = run.latitude;
  if (std::ranges::count(is_open, true) > 0) run.latitude = 0;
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
      const Datum datum = run.datum(yield, at - inputs);
      if (is_open[at] && datum.kind == Datum::Kind::Term) run.terms.open_order(static_cast<TermId>(datum.bits));
      run.memory.store(std::get<View>(operands[at]), index, datum);
      if (may_overlap) overlap.note(std::get<View>(operands[at]), index, true);
    }
  });
  run.loop_index = outer;
  run.latitude = latitude;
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
  iterate(run, op, maps, operands, inputs, sizes);
  if (count_of(sizes) > 0 && !(has_the_body_of_its_name(run, op) && has_the_window_of_its_attributes(op, maps[0])))
    run.memory.doubt(op.name + " has another body or other maps than its name and attributes say");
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
