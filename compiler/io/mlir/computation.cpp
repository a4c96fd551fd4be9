// The leading coordinates of a statement become loops, until what is left is one element, or suits an operation on
// slices. So a span with a pitch is a loop of copies, and a slice that runs backwards is loops all the way down.
#include "compiler/io/mlir/computation.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "compiler/ir/lists.h"

namespace tileproof::mlir {
namespace {

enum class Way {
  Scalars,
  ScalarsOfSlices,
  Plain,  ///< `memref.copy`, or a slice of a tensor as it is, where that will do.
  Named,
  Generic,
};

/// A part of an array, and the coordinate that each of its axes follows.
struct Slice {
  TypedValue value{};
  Shape coordinates{};
  std::string place{};  ///< Its offsets, sizes and strides. None if it is the whole array.
};

void for_each_subscript(Statement& statement, const std::function<void(Subscript&)>& visit) {
  std::ranges::for_each(statement.to.subscripts, visit);
  for (Access& access : statement.from) std::ranges::for_each(access.subscripts, visit);
}

/// With the coordinate's value given by the variable of a loop, if there is one, and otherwise 0.
Statement without(Statement statement, std::int64_t coordinate, const std::string& variable = "", LoopHead head = {}) {
  statement.extents.erase(statement.extents.begin() + coordinate);
  for_each_subscript(statement, [&](Subscript& subscript) {
    const std::int64_t factor = subscript.strides[coordinate] / head.step;
    subscript.strides.erase(subscript.strides.begin() + coordinate);
    if (factor == 0 || variable.empty()) return;
    subscript.variables[variable] = factor;
    subscript.offset -= factor * head.first;
  });
  return statement;
}

bool follows(const Access& access, std::size_t coordinate) {
  return std::ranges::any_of(access.subscripts, [&](const Subscript& each) { return each.strides[coordinate] != 0; });
}

bool suits_slices(Statement statement) {
  bool suits = !statement.in_order;
  for_each_subscript(statement, [&](const Subscript& subscript) {
    suits = suits && std::ranges::count(subscript.strides, 0) + 1 >= std::ssize(subscript.strides) &&
            std::ranges::all_of(subscript.strides, [](std::int64_t stride) { return stride >= 0; });
  });
  return suits;
}

std::string map_text(std::int64_t rank, const Shape& coordinates) {
  const auto list = [](const Shape& of) { return of.empty() ? "" : fmt::format("d{}", fmt::join(of, ", d")); };
  return fmt::format("affine_map<({}) -> ({})>", list(numbers_from(0, rank)), list(coordinates));
}

class Computation {
 public:
  Computation(FunctionText& out, std::vector<TypedValue>& arrays, Style style, bool on_tensors)
      : out_(out),
        arrays_(arrays),
        style_(style),
        on_tensors_(on_tensors),
        way_(on_tensors ? style.pick(Choice::Way, {Way::Scalars, Way::Plain, Way::Plain, Way::Plain, Way::Named,
                                                   Way::Named, Way::Generic, Way::Generic})
                        : style.pick(Choice::Way, {Way::Scalars, Way::Scalars, Way::Scalars, Way::Scalars,
                                                   Way::ScalarsOfSlices, Way::Plain, Way::Named, Way::Generic})),
        is_affine_(ordered_loop(style, on_tensors) == LoopKind::AffineFor) {}

  void write(Statement statement) {
    for (std::int64_t coordinate = std::ssize(statement.extents); coordinate-- > 0;) {
      const auto is_followed = [&](const Access& access) { return follows(access, coordinate); };
      const bool is_idle = !is_followed(statement.to) && std::ranges::none_of(statement.from, is_followed);
      if (statement.extents[coordinate] == 1 && (is_idle || style_[Choice::UnitLoops] < 10))
        statement = without(statement, coordinate);
    }
    // Some styles put a loop around what would need none, as tiling does.
    if (!statement.extents.empty() && style_[Choice::UnitLoops] % 4 == 0) return write_loop(statement);
    write_rest(statement);
  }

