// gemm: the operands are gathered into dense matrices, multiplied, and scattered back.
#include "interp/kernels/kernels.h"
#include "interp/numbers/arithmetic.h"
#include "interp/orders.h"

namespace tileproof::interp {
namespace {

std::int64_t folded_rows(const Storage& storage) { return element_count(storage.physical) / storage.physical.back(); }

std::optional<Refusal> refuse(const TileProgram& program, const Call& call) {
  const BufferId left = call.operands[0];
  const BufferId right = call.operands[1];
  const Storage& y = program[call.result].storage;
  const Storage& a = program[left].storage;
  const Storage& w = program[right].storage;
  if (y.element != kF16) return Refusal{call.result, "its output must be f16"};
  if (a.element.format == Format::F32) return Refusal{left, "its left operand must be f16 or f8"};
  if (w.element.format != a.element.format) return Refusal{right, "its operands must be both f16 or both f8"};
  if (y.order.kind != OrderKind::AmpLeft) return Refusal{call.result, "its output must be amp_left"};
  if (a.order.kind != OrderKind::AmpLeft) return Refusal{left, "its left operand must be amp_left"};
  if (w.order.kind != OrderKind::AmpRight || w.physical.size() != 2) {
    return Refusal{right, "its right operand must be amp_right, and of rank 2"};
  }
  if (w.physical[0] != a.physical.back()) return Refusal{right, "its operands must have the same physical K"};
  if (y.physical.back() != w.physical[1]) {
    return Refusal{call.result, "its output must have the physical columns of its right operand"};
  }
  if (folded_rows(y) != folded_rows(a)) {
    return Refusal{call.result, "its output must have the physical rows of its left operand"};
  }
  return std::nullopt;
}

OffsetTable physical_offsets(const Operand& operand) {
  return storage_offsets(*operand.storage, operand.storage->physical);
}

std::vector<float> gather(const Operand& operand, const OffsetTable& offsets) {
  std::vector<float> values(offsets.rows.size() * offsets.columns.size());
  const ElementType type = operand.storage->element;
  float* next = values.data();
  if (type != kF16) {
    for_each_offset(offsets, [&](Bytes offset) { *next++ = decode_float(type, operand.bytes + offset); });
    return values;
  }
  // Widening vectorises once it is apart from gathering.
  std::vector<std::uint16_t> codes(values.size());
  for_each_offset(offsets, [bytes = operand.bytes, code = codes.data()](Bytes offset) mutable {
    *code++ = load16(bytes + offset);
  });
  std::ranges::transform(codes, next, [](std::uint16_t code) { return f16_to_float(code); });
  return values;
}

/// Whether a product with this element is free of junk whatever the other factor is.
bool cancels_junk(const Frame& frame, const Operand& operand, Bytes offset) {
  return frame.finite_scratch && operand.storage->element == kF16 && !is_junk(operand, offset) &&
         is_zero_f16(load16(operand.bytes + offset));
}

/// The rows of the left operand, or the columns of the right, as one bit for each K.
class Lines {
 public:
  Lines(const Frame& frame, const Operand& operand, const std::vector<Bytes>& lines, const std::vector<Bytes>& ks)
      : words_((ks.size() + 63) / 64), bits_(lines.size() * words_) {
    for (std::size_t line = 0; line < lines.size(); ++line) {
      for (std::size_t k = 0; k < ks.size(); ++k) {
        Word& word = bits_[line * words_ + k / 64];
        word.junk |= std::uint64_t{is_junk(operand, lines[line] + ks[k])} << (k % 64);
        word.cancels |= std::uint64_t{cancels_junk(frame, operand, lines[line] + ks[k])} << (k % 64);
      }
    }
  }

  /// Whether any product of a line of this operand and a line of the other is junk.
  bool makes_junk(std::size_t line, const Lines& other, std::size_t other_line) const {
    for (std::size_t i = 0; i < words_; ++i) {
      const Word& a = bits_[line * words_ + i];
      const Word& b = other.bits_[other_line * words_ + i];
      if (((a.junk & ~b.cancels) | (b.junk & ~a.cancels)) != 0) return true;
    }
    return false;
  }

