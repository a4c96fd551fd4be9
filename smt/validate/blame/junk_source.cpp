#include "smt/validate/blame/blame.h"
#include "smt/validate/labels/kernel_labels.h"
#include "smt/validate/labels/orders.h"

namespace tileproof::smt {
namespace {

class JunkFinder {
 public:
  JunkFinder(Store& store, const TileProgram& program, const Call& call, const std::vector<Contents>& inputs)
      : terms_(store.terms()), program_(program), call_(call), result_(program[call.result].storage) {
    for (const BufferId buffer : inputs_of(call)) {
      const Storage& storage = program[buffer].storage;
      inputs_.push_back({storage, store.elements(inputs[inputs_.size()], element_bytes(storage.element))});
    }
  }

  std::optional<InputSlot> source_of(std::int64_t slot) const {
    const Reach reach = description_of(call_.kernel).reach;
    if (reach == Reach::Product) return in_gemm(slot);
    if (reads_padding(program_, call_)) return in_slots(slot);
    const Shape element = coordinates_of(result_, slot);
    if (reach == Reach::Blocks) return in_blocks(element);
    if (reach == Reach::Stack) return in_slots(slot_of(inputs_[0].storage, element));
    return in_elements(element, reach == Reach::Row);
  }

 private:
  struct Input {
    const Storage& storage;
    Labels slots;
  };

  Label label(InputSlot at) const { return inputs_[at.input].slots.at(at.slot); }
  bool is_junk(InputSlot at) const { return terms_.has_junk(label(at).term); }

  std::optional<InputSlot> in_gemm(std::int64_t slot) const {
    if (call_.accumulate && is_junk({2, slot})) return InputSlot{2, slot};
    const std::int64_t element = flat_index(result_.physical, coordinates_of(result_, slot));
    for (std::int64_t k = 0; k < inputs_[0].storage.physical.back(); ++k) {
      const InputSlot a{0, slot_of(inputs_[0].storage, element / result_.physical.back(), k)};
      const InputSlot w{1, slot_of(inputs_[1].storage, k, element % result_.physical.back())};
      if (program_.assumptions.finite_scratch && (label(a) == kZero || label(w) == kZero)) continue;
      if (is_junk(a)) return a;
      if (is_junk(w)) return w;
    }
    return std::nullopt;
  }

  /// For kernels that work slot by slot. An input that is smaller than the first repeats, and a larger one is a stack.
  std::optional<InputSlot> in_slots(std::int64_t slot) const {
    for (std::size_t input = 0; input < inputs_.size(); ++input) {
      const std::int64_t size = inputs_[input].slots.size();
      for (InputSlot at{input, slot % size}; at.slot < size; at.slot += inputs_[0].slots.size()) {
        if (is_junk(at)) return at;
      }
    }
    return std::nullopt;
  }

  /// For kernels that read a logical element or its row, and that column of their row parameters.
  std::optional<InputSlot> in_elements(Shape element, bool reads_row) const {
    const std::int64_t column = element.back();
    const std::int64_t end = reads_row ? result_.logical.back() : column + 1;
    for (element.back() = reads_row ? 0 : column; element.back() < end; ++element.back()) {
      if (const InputSlot at{0, slot_of(inputs_[0].storage, element)}; is_junk(at)) return at;
    }
    for (InputSlot at{1, column}; at.input < inputs_.size(); ++at.input) {
      if (is_junk(at)) return at;
    }
    return std::nullopt;
  }

  /// For kernels that read the same row of every block of every input.
  std::optional<InputSlot> in_blocks(const Shape& element) const {
    const std::int64_t rows = element_count(result_.logical) / result_.logical.back();
    const std::int64_t row = flat_index(result_.logical, element) / result_.logical.back();
    for (std::size_t input = 0; input < inputs_.size(); ++input) {
      const Shape& extents = inputs_[input].storage.logical;
      Shape coordinates(extents.size(), 0);
      do {
        const InputSlot at{input, slot_of(inputs_[input].storage, coordinates)};
        if (flat_index(extents, coordinates) / extents.back() % rows == row && is_junk(at)) return at;
      } while (advance(coordinates, extents));
    }
    return std::nullopt;
  }

  const Terms& terms_;
  const TileProgram& program_;
  const Call& call_;
  const Storage& result_;
  std::vector<Input> inputs_;
};

}  // namespace

std::optional<InputSlot> junk_source(Store& store, const TileProgram& program, const Call& call,
                                     const std::vector<Contents>& inputs, std::int64_t slot) {
  return JunkFinder(store, program, call, inputs).source_of(slot);
}

}  // namespace tileproof::smt
