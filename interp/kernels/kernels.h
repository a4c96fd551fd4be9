// What each kernel of docs/tile-programs.md accepts and computes. Each form of a kernel is one
// KernelModel, which `kernel_model` picks.
#pragma once

#include <algorithm>

#include "interp/exact/reals.h"
#include "interp/offset_table.h"

namespace tileproof::interp {

/// A buffer or view in memory. `junk[i]` is 1 if `bytes[i]` is junk, and 0 if not.
struct Operand {
  const Storage* storage = nullptr;
  std::uint8_t* bytes = nullptr;
  std::uint8_t* junk = nullptr;
};

inline OffsetTable logical_offsets(const Operand& operand) {
  return storage_offsets(*operand.storage, operand.storage->logical);
}

/// Whether any physical byte is junk.
bool holds_junk(const Operand& operand);

/// Makes every physical byte a zero that is no junk.
void clear(const Operand& result);

/// A call that has no static fault, bound to memory.
struct Frame {
  Operand result{};
  std::vector<Operand> operands{};
  bool accumulate = false;
  bool finite_scratch = false;
  float epsilon = kUsualEpsilon;
  float scale = 1;
};

/// A buffer that a kernel does not take, and the rule that says so.
struct Refusal {
  BufferId buffer{};
  std::string_view rule{};
};

/// A byte that a kernel reads.
struct OperandByte {
  std::optional<std::size_t> operand{};  ///< None for the old contents of the result.
  Bytes byte = 0;
};

/// Which elements of a buffer, and in what order.
enum class Elements {
  InMemory,  ///< All, as they lie.
  Physical,  ///< All, in row-major order.
  Logical,   ///< In row-major order. To write these is also to zero the padding.
};

/// A call over the real numbers.
struct RealFrame {
  Reals& reals;
  const TileProgram& program;
  const Call& call;
  std::vector<RealRow> operands{};  ///< And then the old result, if the call accumulates.

  const Storage& storage(std::size_t operand) const { return program[call.operands[operand]].storage; }
  const Storage& result() const { return program[call.result].storage; }
};

struct RealModel {
  RealRow (*values)(RealFrame& frame);  ///< Null for a kernel that moves the bits of its operand, and computes nothing.
  Elements reads;
  Elements writes = reads;
};

struct KernelModel {
  /// The first rule of types, orders and extents that the call breaks.
  std::optional<Refusal> (*refuse)(const TileProgram& program, const Call& call);

  /// How many operands, from the first, may be exactly the bytes of the result.
  std::size_t in_place_operands;

  /// Writes every physical byte of the result, and whether it is junk. Returns how many of its logical elements
  /// saturated.
  std::int64_t (*run)(const Frame& frame);

  /// Given the frame as it is before the call: a junk byte that makes this byte of the result junk, if any does.
  std::optional<OperandByte> (*blame)(const Frame& frame, Bytes byte);

  RealModel over_reals;

  /// Whether an operand that is the bytes of the result must have its storage too.
  bool in_place_only_if_stored_alike = false;
};

extern const KernelModel kGemmModel;
extern const KernelModel kReduceModel;
extern const KernelModel kAddModel;
extern const KernelModel kMulModel;
extern const KernelModel kGeluModel;
extern const KernelModel kCastModel;
extern const KernelModel kPackModel;
extern const KernelModel kPanelCastModel;
extern const KernelModel kGeluToF8Model;
extern const KernelModel kBiasGeluModel;
extern const KernelModel kLayerNormModel;
extern const KernelModel kSoftmaxModel;
extern const KernelModel kSubModel;
extern const KernelModel kDivModel;
extern const KernelModel kBlockSoftmaxModel;
extern const KernelModel kMergeModel;
extern const KernelModel kReducePackModel;

/// The type and order of the result decide the form.
inline const KernelModel& kernel_model(const TileProgram& program, const Call& call) {
  const Storage& result = program[call.result].storage;
  const bool to_f8 = result.element.format == Format::F8;
  switch (call.kernel) {
    case Kernel::Gemm: return kGemmModel;
    case Kernel::Reduce: return kReduceModel;
    case Kernel::Add: return kAddModel;
    case Kernel::Mul: return kMulModel;
    case Kernel::Gelu: return to_f8 ? kGeluToF8Model : kGeluModel;
    case Kernel::Cast: return to_f8 && result.order.kind != OrderKind::Linear ? kPanelCastModel : kCastModel;
    case Kernel::Pack: return kPackModel;
    case Kernel::BiasGelu: return kBiasGeluModel;
    case Kernel::LayerNorm: return kLayerNormModel;
    case Kernel::Softmax: return kSoftmaxModel;
    case Kernel::Sub: return kSubModel;
    case Kernel::Div: return kDivModel;
    case Kernel::BlockSoftmax: return kBlockSoftmaxModel;
    case Kernel::Merge: return kMergeModel;
    case Kernel::ReducePack: return kReducePackModel;
  }
  throw InternalError("a kernel has no model in the interpreter");
}

/// Refuses the first buffer of the call, the result included, that is not F16.
std::optional<Refusal> refuse_all_but_f16(const TileProgram& program, const Call& call);

/// Over the reals: the first operand joined with the second, of which the shorter repeats.
template <Scalar kJoin>
RealRow joined(RealFrame& frame) {
  RealRow values = std::move(frame.operands[0]);
  const RealRow& others = frame.operands[1];
  for (std::size_t at = 0; at < std::max(values.size(), others.size()); ++at) {
    Real& value = values[at % values.size()];
    value = frame.reals.scalar(kJoin, std::array{value, others[at % others.size()]});
  }
  return values;
}

/// Over the reals, where a cast changes no value.
inline RealRow unchanged(RealFrame& frame) { return std::move(frame.operands[0]); }

RealRow real_gelu(RealFrame& frame);

/// The first junk byte of the element that begins at `offset`.
std::optional<OperandByte> junk_in_element(const Frame& frame, std::optional<std::size_t> operand, Bytes offset);

/// The same among the terms of a reduction's element: in the seed, and then in each partial of the stack.
std::optional<OperandByte> junk_in_terms(const Frame& frame, Bytes offset);

/// Whether any byte of the element that begins at `offset` is junk.
inline bool is_junk(const Operand& operand, Bytes offset) {
  const std::uint8_t* junk = operand.junk + offset;
  return std::any_of(junk, junk + element_bytes(operand.storage->element), [](std::uint8_t byte) { return byte != 0; });
}

/// The shadow of an F16 element that is junk throughout, or not at all.
constexpr std::uint16_t f16_shadow(bool junk) { return junk ? 0x0101 : 0; }

}  // namespace tileproof::interp
