#include "smt/validate/labels/kernel_labels.h"

#include <bit>

#include "smt/validate/labels/orders.h"

namespace tileproof::smt {
namespace {

class CallLabeller {
 public:
  CallLabeller(Store& store, const TileProgram& program, const Call& call, const std::vector<Contents>& inputs)
      : store_(store),
        program_(program),
        call_(call),
        inputs_(inputs),
        buffers_(inputs_of(call)),
        result_(program[call.result].storage),
        reads_padding_(reads_padding(program, call)) {}

  Key recipe(Finite finite) const {
    // Few kernels mind what is finite, and a key without it serves more calls.
    const bool minds = call_.kernel == Kernel::Gemm || call_.kernel == Kernel::Sub;
    Key key{Store::Kernel, word(call_.kernel), word(minds ? finite : Finite::Nothing),
            std::bit_cast<std::uint32_t>(call_.epsilon), std::bit_cast<std::uint32_t>(call_.scale)};
    append(key, result_);
    for (std::size_t input = 0; input < inputs_.size(); ++input) {
      append(key, storage(input));
      key.push_back(store_.number_of(inputs_[input]));
    }
    return key;
  }

  Labels result(Finite finite) {
    const Labels values = unconverted(finite);
    // An FP8 output is the cast of the F16 result. Pack only moves bits, and a GEMM's result is F16 for any operands.
    const ElementType computed = call_.kernel == Kernel::Gemm ? kF16 : storage(0).element;
    Labels converted = store_.terms().cast(computed, result_.element, values);
    if (reads_padding_) return converted;
    return lay_out(result_, converted, result_.logical, Shape(result_.logical.size(), 0), kZero, store_.budget());
  }

 private:
  const Storage& storage(std::size_t input) const { return program_[buffers_[input]].storage; }
  Labels slots(std::size_t input) { return store_.elements(inputs_[input], element_bytes(storage(input).element)); }

  /// What the kernel reads of an input: all its slots, or else its logical elements in row-major order.
  Labels read(std::size_t input) {
    if (reads_padding_) return slots(input);
    return gather(storage(input), slots(input), storage(input).logical, store_.budget());
  }

  /// The result in the arrangement of read(), before any change of type.
  Labels unconverted(Finite finite) {
    Terms& terms = store_.terms();
    switch (call_.kernel) {
      case Kernel::Gemm: return gemm(finite);
      case Kernel::Reduce: return reduce();
      case Kernel::Add: return terms.combine_repeating(Operator::Add, read(0), read(1));
      case Kernel::Mul: return terms.combine_repeating(Operator::Mul, read(0), read(1));
      case Kernel::Sub:
        return differences_under(finite, terms.combine_repeating(Operator::Sub, read(0), read(1)), terms);
      case Kernel::Div: return terms.combine_repeating(Operator::Div, read(0), read(1));
      case Kernel::ReducePack: return gather(storage(0), reduce(), storage(0).logical, store_.budget());
      case Kernel::BlockSoftmax: return store_.rows().block_softmax(read(0), storage(0).logical.back(), call_.scale);
      case Kernel::Merge:
        return store_.rows().merge(read(0), read(1), storage(0).logical[1], storage(0).logical[2], call_.scale);
      case Kernel::Gelu: return terms.map(Operator::Gelu, read(0));
      case Kernel::BiasGelu: return store_.rows().bias_gelu(read(0), read(1));
      case Kernel::LayerNorm: return store_.rows().layernorm(read(0), read(1), read(2), call_.epsilon);
      case Kernel::Softmax: return store_.rows().softmax(read(0), result_.logical.back());
      case Kernel::Cast:
      case Kernel::Pack: return read(0);
    }
    throw GaveUp("the validator has no labels for a kernel of this program");
  }

