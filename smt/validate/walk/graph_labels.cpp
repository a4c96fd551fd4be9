#include "smt/validate/labels/assembly.h"
#include "smt/validate/labels/kernel_labels.h"
#include "smt/validate/labels/orders.h"
#include "smt/validate/walk/walks.h"

namespace tileproof::smt {
namespace {

Shape strides_of(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (std::size_t axis = shape.size() - 1; axis > 0; --axis) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

class GraphLabeller {
 public:
  GraphLabeller(Store& store, const Graph& graph, Unrolling unrolling, Finite finite, const OnValue& on_value)
      : store_(store),
        budget_(store.budget()),
        graph_(graph),
        unrolling_(unrolling),
        finite_(finite),
        on_value_(on_value),
        values_(graph.ops.size()) {}

  Walk run() && {
    for (std::size_t index = 0; index < graph_.ops.size() && !walk_.failure; ++index) {
      budget_.tick();
      const Op& op = graph_.ops[index];
      if (op.kind == OpKind::Repeat) {
        begin_loop(index);
      } else if (op.kind == OpKind::Next) {
        updates_.emplace_back(op.operands[0], operand(op, 1));
      } else if (op.kind == OpKind::End) {
        index = end_trip(index);
      } else if (op.kind == OpKind::Output) {
        walk_.outputs[graph_[op.operands[0]].name] = operand(op, 0);
      } else if (op.kind != OpKind::Carry || loops_.back().trip == 0) {
        const std::size_t replaced = values_[index].footprint();
        values_[index] = value_of(op);
        tell(values_[index], op.type.element.format);
        budget_.keep(values_[index].footprint() - std::min(replaced, values_[index].footprint()));
        budget_.tick(values_[index].runs().size());
      }
      if (op.kind == OpKind::Carry && loops_.back().is_generic()) {
        entries_.emplace_back(value_id(index), values_[index]);
        values_[index] = store_.terms().carried(*loops_.back().generic, values_[index]);
      }
    }
    return std::move(walk_);
  }

 private:
  struct Loop {
    std::size_t start;
    std::int64_t trips;  ///< Those that are walked, a generic one included.
    std::optional<GenericLoop> generic{};
    std::int64_t trip = 0;

    bool is_generic() const { return generic && trip == generic->first; }
  };

  const Labels& operand(const Op& op, std::size_t which) const { return values_[index_of(op.operands[which])]; }
  const Shape& shape_of(const Op& op, std::size_t which) const { return graph_[op.operands[which]].type.shape; }
  ElementType element_of(const Op& op, std::size_t which) const { return graph_[op.operands[which]].type.element; }

  void tell(const Labels& value, Format format = Format::F16) const {
    if (!on_value_) return;
    on_value_(value, format, 2 * std::ssize(walk_.recurrences) + (!loops_.empty() && loops_[0].is_generic() ? 1 : 0));
  }

  void begin_loop(std::size_t start) {
    const Op& repeat = graph_.ops[start];
    Loop loop{start, repeat.trips};
    if (loops_.empty() && is_uniform(repeat)) {
      loop.trips = unrolling_.plain_trips(repeat.trips);
      if (unrolling_.kind == Unrolling::Induction) {
        loop.generic = {std::ssize(walk_.recurrences), loop.trips++, repeat.trips};
      }
    }
    loops_.push_back(loop);
  }

  void end_induction(const GenericLoop& loop) {
    Recurrence& recurrence = walk_.recurrences[loop];
    const auto is_kept = [&](const auto& entry) {
      return recurrence.add(entry.second, values_[index_of(entry.first)], store_.terms(), budget_);
    };
    if (!std::ranges::all_of(entries_, is_kept) || !recurrence.close(budget_)) walk_.failure.emplace();
    entries_.clear();
  }

  Labels each(const Op& op) {
    const std::int64_t size = element_count(op.type.shape);
    const auto entry = [&](std::int64_t trip) { return operand(op, 0).slice(trip * size, size); };
    const Loop& loop = loops_.front();
    return loop.is_generic() ? across_trips(store_.terms(), *loop.generic, entry) : entry(loop.trip);
  }

  /// Returns the operation after which the graph goes on.
  std::size_t end_trip(std::size_t end) {
    for (auto& [carried, value] : updates_) values_[index_of(carried)] = std::move(value);
    updates_.clear();
    Loop& loop = loops_.back();
    if (loop.is_generic()) end_induction(*loop.generic);
    if (++loop.trip < loop.trips) return loop.start;
    loops_.pop_back();
    return end;
  }

  Labels value_of(const Op& op) {
    Terms& terms = store_.terms();
    Rows& rows = store_.rows();
    const auto converted = [&](const Labels& halves) { return terms.cast(kF16, op.type.element, halves); };
    switch (op.kind) {
      case OpKind::Input:
      case OpKind::Param: return store_.input(op.name, op.type);
      case OpKind::Matmul: return matmul(op);
      case OpKind::Sum: return sum(op);
      case OpKind::Gelu: return converted(terms.map(Operator::Gelu, operand(op, 0)));
      case OpKind::BiasGelu: return converted(rows.bias_gelu(operand(op, 0), operand(op, 1)));
      case OpKind::LayerNorm:
        return converted(rows.layernorm(operand(op, 0), operand(op, 1), operand(op, 2), op.epsilon));
      case OpKind::Softmax: return rows.softmax(operand(op, 0), op.type.shape.back());
      case OpKind::Add: return terms.combine(Operator::Add, broadcast(op, 0), broadcast(op, 1));
      case OpKind::Mul: return terms.combine(Operator::Mul, broadcast(op, 0), broadcast(op, 1));
      case OpKind::Sub:
        return differences_under(finite_, terms.combine(Operator::Sub, broadcast(op, 0), broadcast(op, 1)), terms);
      case OpKind::Div: return terms.combine(Operator::Div, broadcast(op, 0), broadcast(op, 1));
      case OpKind::Broadcast: return broadcast(op, 0);
      case OpKind::Attention: {
        return label_attention(store_, graph_, op, key_block(graph_, op),
                               {&operand(op, 0), &operand(op, 1), &operand(op, 2)}, finite_,
                               [&](const Labels& inner) { tell(inner); });
      }
      case OpKind::Cast: return terms.cast(element_of(op, 0), op.type.element, operand(op, 0));
      case OpKind::Call:
      case OpKind::Fold: return call(op);
      case OpKind::Copy:
      case OpKind::Reshape:
      case OpKind::Carry: return operand(op, 0);
      case OpKind::Transpose: return transpose(op);
      case OpKind::Slice: return slice(op);
      case OpKind::Concat: return concat(op);
      case OpKind::Pad: return pad(op);
      case OpKind::Each: return each(op);
      case OpKind::Repeat:
      case OpKind::Next:
      case OpKind::End:
      case OpKind::Output: break;
    }
    throw GaveUp("the validator has no labels for an operation of this graph");
  }

  /// The element at coordinates c is that of `from` at `first` plus the sum of c[axis] * steps[axis].
  Labels strided(const Labels& from, std::int64_t first, const Shape& extents, const Shape& steps) {
    Labels result;
    Shape rows = extents;
    rows.back() = 1;
    Shape at(extents.size(), 0);
    do {
      std::int64_t position = first;
      for (std::size_t axis = 0; axis < at.size(); ++axis) position += at[axis] * steps[axis];
      const std::size_t runs = result.runs().size();
      result.append(from, position, extents.back(), steps.back());
      budget_.tick(1 + result.runs().size() - runs);
    } while (advance(at, rows));
    return result;
  }

  Labels broadcast(const Op& op, std::size_t which) {
    const Shape& from = shape_of(op, which);
    if (from == op.type.shape) return operand(op, which);
    const Shape strides = strides_of(from);
    Shape steps(op.type.shape.size() - from.size(), 0);
    for (std::size_t axis = 0; axis < from.size(); ++axis) steps.push_back(from[axis] == 1 ? 0 : strides[axis]);
    return strided(operand(op, which), 0, op.type.shape, steps);
  }

  Labels call(const Op& op) {
    std::vector<Labels> operands(op.operands.size());
    for (std::size_t which = 0; which < operands.size(); ++which)
      operands[which] = op.kind == OpKind::Fold ? operand(op, which) : broadcast(op, which);
    const ElementType type = op.type.element;
    return label_formula(store_, {*find_kernel(graph_.machine, op.kernel), std::vector(operands.size(), type), type},
                         operands, element_count(op.type.shape));
  }

  Labels transpose(const Op& op) {
    const Shape strides = strides_of(shape_of(op, 0));
    const Shape steps = map_each(op.perm, [&](std::int64_t axis) { return strides[axis]; });
    return strided(operand(op, 0), 0, op.type.shape, steps);
  }

  Labels slice(const Op& op) {
    Shape steps = strides_of(shape_of(op, 0));
    for (std::size_t axis = 0; axis < steps.size(); ++axis) steps[axis] *= op.step[axis];
    return strided(operand(op, 0), flat_index(shape_of(op, 0), op.start), op.type.shape, steps);
  }

  Labels concat(const Op& op) {
    Assembly result(op.type.shape, budget_);
    Shape origin(op.type.shape.size(), 0);
    for (std::size_t which = 0; which < op.operands.size(); ++which) {
      result.add({origin, shape_of(op, which)}, operand(op, which));
      origin[op.axis] += shape_of(op, which)[op.axis];
    }
    return result.finish();
  }

  Labels pad(const Op& op) {
    Assembly result(op.type.shape, budget_);
    result.add({op.before, shape_of(op, 0)}, operand(op, 0));
    return result.finish(kZero);
  }

  static std::vector<Box> parts_of(const Op& op) {
    if (op.sum_order) return part_boxes(*op.layout);
    return {{Shape(op.type.shape.size(), 0), op.type.shape}};
  }

  /// The contributors to the elements of one part, in the order that they are added.
  Shape contributors(const Op& op, std::size_t part) const {
    Shape order{op.sum_order ? op.sum_order->seeds[part] : 0};
    for (std::int64_t other = 0, count = contributor_count(graph_, op); other < count; ++other) {
      if (other != order.front()) order.push_back(other);
    }
    return order;
  }

  /// Adds up each part of the result. `contribution(box, i)` gives contributor i to the elements of a box.
  Labels add_up(const Op& op, const auto& contribution) {
    Assembly result(op.type.shape, budget_);
    const std::vector<Box> parts = parts_of(op);
    for (std::size_t part = 0; part < parts.size(); ++part) {
      const Shape order = contributors(op, part);
      Labels total = contribution(parts[part], order.front());
      for (const std::int64_t next : std::span(order).subspan(1)) {
        const Labels term = contribution(parts[part], next);
        tell(total);
        tell(term);
        total = store_.terms().combine(Operator::Add, total, term);
      }
      result.add(parts[part], std::move(total));
    }
    return result.finish();
  }

  Labels sum(const Op& op) {
    Shape steps = strides_of(shape_of(op, 0));
    const std::int64_t along = steps[op.axis];
    if (steps.size() > 1) steps.erase(steps.begin() + op.axis);
    return add_up(op, [&](const Box& box, std::int64_t index) {
      std::int64_t first = index * along;
      for (std::size_t axis = 0; axis < steps.size(); ++axis) first += box.origin[axis] * steps[axis];
      return strided(operand(op, 0), first, box.extents, steps);
    });
  }

  /// The whole result, from the products of one K block.
  Labels multiply_block(const Op& op, std::int64_t block) {
    const std::int64_t depth = shape_of(op, 0).back();
    const std::int64_t width = shape_of(op, 1).back();
    const std::int64_t matrices = operand(op, 1).size() / (depth * width);
    const std::int64_t block_size = op.sum_order ? op.sum_order->k_block : depth;
    const auto factors = [&](std::size_t which, std::int64_t matrix, std::int64_t vector_step, std::int64_t k_step) {
      const Labels& from = operand(op, which);
      const std::int64_t size = from.size() / matrices;
      const std::int64_t k = block * block_size;
      return factors_of(
          store_, element_of(op, which), from,
          {matrix * size + k * k_step, size / depth, vector_step, std::min(block_size, depth - k), k_step});
    };
    Labels result;
    for (std::int64_t matrix = 0; matrix < matrices; ++matrix) {
      Factors rows = factors(0, matrix, depth, 1);
      Factors columns = factors(1, matrix, 1, width);
      Labels products = store_.dot_products().multiply(rows, columns, panel_lanes(element_of(op, 0)),
                                                       element_of(op, 0) == kF16 ? finite_ : Finite::Nothing);
      if (matrices == 1) return products;
      result.append(products, 0, products.size());
    }
    return result;
  }

  Labels matmul(const Op& op) {
    const Shape strides = strides_of(op.type.shape);
    std::map<std::int64_t, Labels> products;
    return add_up(op, [&](const Box& box, std::int64_t block) {
      if (!products.contains(block)) products[block] = multiply_block(op, block);
      return strided(products[block], flat_index(op.type.shape, box.origin), box.extents, strides);
    });
  }

  Store& store_;
  Budget& budget_;
  const Graph& graph_;
  Unrolling unrolling_;
  Finite finite_;
  const OnValue& on_value_;
  Walk walk_;
  std::vector<Labels> values_;
  std::vector<Loop> loops_;
  std::vector<std::pair<ValueId, Labels>> updates_;
  std::vector<std::pair<ValueId, Labels>> entries_;  ///< Of the carried values, to the generic trip.
};

}  // namespace

Walk walk_graph(const Graph& graph, Unrolling unrolling, Finite finite, Store& store, const OnValue& on_value) {
  return GraphLabeller(store, graph, unrolling, finite, on_value).run();
}

}  // namespace tileproof::smt
