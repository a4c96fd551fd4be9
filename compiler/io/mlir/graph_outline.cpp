// The outline of a graph. Each value is an array of its own, which has the value's index.
#include <algorithm>

#include "compiler/io/mlir/outline.h"
#include "compiler/ir/formula.h"
#include "compiler/ir/lists.h"

namespace tileproof::mlir {
namespace {

using Kind = Statement::Kind;

/// It follows one coordinate of a position.
Subscript along(std::size_t coordinate, std::size_t rank) {
  Subscript subscript{.strides = Shape(rank)};
  subscript.strides[coordinate] = 1;
  return subscript;
}

class GraphOutliner {
 public:
  GraphOutliner(const Graph& graph, Style style) : graph_(graph), style_(style) {
    outline_.on_tensors = style[Choice::Tensors] >= 6;
    const bool packs = outline_.on_tensors && style[Choice::Packing] >= 10;
    for (const Op& op : graph.ops) {
      // Most graphs are in F16 throughout, so most styles swap the two types.
      const bool is_wide = (op.type.element == kF16) == (style[Choice::Element] < 13);
      outline_.arrays.push_back({.name = op.name,
                                 .format = is_wide ? Format::F32 : Format::F16,
                                 .shape = op.type.shape,
                                 .is_argument = is_source(op.kind),
                                 .is_local = true});
      if (packs && op.layout) outline_.arrays.back().packed_as = op.layout->order.kind;
    }
  }

  Outline run() && {
    for (std::size_t index = 0; index < graph_.ops.size(); ++index) {
      const Op& op = graph_.ops[index];
      add(op, index);
      const auto is_read = [&](const Op& other) {
        return other.kind != OpKind::Output && std::ranges::count(other.operands, value_id(index)) > 0;
      };
      if (does_work(op.kind) && outline_.arrays[index].packed_as && std::ranges::any_of(graph_.ops, is_read))
        emit({.kind = Kind::Repack, .to = {index}});
    }
    return std::move(outline_);
  }

 private:
  Shape shape(std::size_t array) const { return outline_.arrays[array].shape; }
  void emit(Statement statement) { outline_.statements.push_back(std::move(statement)); }

  /// Its axes follow the last coordinates of the box, and one of extent 1 is broadcast.
  Access aligned(std::size_t array, const Shape& box) const {
    Access access{array};
    std::size_t coordinate = box.size() - shape(array).size();
    for (const std::int64_t extent : shape(array)) {
      access.subscripts.push_back(extent == box[coordinate] ? along(coordinate, box.size())
                                                            : Subscript{0, Shape(box.size())});
      ++coordinate;
    }
    return access;
  }

  Statement elementwise(std::size_t to, const std::vector<std::size_t>& from, std::string operation = "") const {
    Statement statement{.extents = shape(to), .to = aligned(to, shape(to)), .operation = std::move(operation)};
    for (const std::size_t array : from) statement.from.push_back(aligned(array, shape(to)));
    return statement;
  }

  Statement on_whole(Kind kind, std::size_t to, const std::vector<std::size_t>& from, Shape extents = {}) const {
    Statement statement{kind, std::move(extents), {to}};
    for (const std::size_t array : from) statement.from.push_back({array});
    return statement;
  }

  std::size_t twin(std::size_t array, const char* suffix) {
    Array copy = outline_.arrays[array];
    outline_.arrays.push_back({copy.name + suffix, copy.format, copy.shape, false, false, true, {}, 0, copy.packed_as});
    return outline_.arrays.size() - 1;
  }

  /// Copies all of `from` into a part of `to`.
  void place(std::size_t to, std::size_t from, const Shape& origin) {
    Statement statement = elementwise(from, {from});
    statement.to.array = to;
    for (std::size_t axis = 0; axis < origin.size(); ++axis) statement.to.subscripts[axis].offset = origin[axis];
    emit(std::move(statement));
  }

  void reduce(std::size_t to, std::size_t from, std::size_t axis, std::string fold) {
    emit(elementwise(to, {}));
    Statement statement = elementwise(from, {from});
    statement.fold = std::move(fold);
    statement.to.array = to;
    statement.to.subscripts.erase(statement.to.subscripts.begin() + static_cast<std::ptrdiff_t>(axis));
    if (statement.to.subscripts.empty()) statement.to.subscripts = {{0, {0}}};
    emit(std::move(statement));
  }

