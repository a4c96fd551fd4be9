#include "compiler/io/mlir/writer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "compiler/io/mlir/computation.h"
#include "compiler/ir/attempt.h"
#include "compiler/ir/lists.h"

namespace tileproof::mlir {
namespace {

using Kind = Statement::Kind;

constexpr int kFirstWithOutputShape = 19;
constexpr int kFirstWithLinalgPack = 21;

/// How a tensor is cut into tiles.
struct Packing {
  TypedValue packed{};
  std::string attributes{};
  bool has_padding = false;
};

class Writer {
 public:
  Writer(Outline outline, Style style, int version)
      : outline_(std::move(outline)),
        style_(style),
        version_(version),
        on_tensors_(outline_.on_tensors),
        out_(style[Choice::Indices] < 8) {}

  std::string run() && {
    std::set<std::size_t> mentioned;
    for (const Statement& statement : outline_.statements) {
      for (const std::size_t array : arrays_of(statement))
        mentioned.insert({array, outline_.arrays[array].parent.value_or(array)});
    }
    std::vector<TypedValue> arguments;
    for (std::size_t index = 0; index < outline_.arrays.size(); ++index) {
      Array& array = outline_.arrays[index];
      const auto kind = on_tensors_ ? TypedValue::Kind::Tensor : TypedValue::Kind::Memref;
      values_.push_back({"", kind, array.format, array.shape});
      array.is_argument |= array.is_output && !on_tensors_ && style_[Choice::Results] < 10;
      if (!mentioned.contains(index) || !array.is_argument) continue;
      arguments.push_back(array.packed_as ? packing_of(index).packed : values_[index]);
      values_[index].name = arguments.back().name = out_.fresh("arg");
      if (array.packed_as) unpack(arguments.back(), index);
    }
    for (const std::size_t array : mentioned) {
      if (!outline_.arrays[array].is_local) declare(array);
    }
    write_block();
    std::vector<TypedValue> results;
    for (const std::size_t index : mentioned) {
      const Array& array = outline_.arrays[index];
      if (array.is_output && (on_tensors_ || !array.is_argument))
        results.push_back(array.packed_as ? packed(index) : values_[index]);
    }
    return others_ + out_.finish("@f", arguments, results);
  }

 private:
  /// Without repeats, and its destination first.
  static std::vector<std::size_t> arrays_of(const Statement& statement) {
    if (statement.kind == Kind::Repeat || statement.kind == Kind::End) return {};
    std::vector arrays{statement.to.array};
    for (const Access& access : statement.from) {
      if (std::ranges::count(arrays, access.array) == 0) arrays.push_back(access.array);
    }
    return arrays;
  }

  TypedValue empty(const TypedValue& like) { return out_.define(like, "tensor.empty() : " + like.type()); }

  void declare(std::size_t index) {
    const Array& array = outline_.arrays[index];
    TypedValue& value = values_[index];
    if (!value.name.empty()) return;
    const int memory = array.is_output ? 0 : style_[Choice::Memory];
    if (on_tensors_) {
      value = empty(value);
    } else if (array.parent) {
      const TypedValue& parent = values_[*array.parent];
      value.strides = {1};
      value.offset = array.offset;
      value = out_.define(value, fmt::format("memref.subview {}[{}] [{}] [1] : {} to {}", parent.name, array.offset,
                                             array.shape[0], parent.type(), value.type()));
    } else {
      value = out_.define(value, fmt::format("memref.{}() : {}", memory >= 13 ? "alloca" : "alloc", value.type()));
      if (memory >= 8 && memory < 13) to_free_.back().push_back(value);
    }
  }

  /// Up to the next End, or to the last statement.
  void write_block() {
    while (next_ < outline_.statements.size()) {
      const Statement& statement = outline_.statements[next_++];
      if (statement.kind == Kind::End) break;
      write(statement);
    }
    for (const TypedValue& value : to_free_.back()) out_.line("memref.dealloc " + value.name + " : " + value.type());
  }

  void write(const Statement& statement) {
    const std::size_t to = statement.to.array;
    auto from = map_each(statement.from, [&](const Access& access) { return values_[access.array]; });
    switch (statement.kind) {
      case Kind::Compute: return compute(statement);
      case Kind::Call: return call(statement.operation, to, from);
      case Kind::Reshape: return reshape(from[0], values_[to]);
      case Kind::Pad: return pad(from[0], statement.extents, values_[to]);
      case Kind::Concat:
        values_[to] =
            out_.define(values_[to], fmt::format("tensor.concat dim({}) {} : ({}) -> {}", statement.extents[0],
                                                 names_of(from), types_of(from), values_[to].type()));
        return;
      case Kind::Repack: return unpack(packed(to), to);
      case Kind::Repeat: return repeat(statement.extents[0]);
      case Kind::End: return;
    }
  }

