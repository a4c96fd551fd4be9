#include "smt/rules/graph_types.h"

#include <algorithm>

#include "compiler/ir/lists.h"

namespace tileproof::smt::rules {
namespace {

class Typing {
 public:
  Typing(const Encoding& encoding, const RuleOp& written, const std::vector<TypedOp>& graph)
      : in_(encoding), math_(encoding.math()), op_(written.op), obligation_{"shape", op_.name}, typed_{&op_} {
    for (const ValueId operand : op_.operands) operands_.push_back(&graph[index_of(operand)]);
    z3::expr defined = in_.truth(true);
    for (const auto& [key, list] : written.lists) lists_[key] = in_.integers(list, defined);
    if (!lists_.empty()) need(defined);
  }

  TypedOp run() && {
    typed_.element = operands_.empty() ? op_.type.element : operands_[0]->element;
    if (!operands_.empty()) typed_.shape = operands_[0]->shape;
    if (lists_.contains("shape")) need(in_.positive(typed_.shape = lists_["shape"]));
    apply();
    if (typed_.shape.empty()) typed_.shape = {1};
    return std::move(typed_);
  }

 private:
  void need(const auto& condition) const { in_.need(obligation_, condition); }
  const Polynomials& from(std::size_t operand = 0) const { return operands_[operand]->shape; }
  static Polynomials leading(const Polynomials& shape) { return {shape.begin(), shape.end() - 2}; }

  void need_type(ElementType type) const {
    need(std::ranges::all_of(operands_, [&](const TypedOp* operand) { return operand->element == type; }));
  }

  void take_axis() {
    const std::int64_t rank = std::ssize(from());
    need(op_.axis >= -rank && op_.axis < rank);
    typed_.axis = static_cast<std::size_t>((op_.axis + rank) % rank);
  }

  /// With an entry for each axis.
  Polynomials list(const std::string& key, const Polynomials& otherwise) {
    const Polynomials& found = lists_.contains(key) ? lists_[key] : otherwise;
    need(found.size() == from().size());
    return found;
  }

  void broadcast_operands() {
    for (const TypedOp* operand : operands_) {
      Polynomials& shape = typed_.shape;
      if (operand->shape.size() > shape.size()) shape.insert(shape.begin(), operand->shape.size() - shape.size(), 1);
      auto extent = shape.end() - std::ssize(operand->shape);
      for (const Polynomial& other : operand->shape) {
        if (*extent != other && other != 1) {
          need(math_.equal(*extent, other) || math_.equal(*extent, 1) || math_.equal(other, 1));
          if (in_.paths.same(*extent, 1)) *extent = other;
        }
        ++extent;
      }
    }
  }

  void broadcast() {
    need(from().size() <= typed_.shape.size());
    auto extent = typed_.shape.end() - std::ssize(from());
    for (const Polynomial& other : from()) need(math_.equal(other, 1) || math_.equal(*extent++, other));
  }

  void matmul() {
    const Polynomials& right = from(1);
    need(typed_.element.format != Format::F32 && typed_.element.format == operands_[1]->element.format);
    need(from().size() >= 2 && (right.size() == 2 || right.size() == from().size()));
    if (right.size() > 2) need(in_.equal(leading(from()), leading(right)));
    need(math_.equal(from().back(), right.end()[-2]));
    typed_.element = kF16;
    typed_.shape.back() = right.back();
  }

  void attention() {
    need_type(kF16);
    need(from().size() >= 2 && from(1).size() == from().size() && from(2).size() == from().size());
    need(in_.equal(leading(from()), leading(from(1))) && in_.equal(leading(from()), leading(from(2))) &&
         math_.equal(from().back(), from(1).back()) && math_.equal(from(1).end()[-2], from(2).end()[-2]) &&
         math_.divisible(from(1).back(), op_.heads) && math_.divisible(from(2).back(), op_.heads));
    typed_.shape.back() = from(2).back();
  }

  void producer() {
    need_type(kF16);
    for (std::size_t position = 1; position < operands_.size(); ++position) {
      need(from(position).size() <= from().size());
      Polynomials row(from(position).size(), 1);
      row.back() = from().back();
      need(in_.equal(from(position), row));
    }
    typed_.element = op_.type.element;
    need(typed_.element.format != Format::F32);
    need(math_.divisible(from().back(), typed_.element != kF16 ? 4 : (op_.kind == OpKind::BiasGelu ? 2 : 1)));
  }

