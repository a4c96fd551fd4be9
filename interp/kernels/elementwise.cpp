// reduce, gelu and the binary kernels: F16 kernels that run through memory in order, whatever the element order is.
// Each reads all that an element needs before it writes that element, so a result may be exactly an operand.
#include "interp/kernels/kernels.h"
#include "interp/numbers/arithmetic.h"

namespace tileproof::interp {
namespace {

bool same_arrangement(const Storage& a, const Storage& b) { return a.order == b.order && a.physical == b.physical; }

/// Whether `part`, without its leading ones, is a suffix of `whole`.
bool repeats_into(const Shape& part, const Shape& whole) {
  const auto first = std::ranges::find_if(part, [](std::int64_t extent) { return extent != 1; });
  const std::int64_t axes = part.end() - first;
  return axes <= std::ssize(whole) && std::equal(first, part.end(), whole.end() - axes);
}

std::optional<Refusal> refuse_reduce(const TileProgram& program, const Call& call) {
  if (auto refusal = refuse_all_but_f16(program, call)) return refusal;
  const auto count = [&](BufferId buffer) { return element_count(program[buffer].storage.physical); };
  const std::int64_t n = count(call.result);
  if (n % 8 != 0) return Refusal{call.result, "its result must have a multiple of 8 physical elements"};
  if (count(call.operands[0]) != n) {
    return Refusal{call.operands[0], "its seed must have as many physical elements as its result"};
  }
  if (count(call.operands[1]) % n != 0) {
    return Refusal{call.operands[1], "its stack must have a multiple of the physical elements of its result"};
  }
  return std::nullopt;
}

std::uint16_t either_junk(std::uint16_t a, std::uint16_t b) { return f16_shadow((a | b) != 0); }

/// `y = kOperation(a, b)`, with the `period` bytes of `b` from `first` on, over and over.
template <std::uint16_t (*kOperation)(std::uint16_t, std::uint16_t)>
void apply(const Operand& y, const Operand& a, const Operand& b, Bytes first, Bytes period) {
  const Bytes size = physical_bytes(*y.storage);
  combine<kOperation>(y.bytes, a.bytes, {b.bytes + first, b.bytes + first + period}, size);
  combine<either_junk>(y.junk, a.junk, {b.junk + first, b.junk + first + period}, size);
}

std::int64_t run_reduce(const Frame& frame) {
  const Operand y = frame.result;
  const Operand stack = frame.operands[1];
  const Bytes size = physical_bytes(*y.storage);
  const Bytes stack_size = physical_bytes(*stack.storage);
  for (Bytes layer = 0; layer < stack_size; layer += size)
    apply<add_f16>(y, layer == 0 ? frame.operands[0] : y, stack, layer, size);
  return 0;
}

std::optional<OperandByte> blame_reduce(const Frame& frame, Bytes byte) {
  return junk_in_terms(frame, round_down(byte, 2));
}

std::optional<Refusal> refuse_binary(const TileProgram& program, const Call& call) {
  if (auto refusal = refuse_all_but_f16(program, call)) return refusal;
  const Storage& y = program[call.result].storage;
  const Storage& b = program[call.operands[1]].storage;
  if (!same_arrangement(program[call.operands[0]].storage, y)) {
    return Refusal{call.operands[0], "its first operand must have the order and physical extents of its result"};
  }
  const bool linear = y.order.kind == OrderKind::Linear && b.order.kind == OrderKind::Linear;
  if (same_arrangement(b, y) || (linear && repeats_into(b.physical, y.physical))) return std::nullopt;
  return Refusal{
      call.operands[1],
      "its second operand must have the order and physical extents of its result, or be a linear suffix of it"};
}

template <std::uint16_t (*kOperation)(std::uint16_t, std::uint16_t)>
std::int64_t run_binary(const Frame& frame) {
  const Operand b = frame.operands[1];
  apply<kOperation>(frame.result, frame.operands[0], b, 0, physical_bytes(*b.storage));
  return 0;
}

std::optional<Refusal> refuse_gelu(const TileProgram& program, const Call& call) {
  if (auto refusal = refuse_all_but_f16(program, call)) return refusal;
  const Storage& y = program[call.result].storage;
  if (!same_arrangement(program[call.operands[0]].storage, y)) {
    return Refusal{call.operands[0], "its operand must have the order and physical extents of its result"};
  }
  if (element_count(y.physical) % 2 != 0) return Refusal{call.result, "it needs an even number of physical elements"};
  return std::nullopt;
}

std::int64_t run_gelu(const Frame& frame) {
  const Operand y = frame.result;
  const Operand x = frame.operands[0];
  const Bytes size = physical_bytes(*y.storage);
  gelu_f16(x.bytes, y.bytes, size / 2);
  for (Bytes at = 0; at < size; at += 2) store16(y.junk + at, f16_shadow(load16(x.junk + at) != 0));
  return 0;
}

/// For kernels whose element i reads element i of each operand, a shorter operand repeating.
std::optional<OperandByte> blame_same_element(const Frame& frame, Bytes byte) {
  for (std::size_t operand = 0; operand < frame.operands.size(); ++operand) {
    const Bytes offset = round_down(byte, 2) % physical_bytes(*frame.operands[operand].storage);
    if (auto found = junk_in_element(frame, operand, offset)) return found;
  }
  return std::nullopt;
}

template <std::uint16_t (*kOperation)(std::uint16_t, std::uint16_t), Scalar kOverReals>
constexpr KernelModel kBinary{
    refuse_binary, 2, run_binary<kOperation>, blame_same_element, {joined<kOverReals>, Elements::InMemory}};

}  // namespace

RealRow real_gelu(RealFrame& frame) {
  for (Real& value : frame.operands[0]) value = frame.reals.gelu(value);
  return std::move(frame.operands[0]);
}

const KernelModel kReduceModel{refuse_reduce, 1, run_reduce, blame_reduce, {joined<Scalar::Add>, Elements::InMemory}};
const KernelModel kAddModel = kBinary<add_f16, Scalar::Add>;
const KernelModel kMulModel = kBinary<mul_f16, Scalar::Mul>;
const KernelModel kSubModel = kBinary<sub_f16, Scalar::Sub>;
const KernelModel kDivModel = kBinary<div_f16, Scalar::Div>;
const KernelModel kGeluModel{refuse_gelu, 1, run_gelu, blame_same_element, {real_gelu, Elements::InMemory}};

}  // namespace tileproof::interp
