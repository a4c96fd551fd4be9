// bias_gelu, layernorm, softmax, gelu to FP8 and the cast into panels. Each gathers the logical elements of an F16
// operand into dense rows, computes on those, and stores them in the type and order of its result, with zero padding.
// All is read before anything is written, so a result may be exactly the operand.
#include "interp/kernels/kernels.h"
#include "interp/numbers/arithmetic.h"
#include "interp/numbers/row_arithmetic.h"
#include "interp/orders.h"

namespace tileproof::interp {
namespace {

using enum OrderKind;

/// The rules that all these kernels share.
std::optional<Refusal> refuse_operands(const TileProgram& program, const Call& call) {
  const Storage& x = program[call.operands[0]].storage;
  if (x.element != kF16) return Refusal{call.operands[0], "its operand must be f16"};
  if (x.logical != program[call.result].storage.logical) {
    return Refusal{call.operands[0], "its operand must have the logical extents of its result"};
  }
  const std::int64_t width = x.logical.back();
  for (const BufferId parameter : std::span(call.operands).subspan(1)) {
    const Storage& row = program[parameter].storage;
    if (row.element != kF16 || row.order.kind != Linear)
      return Refusal{parameter, "a row parameter must be linear f16"};
    if (row.logical.back() != width || element_count(row.logical) != width) {
      return Refusal{parameter, "a row parameter must be one row, with one logical element for each column"};
    }
  }
  return std::nullopt;
}

std::optional<Refusal> refuse_panel_cast(const TileProgram& program, const Call& call) {
  if (auto refusal = refuse_operands(program, call)) return refusal;
  const BufferId operand = call.operands[0];
  const Storage& y = program[call.result].storage;
  const Storage& x = program[operand].storage;
  if (x.order.kind == y.order.kind) return std::nullopt;
  if (x.order.kind != Linear || y.order.kind != AmpLeft) {
    return Refusal{operand, "its operand must have the kind of order of its result, or be linear if that is amp_left"};
  }
  if (x.logical.back() % 4 != 0) return Refusal{operand, "a linear operand needs a multiple of 4 logical columns"};
  return std::nullopt;
}

std::optional<Refusal> refuse_producer(const TileProgram& program, const Call& call) {
  const Storage& y = program[call.result].storage;
  if (y.element.format == Format::F32) return Refusal{call.result, "its result must be f16 or f8"};
  if (auto refusal = refuse_operands(program, call)) return refusal;
  if (program[call.operands[0]].storage.order.kind != Linear) {
    return Refusal{call.operands[0], "its operand must be linear"};
  }
  const std::int64_t width = y.logical.back();
  if (y.element.format == Format::F8) {
    if (y.order.kind != Linear && y.order.kind != AmpLeft) {
      return Refusal{call.result, "an f8 result must be linear or amp_left"};
    }
    if (width % 4 != 0) return Refusal{call.result, "an f8 result needs a multiple of 4 logical columns"};
    return std::nullopt;
  }
  if (y.order.kind != Linear) return Refusal{call.result, "an f16 result must be linear"};
  if (call.kernel == Kernel::BiasGelu && width % 2 != 0) {
    return Refusal{call.result, "it needs an even number of logical columns"};
  }
  return std::nullopt;
}

std::optional<Refusal> refuse_softmax(const TileProgram& program, const Call& call) {
  if (auto refusal = refuse_all_but_f16(program, call)) return refusal;
  if (auto refusal = refuse_operands(program, call)) return refusal;
  const OrderKind order = program[call.result].storage.order.kind;
  if (order != Linear && order != AmpLeft) return Refusal{call.result, "its result must be linear or amp_left"};
  if (program[call.operands[0]].storage.order.kind != order) {
    return Refusal{call.operands[0], "its operand must have the order of its result"};
  }
  return std::nullopt;
}

// A row parameter is linear and has one logical row, so its elements are its first bytes however it is padded.
void keep(Rows /*rows*/, const Frame& /*frame*/) {}
void gelu(Rows rows, const Frame& /*frame*/) { gelu_f16(rows.bytes, rows.bytes, rows.count * rows.width); }
void bias_gelu(Rows rows, const Frame& frame) { bias_gelu_f16(rows, frame.operands[1].bytes); }
void layernorm(Rows rows, const Frame& frame) {
  layernorm_f16(rows, frame.operands[1].bytes, frame.operands[2].bytes, frame.epsilon);
}
void softmax(Rows rows, const Frame& /*frame*/) { softmax_f16(rows); }

// The same over the reals, on one row.
void bias_gelu(std::span<Real> row, RealFrame& frame) { frame.reals.bias_gelu(row, frame.operands[1]); }
void layernorm(std::span<Real> row, RealFrame& frame) {
  frame.reals.layernorm(row, frame.operands[1], frame.operands[2], frame.call.epsilon);
}
void softmax(std::span<Real> row, RealFrame& frame) { frame.reals.softmax(row); }

template <void (*kCompute)(std::span<Real>, RealFrame&)>
RealRow by_rows(RealFrame& frame) {
  RealRow& values = frame.operands[0];
  const std::size_t width = frame.result().logical.back();
  for (std::size_t first = 0; first < values.size(); first += width) kCompute({&values[first], width}, frame);
  return std::move(values);
}

/// What an element of the result reads of the first operand. Of a row parameter, it reads its own column.
enum class Reach { Element, Row };

/// For each logical element of the result, in row-major order, whether it is junk. Empty if no operand holds any.
std::vector<bool> junk_elements(const Frame& frame, Reach reach) {
  if (std::ranges::none_of(frame.operands, holds_junk)) return {};
  const Operand& x = frame.operands[0];
  const OffsetTable from = logical_offsets(x);
  const std::size_t width = from.columns.size();
  std::vector<bool> junk(from.rows.size() * width);
  for (std::size_t row = 0; row < from.rows.size(); ++row) {
    const auto junk_in_x = [&](Bytes column) { return is_junk(x, from.rows[row] + column); };
    const bool whole_row = reach == Reach::Row && std::ranges::any_of(from.columns, junk_in_x);
    for (std::size_t column = 0; column < width; ++column) {
      const auto junk_in_parameter = [&](const Operand& parameter) { return is_junk(parameter, 2 * Bytes(column)); };
      junk[row * width + column] = whole_row || junk_in_x(from.columns[column]) ||
                                   std::any_of(frame.operands.begin() + 1, frame.operands.end(), junk_in_parameter);
    }
  }
  return junk;
}

std::vector<std::uint8_t> dense_rows(const Operand& x) {
  if (is_dense(*x.storage)) return {x.bytes, x.bytes + physical_bytes(*x.storage)};
  std::vector<std::uint8_t> dense(2 * element_count(x.storage->logical));
  std::size_t element = 0;
  for_each_offset(logical_offsets(x), [&](Bytes offset) { store16(&dense[2 * element++], load16(x.bytes + offset)); });
  return dense;
}

/// Returns how many elements saturated.
std::int64_t store_rows(const Operand& y, const std::vector<std::uint8_t>& dense, const std::vector<bool>& junk) {
  clear(y);
  const ElementType type = y.storage->element;
  if (type == kF16 && is_dense(*y.storage) && junk.empty()) {
    std::ranges::copy(dense, y.bytes);
    return 0;
  }
  std::int64_t saturated = 0;
  std::size_t element = 0;
  for_each_offset(logical_offsets(y), [&](Bytes offset) {
    const double value = decode(kF16, &dense[2 * element]);
    encode(type, value, y.bytes + offset);
    saturated += saturates(type, value) ? 1 : 0;
    if (!junk.empty() && junk[element]) std::fill_n(y.junk + offset, element_bytes(type), 1);
    ++element;
  });
  return saturated;
}

template <void (*kCompute)(Rows, const Frame&), Reach kReach>
std::int64_t run(const Frame& frame) {
  const Shape& shape = frame.operands[0].storage->logical;
  const std::vector<bool> junk = junk_elements(frame, kReach);
  std::vector<std::uint8_t> dense = dense_rows(frame.operands[0]);
  kCompute({dense.data(), element_count(shape) / shape.back(), shape.back()}, frame);
  return store_rows(frame.result, dense, junk);
}

template <Reach kReach>
std::optional<OperandByte> blame(const Frame& frame, Bytes byte) {
  const Storage& y = *frame.result.storage;
  const Storage& x = *frame.operands[0].storage;
  Shape at = *coordinates_at(y, byte);
  if (!is_logical(y, at)) return std::nullopt;
  const std::int64_t column = at.back();
  std::optional<OperandByte> found = junk_in_element(frame, 0, element_offset(x, at));
  for (at.back() = 0; !found && kReach == Reach::Row && at.back() < x.logical.back(); ++at.back()) {
    found = junk_in_element(frame, 0, element_offset(x, at));
  }
  for (std::size_t parameter = 1; !found && parameter < frame.operands.size(); ++parameter) {
    found = junk_in_element(frame, parameter, 2 * column);
  }
  return found;
}

/// An FP8 result is never stored like its F16 operand, and so never in place.
template <void (*kCompute)(Rows, const Frame&), Reach kReach>
constexpr KernelModel model(decltype(KernelModel::refuse) refuse, decltype(RealModel::values) over_reals) {
  return {refuse, 1, run<kCompute, kReach>, blame<kReach>, {over_reals, Elements::Logical}, true};
}

}  // namespace

const KernelModel kPanelCastModel = model<keep, Reach::Element>(refuse_panel_cast, unchanged);
const KernelModel kGeluToF8Model = model<gelu, Reach::Element>(refuse_producer, real_gelu);
const KernelModel kBiasGeluModel = model<bias_gelu, Reach::Element>(refuse_producer, by_rows<bias_gelu>);
const KernelModel kLayerNormModel = model<layernorm, Reach::Row>(refuse_producer, by_rows<layernorm>);
const KernelModel kSoftmaxModel = model<softmax, Reach::Row>(refuse_softmax, by_rows<softmax>);

}  // namespace tileproof::interp