  /// The position is that of the result, and then K.
  void matmul(std::size_t to, std::size_t left, std::size_t right) {
    emit(elementwise(to, {}));
    const std::size_t rank = shape(to).size();
    Statement statement{.extents = shape(to), .to = {to}, .operation = "mulf", .fold = "addf"};
    statement.extents.push_back(shape(left).back());
    for (std::size_t axis = 0; axis < rank; ++axis) statement.to.subscripts.push_back(along(axis, rank + 1));
    std::vector<Subscript> rows = statement.to.subscripts;
    std::vector<Subscript> columns(rows.end() - std::ssize(shape(right)), rows.end());
    rows.back() = columns.end()[-2] = along(rank, rank + 1);
    statement.from = {{left, rows}, {right, columns}};
    emit(std::move(statement));
  }

  void move(const Op& op, std::size_t to, const std::vector<std::size_t>& from) {
    const bool has_own_operation = outline_.on_tensors && style_[Choice::Views] >= 5;
    const std::size_t rank = shape(to).size();
    Statement gather{.extents = shape(to), .to = aligned(to, shape(to)), .from = {aligned(to, shape(to))}};
    gather.from[0].array = from[0];
    std::vector<Subscript>& source = gather.from[0].subscripts;
    if (op.kind == OpKind::Transpose) {
      for (std::size_t axis = 0; axis < rank; ++axis) source[op.perm[axis]] = along(axis, rank);
      emit(std::move(gather));
    } else if (op.kind == OpKind::Slice) {
      for (std::size_t axis = 0; axis < rank; ++axis) {
        source[axis].offset = op.start[axis];
        source[axis].strides[axis] = op.step[axis];
      }
      emit(std::move(gather));
    } else if (op.kind == OpKind::Each) {
      source.insert(source.begin(), {0, Shape(rank), {{kTrip, 1}}});
      source.resize(shape(from[0]).size());
      emit(std::move(gather));
    } else if (op.kind == OpKind::Reshape) {
      const std::size_t view = twin(to, "_view");
      emit(on_whole(Kind::Reshape, view, from));
      emit(elementwise(to, {view}));
    } else if (has_own_operation) {
      emit(op.kind == OpKind::Pad ? on_whole(Kind::Pad, to, from, op.before)
                                  : on_whole(Kind::Concat, to, from, {op.axis}));
    } else if (op.kind == OpKind::Pad) {
      emit(elementwise(to, {}));
      place(to, from[0], op.before);
    } else {
      Shape origin(rank);
      for (const std::size_t part : from) {
        place(to, part, origin);
        origin[op.axis] += shape(part)[op.axis];
      }
    }
  }

  void call(const Op& op, std::size_t to, const std::vector<std::size_t>& from) {
    const Formula* formula = has_formula(op.kind) ? formula_of(graph_.machine, op.kernel) : nullptr;
    const auto operation = formula != nullptr ? single_operation(*formula) : std::nullopt;
    if (operation && !formula->fold) return emit(elementwise(to, from, *operation));
    if (operation == "") return reduce(to, from[0], shape(from[0]).size() - 1, fold_operation(*formula));
    Statement statement = on_whole(Kind::Call, to, from);
    statement.operation = op_word(op.kind);
    emit(std::move(statement));
  }

  void add(const Op& op, std::size_t to) {
    auto from = map_each(op.operands, [](ValueId value) { return index_of(value); });
    if (is_binary(op.kind)) return emit(elementwise(to, from, std::string(op_word(op.kind)) + 'f'));
    switch (op.kind) {
      case OpKind::Input:
      case OpKind::Param: return;
      case OpKind::Copy:
      case OpKind::Cast:
      case OpKind::Broadcast: return emit(elementwise(to, from));
      case OpKind::Gelu: return emit(elementwise(to, from, "negf"));
      case OpKind::Sum: return reduce(to, from[0], static_cast<std::size_t>(op.axis), "addf");
      case OpKind::Matmul: return matmul(to, from[0], from[1]);
      case OpKind::Next: return emit(elementwise(from[0], {from[1]}));
      case OpKind::Repeat:
        open_loops_.push_back(std::ssize(outline_.statements));
        return emit({Kind::Repeat, {op.trips}});
      case OpKind::Carry:
        outline_.statements.insert(outline_.statements.begin() + open_loops_.back()++, elementwise(to, from));
        return;
      case OpKind::End: open_loops_.pop_back(); return emit({Kind::End});
      case OpKind::Output:
        if (outline_.arrays[from[0]].is_argument) emit(elementwise(to = twin(from[0], "_out"), from));
        outline_.arrays[outline_.arrays[from[0]].is_argument ? to : from[0]].is_output = true;
        return;
      default: return is_move(op.kind) || op.kind == OpKind::Each ? move(op, to, from) : call(op, to, from);
    }
  }

  const Graph& graph_;
  Style style_;
  Outline outline_;
  std::vector<std::ptrdiff_t> open_loops_;  ///< Where each begins among the statements.
};

}  // namespace

Outline outline_of(const Graph& graph, Style style) { return GraphOutliner(graph, style).run(); }

}  // namespace tileproof::mlir