  /// It carries each tensor that exists already and that its body writes.
  void repeat(std::int64_t trips) {
    std::vector<TypedValue*> carried;
    for (std::size_t at = next_, depth = 1; on_tensors_ && depth > 0; ++at) {
      const Statement& statement = outline_.statements[at];
      if (statement.kind == Kind::Repeat) ++depth;
      if (statement.kind == Kind::End) --depth;
      if (arrays_of(statement).empty()) continue;
      TypedValue* written = &values_[statement.to.array];
      if (!written->name.empty() && std::ranges::count(carried, written) == 0) carried.push_back(written);
    }
    out_.loop({ordered_loop(style_, on_tensors_), trips}, carried, [&](const std::string& variable) {
      if (to_free_.size() == 1) trip_ = variable;
      to_free_.emplace_back();
      write_block();
      to_free_.pop_back();
    });
  }

  /// It depends on names and not on positions, so that a statement keeps its style while others are shrunk away.
  Style style_of(const Statement& statement) const {
    if (style_[Choice::Mixing] < 11) return style_;
    std::uint64_t bits = style_.bits;
    for (const std::size_t array : arrays_of(statement)) {
      for (const unsigned char c : outline_.arrays[array].name) bits = (bits ^ bits >> 29 ^ c) * 0x9E3779B97F4A7C15;
    }
    std::uint64_t own = Style::mask(Choice::Bounds) | Style::mask(Choice::UnitLoops) | Style::mask(Choice::Calls);
    if (style_[Choice::Mixing] >= 13) own |= Style::mask(Choice::Way) | Style::mask(Choice::Loops);
    return style_.crossed(bits ^ bits >> 32, own);
  }

  void compute(Statement statement) {
    declare(statement.to.array);
    bool needs_trip = false;
    const auto name_trip = [&](Access& access) {
      for (Subscript& subscript : access.subscripts) {
        if (!subscript.variables.contains(kTrip)) continue;
        subscript.variables = {{trip_, subscript.variables.at(kTrip)}};
        needs_trip = true;
      }
    };
    name_trip(statement.to);
    std::ranges::for_each(statement.from, name_trip);
    const Style style = style_of(statement);
    if (style[Choice::Calls] < 15 || needs_trip) return write_computation(out_, statement, values_, style);

    FunctionText callee(style[Choice::Indices] < 8);
    std::vector<TypedValue> inside = values_;
    std::vector<TypedValue> parameters;
    std::vector<TypedValue> operands;
    for (const std::size_t array : arrays_of(statement)) {
      operands.push_back(values_[array]);
      inside[array].name = callee.fresh("arg");
      parameters.push_back(inside[array]);
    }
    write_computation(callee, statement, inside, style);
    const std::string name = fmt::format("@step{}", next_);
    others_ +=
        callee.finish("private " + name, parameters, std::vector(on_tensors_ ? 1 : 0, inside[statement.to.array]));
    invoke(name, operands, values_[statement.to.array]);
  }

  /// The type of a function that gives `to` if that is a tensor, and otherwise nothing.
  std::string type_of_call(const std::vector<TypedValue>& operands, const TypedValue& to) const {
    return fmt::format("({}) -> ({})", types_of(operands), on_tensors_ ? to.type() : "");
  }

  void invoke(const std::string& name, const std::vector<TypedValue>& operands, TypedValue& to) {
    const std::string text = fmt::format("func.call {}({}) : {}", name, names_of(operands), type_of_call(operands, to));
    if (!on_tensors_) return out_.line(text);
    to = out_.define(to, text);
  }

  /// A function has one type, so each type has a function.
  void call(std::string kernel, std::size_t to, std::vector<TypedValue> operands) {
    if (!on_tensors_) {
      declare(to);
      std::erase_if(operands, [&](const TypedValue& operand) { return operand.name == values_[to].name; });
      operands.push_back(values_[to]);
    }
    const std::string type = type_of_call(operands, values_[to]);
    const auto [entry, is_new] = external_.try_emplace(kernel + type, fmt::format("@{}_{}", kernel, external_.size()));
    if (is_new) others_ += fmt::format("func.func private {}{}\n", entry->second, type);
    invoke(entry->second, operands, values_[to]);
  }

  /// By way of one axis.
  void reshape(TypedValue value, TypedValue& to) {
    const auto change = [&](const char* operation, const Shape& shape, const Shape& wide, const std::string& more) {
      const Shape axes = numbers_from(0, std::ssize(wide));
      const TypedValue result{"", value.kind, value.format, shape};
      if (wide.size() == 1) return;
      value = out_.define(result,
                          fmt::format("{}.{} {} [[{}]]{} : {} into {}", on_tensors_ ? "tensor" : "memref", operation,
                                      value.name, fmt::join(axes, ", "), more, value.type(), result.type()));
    };
    change("collapse_shape", {element_count(value.shape)}, value.shape, "");
    change("expand_shape", to.shape, to.shape,
           version_ < kFirstWithOutputShape ? "" : fmt::format(" output_shape [{}]", fmt::join(to.shape, ", ")));
    to = value;
  }