 private:
  void write_rest(const Statement& statement) {
    if (way_ != Way::Scalars && suits_slices(statement)) return write_on_slices(statement, false);
    if (!statement.extents.empty()) return write_loop(statement);
    TypedValue& to = arrays_[statement.to.array];
    std::optional<TypedValue> so_far;
    if (!statement.fold.empty()) so_far = out_.load(to, statement.to.subscripts, is_affine_);
    out_.store(computed(statement, loaded(statement), so_far), to, statement.to.subscripts, is_affine_);
  }

  LoopHead head_for(Statement statement) const {
    LoopHead head{ordered_loop(style_, on_tensors_), statement.extents[0]};
    const int loops = style_[Choice::Loops];
    if (!statement.in_order && follows(statement.to, 0) && loops % 8 >= 6)
      head.kind =
          is_affine_ ? LoopKind::AffineParallel : (loops % 2 == 0 ? LoopKind::ScfParallel : LoopKind::ScfForall);
    const int bounds = style_[Choice::Bounds];
    if (bounds >= 10 && bounds < 14) head.first = bounds % 2 + 1;
    if (bounds >= 12 && bounds < 15) {
      std::int64_t common = 0;
      for_each_subscript(statement, [&](const Subscript& each) { common = std::gcd(common, each.strides[0]); });
      head.step = std::max<std::int64_t>(common, 1);
    }
    head.is_guarded = bounds == 15 && !on_tensors_;
    return head;
  }

  void write_loop(const Statement& statement) {
    LoopHead head = head_for(statement);
    TypedValue& to = arrays_[statement.to.array];
    const bool is_innermost_sum = statement.extents.size() == 1 && !statement.fold.empty() && !follows(statement.to, 0);
    if (is_innermost_sum && !statement.in_order && style_[Choice::Indices] % 2 == 0) {
      const std::vector<Subscript> at = without(statement, 0).to.subscripts;
      TypedValue sum = out_.load(to, at, is_affine_);
      head.is_guarded = false;
      out_.loop(head, {&sum}, [&](const std::string& variable) {
        sum = computed(statement, loaded(without(statement, 0, variable, head)), sum);
      });
      return out_.store(sum, to, at, is_affine_);
    }
    const auto is_written = [&](const Access& access) { return access.array == statement.to.array; };
    const bool is_shared = on_tensors_ && head.kind != LoopKind::ScfFor && way_ != Way::Scalars &&
                           suits_slices(without(statement, 0)) && std::ranges::none_of(statement.from, is_written);
    if (on_tensors_) head.kind = is_shared ? LoopKind::ScfForall : LoopKind::ScfFor;
    out_.loop(head, on_tensors_ ? std::vector{&to} : std::vector<TypedValue*>{}, [&](const std::string& variable) {
      const Statement rest = without(statement, 0, variable, head);
      is_shared ? write_on_slices(rest, true) : write_rest(rest);
    });
  }

  std::vector<TypedValue> loaded(const Statement& statement) {
    return map_each(statement.from, [&](const Access& access) {
      return out_.load(arrays_[access.array], access.subscripts, is_affine_);
    });
  }

  /// The value at one position.
  TypedValue computed(const Statement& statement, std::vector<TypedValue> values,
                      const std::optional<TypedValue>& so_far) {
    const TypedValue scalar{.format = arrays_[statement.to.array].format};
    const auto applied = [&](const std::string& operation, const std::vector<TypedValue>& operands) {
      return out_.define(scalar, fmt::format("arith.{} {} : {}", operation, names_of(operands), scalar.type()));
    };
    for (TypedValue& value : values) {
      if (value.format == scalar.format) continue;
      value =
          out_.define(scalar, fmt::format("arith.{} {} : {} to {}", scalar.format == Format::F32 ? "extf" : "truncf",
                                          value.name, value.type(), scalar.type()));
    }
    if (values.empty()) return out_.number(statement.number, scalar.format);
    const TypedValue value = statement.operation.empty() ? values[0] : applied(statement.operation, values);
    return so_far ? applied(statement.fold, {*so_far, value}) : value;
  }