 private:
  struct Word {
    std::uint64_t junk = 0;
    std::uint64_t cancels = 0;
  };

  std::size_t words_;
  std::vector<Word> bits_;
};

std::int64_t run(const Frame& frame) {
  const Operand& y = frame.result;
  const Operand& a = frame.operands[0];
  const Operand& w = frame.operands[1];
  const OffsetTable y_offsets = physical_offsets(y);
  const OffsetTable a_offsets = physical_offsets(a);
  const OffsetTable w_offsets = physical_offsets(w);
  const std::int64_t rows = std::ssize(a_offsets.rows);
  const std::int64_t depth = std::ssize(a_offsets.columns);
  const std::int64_t columns = std::ssize(w_offsets.columns);

  const std::vector<float> left = gather(a, a_offsets);
  const std::vector<float> right = gather(w, w_offsets);
  std::vector<float> sums = frame.accumulate ? gather(y, y_offsets) : std::vector<float>(rows * columns);
  accumulate_gemm({left.data(), right.data(), sums.data(), rows, depth, columns, depth}, a.storage->element);
  const float* sum = sums.data();
  for_each_offset(y_offsets, [&](Bytes offset) {
    store16(y.bytes + offset, gemm_result(*sum++));
    store16(y.junk + offset, f16_shadow(frame.accumulate && is_junk(y, offset)));
  });

  if (!holds_junk(a) && !holds_junk(w)) return 0;
  const Lines a_rows(frame, a, a_offsets.rows, a_offsets.columns);
  const Lines w_columns(frame, w, w_offsets.columns, w_offsets.rows);
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t column = 0; column < columns; ++column) {
      if (!a_rows.makes_junk(row, w_columns, column)) continue;
      store16(y.junk + y_offsets.rows[row] + y_offsets.columns[column], f16_shadow(true));
    }
  }
  return 0;
}

std::optional<OperandByte> blame(const Frame& frame, Bytes byte) {
  const Operand& a = frame.operands[0];
  const Operand& w = frame.operands[1];
  const Storage& y = *frame.result.storage;
  const Shape matrix{folded_rows(y), y.physical.back()};
  const Shape at = *coordinates_at({y.element, matrix, matrix, y.order}, byte);
  const OffsetTable a_offsets = physical_offsets(a);
  const OffsetTable w_offsets = physical_offsets(w);
  for (std::size_t k = 0; k < w_offsets.rows.size(); ++k) {
    const Bytes left = a_offsets.rows[at[0]] + a_offsets.columns[k];
    const Bytes right = w_offsets.rows[k] + w_offsets.columns[at[1]];
    if (is_junk(a, left) && !cancels_junk(frame, w, right)) return junk_in_element(frame, 0, left);
    if (is_junk(w, right) && !cancels_junk(frame, a, left)) return junk_in_element(frame, 1, right);
  }
  return frame.accumulate ? junk_in_element(frame, std::nullopt, round_down(byte, 2)) : std::nullopt;
}

RealRow over_reals(RealFrame& frame) {
  const std::span<const Real> left = frame.operands[0];
  const RealRow& right = frame.operands[1];
  const std::size_t columns = frame.result().physical.back();
  RealRow sums = frame.call.accumulate ? frame.operands[2] : RealRow(element_count(frame.result().physical));
  RealRow column(right.size() / columns);
  for (std::size_t n = 0; n < columns; ++n) {
    for (std::size_t k = 0; k < column.size(); ++k) column[k] = right[k * columns + n];
    for (std::size_t row = 0; row < sums.size() / columns; ++row) {
      Real& sum = sums[row * columns + n];
      sum = frame.reals.add(sum, frame.reals.dot(left.subspan(row * column.size(), column.size()), column));
    }
  }
  return sums;
}

}  // namespace

const KernelModel kGemmModel{refuse, 0, run, blame, {over_reals, Elements::Physical}};

}  // namespace tileproof::interp