  /// The rows of input 0, or the columns of input 1.
  Factors& factors(std::size_t input) {
    const Storage& operand = storage(input);
    Key recipe{word(input)};
    append(recipe, operand);
    recipe.push_back(store_.number_of(inputs_[input]));
    return store_.factors(recipe, operand.element, [&] {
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
    const Labels by_rows = store_.dot_products().multiply(rows, factors(1), panel_lanes(storage(0).element), finite);
    Storage unpadded = result_;
    unpadded.logical = result_.physical;
    const Labels products =
        lay_out(unpadded, by_rows, result_.physical, Shape(result_.physical.size(), 0), kZero, store_.budget());
    return call_.accumulate ? store_.dot_products().accumulate(slots(2), products) : products;
  }

  Labels reduce() {
    Labels sum = slots(0);
    const Labels stack = slots(1);
    for (std::int64_t first = 0; first < stack.size(); first += sum.size()) {
      sum = store_.terms().combine(Operator::Add, sum, stack.slice(first, sum.size()));
    }
    return sum;
  }

  Store& store_;
  const TileProgram& program_;
  const Call& call_;
  const std::vector<Contents>& inputs_;
  std::vector<BufferId> buffers_;
  const Storage& result_;
  bool reads_padding_;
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
  const bool is_product = description_of(call.kernel).reach == Reach::Product;
  if (is_product && input == 0) extents.back() = storage.physical.back();
  if (is_product && input == 1) extents.front() = storage.physical.front();
  return extents;
}

Piece label_call(Store& store, const TileProgram& program, const Call& call, const std::vector<Contents>& inputs,
                 Finite finite) {
  CallLabeller labeller(store, program, call, inputs);
  return store.blob(labeller.recipe(finite), element_bytes(program[call.result].storage.element),
                    [&] { return labeller.result(finite); });
}

Piece label_fill(Store& store, const TileProgram& program, const Fill& fill) {
  const Bytes size = fill.span.rows * fill.span.width;
  if (fill.value.is_zero()) return {BlobId::Zero, 0, size};
  const Bytes element = element_bytes(program[fill.span.buffer].storage.element);
  if (size / element > kMaxElements) throw GaveUp("a fill is too large to label");
  Key recipe{Store::Literal, fill.value.word, word(element)};
  append_wide(recipe, size);
  return store.blob(recipe, element,
                    [&] { return Labels(repeated(store.terms().literal(fill.value, element), size / element)); });
}

Piece label_opaque(Store& store, const Opaque& call, const std::vector<Contents>& inputs, Finite finite) {
  Key sizes;
  Bytes size = 0;
  append_wide(sizes, std::ssize(call.to));
  for (const Span& to : call.to) {
    append_wide(sizes, to.rows * to.width);
    size += to.rows * to.width;
  }
  if (size >= kMaxElements) throw GaveUp("a call writes too much to label");
  Labels bytes;
  for (const Contents& input : inputs) {
    // Byte by byte, so that it does not matter by which copies, or under which types, the bytes came.
    bytes.append(store.elements(input, 1));
    append_wide(sizes, bytes.size());
  }
  const bool reads_junk =
      std::ranges::any_of(bytes.runs(), [&](const Run& run) { return store.terms().has_junk(run.term); });
  // Where junk is taken for finite, it matters who made it.
  if (reads_junk && finite == Finite::Nothing) return {BlobId::Junk, 0, size};
  const Term term =
      store.terms().opaque({store.terms().opaque_signature(call.name, std::move(sizes)), std::move(bytes)});
  return store.blob({Store::Opaque, word(term)}, 1,
                    [&] { return Labels(reads_junk ? repeated(kJunk, size) : Run{term, 0, 1, word(size)}); });
}

Labels label_formula(Store& store, const FormulaUse& use, std::span<const Labels> operands, std::int64_t results) {
  const std::uint32_t number = store.terms().number_of(use);
  if (!use.kernel.formula->fold) return store.terms().formula(number, operands);
  return store.rows().fold(number, operands[0], operands[0].size() / results);
}

Piece label_formula(Store& store, const TileProgram& program, const Opaque& call, const std::vector<Contents>& inputs) {
  const auto type_in = [&](const Span& span) { return program[span.buffer].storage.element; };
  FormulaUse use{*find_kernel(program.machine, call.name), {}, type_in(call.to[0])};
  for (const Span& span : call.from) use.operands.push_back(type_in(span));
  const std::int64_t results = elements_in(program, call.to[0]);
  Key recipe{Store::Formula, store.terms().number_of(use), word(results)};
  for (const Contents& input : inputs) recipe.push_back(store.number_of(input));
  return store.blob(recipe, element_bytes(use.result), [&] {
    std::vector<Labels> operands(inputs.size());
    for (std::size_t at = 0; at < inputs.size(); ++at)
      operands[at] = store.elements(inputs[at], element_bytes(use.operands[at]));
    return label_formula(store, use, operands, results);
  });
}

}  // namespace tileproof::smt