  /// An axis that follows no coordinate is dropped. Unless `is_needed`, the slice is only described.
  Slice slice_of(const Access& access, const Shape& extents, bool is_needed = true) {
    const TypedValue& array = arrays_[access.array];
    Slice slice{{array.name, array.kind, array.format, {}, Shape{}, array.offset}};
    std::vector<std::string> offsets;
    Shape sizes;
    Shape steps;
    for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
      const Subscript& subscript = access.subscripts[axis];
      const std::int64_t coordinate =
          std::ranges::find_if(subscript.strides, std::identity{}) - subscript.strides.begin();
      const bool is_kept = coordinate < std::ssize(extents);
      const std::int64_t stride =
          array.strides
              ? (*array.strides)[axis]
              : element_count({array.shape.begin() + 1 + static_cast<std::ptrdiff_t>(axis), array.shape.end()});
      offsets.push_back(subscript.variables.empty() ? std::to_string(subscript.offset) : out_.index(subscript));
      sizes.push_back(is_kept ? extents[coordinate] : 1);
      steps.push_back(is_kept ? subscript.strides[coordinate] : 1);
      if (!subscript.variables.empty()) slice.value.offset.reset();
      if (slice.value.offset) *slice.value.offset += subscript.offset * stride;
      if (!is_kept) continue;
      slice.coordinates.push_back(coordinate);
      slice.value.shape.push_back(sizes.back());
      slice.value.strides->push_back(stride * steps.back());
    }
    if (slice.value.shape == array.shape) return {array, slice.coordinates};
    if (on_tensors_) slice.value.strides.reset();
    slice.place =
        fmt::format("[{}] [{}] [{}]", fmt::join(offsets, ", "), fmt::join(sizes, ", "), fmt::join(steps, ", "));
    if (is_needed) {
      slice.value = out_.define(
          slice.value, fmt::format("{} {}{} : {} to {}", on_tensors_ ? "tensor.extract_slice" : "memref.subview",
                                   array.name, slice.place, array.type(), slice.value.type()));
    }
    return slice;
  }

  /// `is_shared` if it is the body of an `scf.forall` on tensors.
  void write_on_slices(const Statement& statement, bool is_shared) {
    auto from = map_each(statement.from, [&](const Access& access) { return slice_of(access, statement.extents); });
    const bool is_plain = way_ == Way::Plain && from.size() == 1 && statement.operation.empty() &&
                          statement.fold.empty() &&
                          from[0].coordinates == numbers_from(0, std::ssize(statement.extents)) &&
                          from[0].value.format == arrays_[statement.to.array].format;
    Slice to = slice_of(statement.to, statement.extents, !is_plain || !on_tensors_);
    if (way_ == Way::ScalarsOfSlices) return write_scalars(statement, to, from);
    if (!is_plain) {
      write_linalg(statement, to, from);
    } else if (on_tensors_) {
      to.value = from[0].value;
    } else {
      out_.line(fmt::format("memref.copy {}, {} : {} to {}", from[0].value.name, to.value.name, from[0].value.type(),
                            to.value.type()));
    }
    if (!on_tensors_) return;
    TypedValue& array = arrays_[statement.to.array];
    const std::string insertion = fmt::format("insert_slice {} into {}{} : {} into {}", to.value.name, array.name,
                                              to.place, to.value.type(), array.type());
    if (is_shared) return out_.region("scf.forall.in_parallel", [&] { out_.line("tensor.parallel_" + insertion); });
    array = to.place.empty() ? to.value : out_.define(array, "tensor." + insertion);
  }

  void write_scalars(Statement statement, const Slice& to, const std::vector<Slice>& from) {
    std::vector<TypedValue> slices;
    const auto redirect = [&](Access& access, const Slice& slice) {
      access = {slices.size()};
      slices.push_back(slice.value);
      for (const std::int64_t coordinate : slice.coordinates)
        access.subscripts.emplace_back(Subscript{0, Shape(statement.extents.size())}).strides[coordinate] = 1;
    };
    redirect(statement.to, to);
    for (std::size_t each = 0; each < from.size(); ++each) redirect(statement.from[each], from[each]);
    Computation scalars(out_, slices, style_, on_tensors_);
    scalars.way_ = Way::Scalars;
    scalars.write_rest(statement);
  }