  void pad(const TypedValue& from, const Shape& low, TypedValue& to) {
    Shape high;
    std::vector<std::string> indices;
    for (std::size_t axis = 0; axis < low.size(); ++axis) {
      high.push_back(to.shape[axis] - from.shape[axis] - low[axis]);
      indices.push_back(out_.fresh("x") + ": index");
    }
    to.name = out_.fresh();
    const TypedValue zero = out_.number(0, to.format);
    const auto body = [&] {
      out_.line(fmt::format("^bb0({}):", fmt::join(indices, ", ")));
      out_.line(fmt::format("tensor.yield {} : {}", zero.name, zero.type()));
    };
    out_.region(fmt::format("{} = tensor.pad {} low[{}] high[{}]", to.name, from.name, fmt::join(low, ", "),
                            fmt::join(high, ", ")),
                body, fmt::format(" : {} to {}", from.type(), to.type()));
  }

  /// The orders as on the machine, but with tiles of a few elements: a panel order puts its columns outermost.
  Packing packing_of(std::size_t index) const {
    const Array& array = outline_.arrays[index];
    const std::int64_t last = std::ssize(array.shape) - 1;
    Shape axes{last};
    if (array.packed_as == OrderKind::AmpRight) axes = {last, last - 1};
    if (array.packed_as == OrderKind::BlockMajor) axes = {last - 1, last};
    const Shape tiles(axes.size(), style_[Choice::Packing] % 4 + 1);
    Packing packing{{"", TypedValue::Kind::Tensor, array.format, array.shape}};
    Shape& shape = packing.packed.shape;
    for (const std::int64_t axis : axes) {
      packing.has_padding |= shape[axis] % tiles[0] != 0;
      shape[axis] = ceil_div(shape[axis], tiles[0]);
    }
    if (array.packed_as == OrderKind::AmpLeft || array.packed_as == OrderKind::AmpRight) {
      Shape outer = numbers_from(0, std::ssize(shape));
      std::ranges::rotate(outer, outer.end() - 1);
      std::ranges::rotate(shape, shape.end() - 1);
      packing.attributes = fmt::format("outer_dims_perm = [{}] ", fmt::join(outer, ", "));
    }
    shape.insert(shape.end(), tiles.begin(), tiles.end());
    packing.attributes +=
        fmt::format("inner_dims_pos = [{}] inner_tiles = [{}]", fmt::join(axes, ", "), fmt::join(tiles, ", "));
    return packing;
  }

  TypedValue relayout(const char* operation, const TypedValue& from, const std::string& attributes,
                      const TypedValue& to) {
    const TypedValue into = empty(to);
    return out_.define(
        to, fmt::format("{}.{} {} {} into {} : {} -> {}", version_ < kFirstWithLinalgPack ? "tensor" : "linalg",
                        operation, from.name, attributes, into.name, from.type(), to.type()));
  }

  TypedValue packed(std::size_t index) {
    Packing packing = packing_of(index);
    if (packing.has_padding) {
      const TypedValue zero = out_.number(0, packing.packed.format);
      packing.attributes.insert(0, fmt::format("padding_value({} : {}) ", zero.name, zero.type()));
    }
    return relayout("pack", values_[index], packing.attributes, packing.packed);
  }

  void unpack(const TypedValue& from, std::size_t index) {
    values_[index] = relayout("unpack", from, packing_of(index).attributes, values_[index]);
  }

  Outline outline_;
  Style style_;
  int version_;
  bool on_tensors_;
  FunctionText out_;
  std::vector<TypedValue> values_;                   ///< Of each array. It has no name until it is declared.
  std::size_t next_ = 0;                             ///< Among the statements.
  std::string trip_;                                 ///< The variable of the outermost `repeat`.
  std::vector<std::vector<TypedValue>> to_free_{1};  ///< At the end of each open block.
  std::map<std::string, std::string> external_;      ///< Functions, by kernel and type.
  std::string others_;                               ///< The text of all functions but `@f`.
};

}  // namespace

std::optional<std::string> write_function(const Program& program, Style style, int version, std::int64_t most_work) {
  return unless_refused([&]() -> std::optional<std::string> {
    Outline outline = std::visit([&](const auto& form) { return outline_of(form, style); }, program);
    if (work_of(outline) > most_work) return std::nullopt;
    return Writer(std::move(outline), style, version).run();
  });
}

}  // namespace tileproof::mlir