  void transpose() {
    const Shape axes = numbers_from(0, std::ssize(from()));
    typed_.perm = op_.perm.empty() ? Shape(axes.rbegin(), axes.rend()) : op_.perm;
    need(std::ranges::is_permutation(typed_.perm, axes));
    for (const std::int64_t axis : axes) typed_.shape[axis] = from()[typed_.perm[axis]];
  }

  void slice() {
    typed_.step = list("step", Polynomials(from().size(), 1));
    Polynomials signs, first, last;
    for (std::size_t axis = 0; axis < from().size(); ++axis) {
      if (typed_.step[axis] != 1) need(!math_.equal(typed_.step[axis], 0));
      const bool forward = typed_.step[axis] == 1 || in_.paths.decide(math_.less(0, typed_.step[axis]));
      signs.emplace_back(forward ? 1 : -1);
      first.push_back(forward ? 0 : from()[axis] - 1);
      last.push_back(forward ? from()[axis] : -1);
    }
    typed_.start = list("start", first);
    const Polynomials stop = list("stop", last);
    for (std::size_t axis = 0; axis < from().size(); ++axis) {
      const Polynomial& start = typed_.start[axis];
      const Polynomial length = (stop[axis] - start) * signs[axis];
      need(math_.less(0, length) && in_.paths.within(start, from()[axis]));
      const Polynomial steps = in_.paths.divide(length - 1, typed_.step[axis] * signs[axis]).quotient;
      need(in_.paths.within(start + steps * typed_.step[axis], from()[axis]));
      typed_.shape[axis] = steps + 1;
    }
  }

  void pad() {
    typed_.start = list("before", Polynomials(from().size()));
    const Polynomials after = list("after", Polynomials(from().size()));
    for (std::size_t axis = 0; axis < from().size(); ++axis) {
      need(math_.at_most(0, typed_.start[axis]) && math_.at_most(0, after[axis]));
      typed_.shape[axis] = typed_.start[axis] + from()[axis] + after[axis];
    }
  }

  void concat() {
    take_axis();
    need_type(typed_.element);
    for (std::size_t position = 1; position < operands_.size(); ++position) {
      Polynomials other = from(position);
      need(other.size() == from().size());
      typed_.shape[typed_.axis] = typed_.shape[typed_.axis] + std::exchange(other[typed_.axis], from()[typed_.axis]);
      need(in_.equal(other, from()));
    }
  }

  void apply() {
    switch (op_.kind) {
      case OpKind::Input:
      case OpKind::Copy: return;
      case OpKind::Matmul: return matmul();
      case OpKind::Attention: return attention();
      case OpKind::Sum:
        need_type(kF16);
        take_axis();
        typed_.shape.erase(typed_.shape.begin() + static_cast<std::ptrdiff_t>(typed_.axis));
        return;
      case OpKind::Softmax: return need_type(kF16);
      case OpKind::Gelu:
      case OpKind::BiasGelu:
      case OpKind::LayerNorm: return producer();
      case OpKind::Add:
      case OpKind::Sub:
      case OpKind::Mul:
      case OpKind::Div: need_type(kF16); return broadcast_operands();
      case OpKind::Call:
      case OpKind::Fold:
        need(typed_.element.format != Format::F8 && (op_.kind == OpKind::Call || operands_.size() == 1));
        need_type(typed_.element);
        broadcast_operands();
        if (op_.kind == OpKind::Fold) typed_.shape.pop_back();
        return;
      case OpKind::Cast: typed_.element = op_.type.element; return;
      case OpKind::Transpose: return transpose();
      case OpKind::Reshape: return need(math_.equal(product_of(typed_.shape), product_of(from())));
      case OpKind::Broadcast: return broadcast();
      case OpKind::Slice: return slice();
      case OpKind::Pad: return pad();
      case OpKind::Concat: return concat();
      default: throw InternalError("a rule cannot have this operation");
    }
  }

  const Encoding& in_;
  Arithmetic& math_;
  const Op& op_;
  Obligation obligation_;
  TypedOp typed_;
  std::vector<const TypedOp*> operands_;
  std::map<std::string, Polynomials> lists_;
};

}  // namespace

void add_typed(const Encoding& encoding, const std::vector<RuleOp>& ops, std::vector<TypedOp>& graph) {
  for (const RuleOp& op : ops) graph.push_back(Typing(encoding, op, graph).run());
}

}  // namespace tileproof::smt::rules