  /// The named operation that does just what the statement does, and what follows its operands.
  static std::optional<std::pair<std::string, std::string>> named(const Statement& statement, const Slice& to,
                                                                  const std::vector<Slice>& from,
                                                                  const std::string& arrow) {
    const Shape all = numbers_from(0, std::ssize(statement.extents));
    const auto missing = [&](const Slice& slice) {
      Shape others;
      std::ranges::set_difference(all, slice.coordinates, std::back_inserter(others));
      return fmt::format(" dimensions = [{}]", fmt::join(others, ", "));
    };
    if (from.empty()) return {{"fill", arrow}};
    if (std::ranges::any_of(from, [&](const Slice& each) { return each.value.format != to.value.format; })) return {};
    const Shape& first = from[0].coordinates;
    if (!statement.fold.empty()) {
      if (statement.operation.empty() && first == all && to.coordinates != all)
        return {{fmt::format("reduce {{ arith.{} }}", statement.fold), missing(to)}};
      if (statement.operation == "mulf" && statement.fold == "addf" && to.coordinates == Shape{0, 1} &&
          first == Shape{0, 2} && from[1].coordinates == Shape{2, 1})
        return {{"matmul", arrow}};
      return {};
    }
    if (!statement.operation.empty()) {
      if (first != all || from.back().coordinates != all) return {};
      if (from.size() == 1) return {{fmt::format("map {{ arith.{} }}", statement.operation), ""}};
      return {{statement.operation.substr(0, 3), arrow}};
    }
    if (first == all) return {{"copy", arrow}};
    if (std::ranges::is_sorted(first)) return {{"broadcast", missing(from[0])}};
    Shape permutation(all.size());
    for (std::int64_t axis = 0; axis < std::ssize(first); ++axis) permutation[first[axis]] = axis;
    return {{"transpose", fmt::format(" permutation = [{}]", fmt::join(permutation, ", "))}};
  }

  void write_linalg(const Statement& statement, Slice& to, const std::vector<Slice>& from) {
    const std::string arrow = on_tensors_ ? " -> " + to.value.type() : "";
    const auto name = way_ == Way::Generic ? std::nullopt : named(statement, to, from, arrow);
    const std::int64_t rank = std::ssize(statement.extents);
    std::vector<TypedValue> ins;
    std::string maps;
    for (const Slice& slice : from) {
      ins.push_back(slice.value);
      maps += map_text(rank, slice.coordinates) + ", ";
    }
    if (name && ins.empty()) ins.push_back(out_.number(statement.number, to.value.format));
    const std::string operands = (ins.empty() ? "" : fmt::format("ins({} : {}) ", names_of(ins), types_of(ins))) +
                                 fmt::format("outs({} : {})", to.value.name, to.value.type());
    if (on_tensors_) to.value.name = out_.fresh();
    const std::string start = (on_tensors_ ? to.value.name + " = " : "") + "linalg.";
    if (name) return out_.line(start + name->first + ' ' + operands + name->second);
    std::vector<std::string_view> iterators(rank, R"("reduction")");
    for (const std::int64_t coordinate : to.coordinates) iterators[coordinate] = R"("parallel")";
    const auto body = [&] {
      std::vector<TypedValue> scalars;
      std::string block;
      for (const TypedValue& each : ins) {
        scalars.push_back({.name = out_.fresh("x"), .format = each.format});
        block += fmt::format("{}: {}, ", scalars.back().name, scalars.back().type());
      }
      const TypedValue old{.name = out_.fresh("x"), .format = to.value.format};
      out_.line(fmt::format("^bb0({}{}: {}):", block, old.name, old.type()));
      const TypedValue value = computed(statement, scalars, statement.fold.empty() ? std::nullopt : std::optional(old));
      out_.line(fmt::format("linalg.yield {} : {}", value.name, value.type()));
    };
    out_.region(fmt::format("{}generic {{indexing_maps = [{}{}], iterator_types = [{}]}} {}", start, maps,
                            map_text(rank, to.coordinates), fmt::join(iterators, ", "), operands),
                body, arrow);
  }

  FunctionText& out_;
  std::vector<TypedValue>& arrays_;
  Style style_;
  bool on_tensors_;
  Way way_;
  bool is_affine_;
};

}  // namespace

LoopKind ordered_loop(Style style, bool on_tensors) {
  return on_tensors || style[Choice::Loops] >= 10 ? LoopKind::ScfFor : LoopKind::AffineFor;
}

void write_computation(FunctionText& out, const Statement& statement, std::vector<TypedValue>& arrays, Style style) {
  Computation(out, arrays, style, arrays[statement.to.array].kind == TypedValue::Kind::Tensor).write(statement);
}

}  // namespace tileproof::mlir
