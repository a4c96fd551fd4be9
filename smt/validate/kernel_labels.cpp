#include "smt/validate/kernel_labels.h"

#include "smt/validate/orders.h"

namespace tileproof::smt {
namespace {

std::int64_t slot_count(const Storage& storage) { return element_count(storage.physical); }

class CallLabeller {
 public:
  CallLabeller(Store& store, const TileProgram& program, const Call& call, const std::vector<Contents>& inputs)
      : store_(store),
        program_(program),
        call_(call),
        inputs_(inputs),
        buffers_(inputs_of(call)),
        result_(program[call.result].storage) {}

  Key recipe(Finite finite) const {
    // Only a GEMM minds what is finite, and a key without it serves more calls.
    Key key{Store::Kernel, static_cast<std::uint32_t>(call_.kernel),
            static_cast<std::uint32_t>(call_.kernel == Kernel::Gemm ? finite : Finite::Nothing)};
    append(key, result_);
    for (std::size_t input = 0; input < inputs_.size(); ++input) {
      append(key, storage(input));
      append(key, inputs_[input]);
    }
    return key;
  }

  Labels result(Finite finite) {
    Terms& terms = store_.terms();
    switch (call_.kernel) {
      case Kernel::Gemm: return gemm(finite);
      case Kernel::Reduce: return reduce();
      case Kernel::Add: return binary(Operator::Add);
      case Kernel::Mul: return binary(Operator::Mul);
      case Kernel::Gelu: return terms.map(Operator::Gelu, slots(0));
      case Kernel::Cast: return terms.map(result_.element == kF32 ? Operator::Widen : Operator::Narrow, slots(0));
      case Kernel::Pack:
        return lay_out(result_, gather(storage(0), slots(0), result_.logical, store_.budget()), result_.logical,
                       Shape(result_.logical.size(), 0), kZero, store_.budget());
    }
    throw GaveUp("the validator has no labels for a kernel of this program");
  }

  std::optional<InputSlot> junk_source(std::int64_t slot) {
    if (call_.kernel == Kernel::Gemm) return gemm_junk_source(slot);
    if (call_.kernel == Kernel::Pack) return InputSlot{0, slot_of(storage(0), coordinates_of(result_, slot))};
    // An input that is smaller than the result repeats, and one that is larger is a stack.
    for (std::size_t input = 0; input < inputs_.size(); ++input) {
      const Labels labels = slots(input);
      for (std::int64_t at = slot % labels.size(); at < labels.size(); at += slot_count(result_)) {
        if (store_.terms().has_junk(labels.at(at).term)) return InputSlot{input, at};
      }
    }
    return std::nullopt;
  }

 private:
  const Storage& storage(std::size_t input) const { return program_[buffers_[input]].storage; }
  Labels slots(std::size_t input) { return store_.elements(inputs_[input], element_bytes(storage(input).element)); }

  /// The rows of input 0, or the columns of input 1.
  Factors& factors(std::size_t input) {
    const Storage& operand = storage(input);
    Key recipe{static_cast<std::uint32_t>(input)};
    append(recipe, operand);
    append(recipe, inputs_[input]);
    return store_.factors(recipe, [&] {
      const Labels labels = slots(input);
      const std::int64_t lanes = panel_lanes(operand.element);
      const std::int64_t depth = storage(0).physical.back();
      std::vector<Labels> vectors(labels.size() / depth);
      for (std::int64_t vector = 0; vector < std::ssize(vectors); ++vector) {
        for (std::int64_t k = 0; k < depth; k += lanes) {
          store_.budget().tick();
          vectors[vector].append(labels, input == 0 ? slot_of(operand, vector, k) : slot_of(operand, k, vector), lanes);
        }
      }
      return vectors;
    });
  }

  Labels gemm(Finite finite) {
    Factors& rows = factors(0);
    const Labels by_rows = store_.dots().multiply(rows, factors(1), panel_lanes(storage(0).element), finite);
    Storage unpadded = result_;
    unpadded.logical = result_.physical;
    const Labels products =
        lay_out(unpadded, by_rows, result_.physical, Shape(result_.physical.size(), 0), kZero, store_.budget());
    return call_.accumulate ? store_.dots().accumulate(slots(2), products) : products;
  }

  std::optional<InputSlot> gemm_junk_source(std::int64_t slot) {
    const std::int64_t element = flat_index(result_.physical, coordinates_of(result_, slot));
    const Labels left = slots(0);
    const Labels right = slots(1);
    const Terms& terms = store_.terms();
    if (call_.accumulate && terms.has_junk(slots(2).at(slot).term)) return InputSlot{2, slot};
    for (std::int64_t k = 0; k < storage(0).physical.back(); ++k) {
      const InputSlot a{0, slot_of(storage(0), element / result_.physical.back(), k)};
      const InputSlot w{1, slot_of(storage(1), k, element % result_.physical.back())};
      if (program_.assumptions.finite_scratch && (left.at(a.slot) == kZero || right.at(w.slot) == kZero)) continue;
      if (terms.has_junk(left.at(a.slot).term)) return a;
      if (terms.has_junk(right.at(w.slot).term)) return w;
    }
    return std::nullopt;
  }

  Labels reduce() {
    Labels sum = slots(0);
    const Labels stack = slots(1);
    for (std::int64_t first = 0; first < stack.size(); first += sum.size()) {
      sum = store_.terms().combine(Operator::Add, sum, stack.slice(first, sum.size()));
    }
    return sum;
  }

  Labels binary(Operator op) {
    const Labels first = slots(0);
    const Labels period = slots(1);
    Labels second;
    if (period.size() == 1) second.append(period, 0, first.size(), 0);
    while (second.size() < first.size()) {
      store_.budget().tick(period.runs().size());
      second.append(period, 0, period.size());
    }
    return store_.terms().combine(op, first, second);
  }

  Store& store_;
  const TileProgram& program_;
  const Call& call_;
  const std::vector<Contents>& inputs_;
  std::vector<BufferId> buffers_;
  const Storage& result_;
};

}  // namespace

std::vector<BufferId> inputs_of(const Call& call) {
  std::vector<BufferId> inputs = call.operands;
  if (call.accumulate) inputs.push_back(call.result);
  return inputs;
}

Shape needed_extents(const TileProgram& program, const Call& call, std::size_t input) {
  const Storage& storage = program[inputs_of(call)[input]].storage;
  Shape extents = storage.logical;
  if (call.kernel == Kernel::Gemm && input == 0) extents.back() = storage.physical.back();
  if (call.kernel == Kernel::Gemm && input == 1) extents.front() = storage.physical.front();
  return extents;
}

Piece label_call(Store& store, const TileProgram& program, const Call& call, const std::vector<Contents>& inputs,
                 Finite finite) {
  CallLabeller labeller(store, program, call, inputs);
  return store.blob(labeller.recipe(finite), element_bytes(program[call.result].storage.element),
                    [&] { return labeller.result(finite); });
}

std::optional<InputSlot> junk_source(Store& store, const TileProgram& program, const Call& call,
                                     const std::vector<Contents>& inputs, std::int64_t slot) {
  return CallLabeller(store, program, call, inputs).junk_source(slot);
}

}  // namespace tileproof::smt
