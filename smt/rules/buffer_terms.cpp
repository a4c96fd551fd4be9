#include "smt/rules/buffer_terms.h"

#include "smt/rules/order_digits.h"

namespace tileproof::smt::rules {
namespace {

/// The extents of a buffer as an order sees them.
struct Matrices {
  Matrices(const Encoding& encoding, const BufferTerms& buffer)
      : leading(buffer.physical.begin(), buffer.physical.end() - 2),
        shape{buffer.order.kind,
              panel_lanes(buffer.element),
              product_of(leading),
              1,
              1,
              buffer.order.block_rows / panel_lanes(buffer.element),
              buffer.order.block_columns} {
    shape.row_groups = encoding.paths.divide(buffer.physical.end()[-2], shape.group_rows()).quotient;
    shape.column_groups = encoding.paths.divide(buffer.physical.back(), shape.group_columns()).quotient;
  }

  Polynomials radices() const {
    Polynomials all;
    const auto no_division = [](const Polynomial&, const Polynomial&) { return Polynomial(0); };
    for (const auto& digit : order_digits<Polynomial>(shape, {}, no_division)) all.push_back(digit.radix);
    return all;
  }

  Polynomials leading;
  OrderShape<Polynomial> shape;
};

}  // namespace

BufferTerms BufferTerms::as_matrix() const {
  BufferTerms matrix = *this;
  matrix.logical = matrix.physical = {product_of({physical.begin(), physical.end() - 1}), physical.back()};
  return matrix;
}

BufferTerms read_buffer(Encoding& encoding, const Buffers& buffers, std::size_t index) {
  constexpr Bytes kWord = 8;
  Arithmetic& math = encoding.math();
  const RuleBuffer& written = encoding.rule.buffers[index];
  BufferTerms buffer{.root = index, .tile = written.tile ? encoding.variables[*written.tile] : 0};
  if (!written.storage) {
    buffer.size = math.unknown(written.name + ".words") * kWord;
    encoding.paths.assume(math.less(0, buffer.size));
    encoding.weight = encoding.weight + buffer.size;
    return buffer;
  }
  z3::expr shaped = math.truth(true);
  buffer.element = written.storage->element;
  buffer.order = written.storage->order;
  buffer.logical = encoding.integers(written.storage->logical, shaped);
  buffer.physical = encoding.integers(written.storage->physical(), shaped);
  const Polynomial offset = encoding.integer(written.offset, shaped);
  const Shape granules = order_granules(buffer.order, buffer.element, buffer.logical.size());
  for (std::size_t axis = 0; axis < granules.size(); ++axis) {
    shaped = shaped && math.at_most(buffer.logical[axis], buffer.physical[axis]);
    if (granules[axis] > 1) shaped = shaped && math.divisible(buffer.physical[axis], granules[axis]);
  }
  encoding.need({"shape", written.name}, shaped && encoding.positive(buffer.logical));
  encoding.from_digits(Polynomials(granules.size()), buffer.physical);  // It has an element, so its size is positive.
  buffer.size = encoding.paths.divide(buffer.bytes() + (kWord - 1), kWord).quotient * kWord;
  if (!written.parent) return buffer;

  const BufferTerms& parent = buffers[*written.parent];
  encoding.need({"alignment", written.name}, math.divisible(offset, kWord));
  encoding.need({"bounds", written.name}, math.at_most(0, offset) && math.at_most(offset + buffer.size, parent.size));
  buffer.root = parent.root;
  buffer.offset = parent.offset + offset;
  buffer.tile = parent.tile;
  return buffer;
}

// If the span has a row and a width, its pitch is positive and the division means what it says. If not, no row or no
// column is in range, whatever the quotient is.
Location locate(const Encoding& encoding, const SpanTerms& span, const Polynomial& byte) {
  const Polynomial distance = byte - span.offset;
  const auto [row, column] = span.rows == 1 ? Division{0, distance} : encoding.paths.divide(distance, span.pitch);
  const z3::expr in_a_row = encoding.paths.within(row, span.rows);
  return {in_a_row && encoding.paths.within(column, span.width), row, column};
}

z3::expr clash_at(const Encoding& encoding, const Apart& spans, const Polynomial& byte) {
  const z3::expr in_first = locate(encoding, spans.a, byte).inside;
  return !spans.exempt && in_first && locate(encoding, spans.b, byte).inside;
}

Polynomial place_of(const Encoding& encoding, const BufferTerms& buffer, const Polynomials& at) {
  if (buffer.order.kind == OrderKind::Linear) return encoding.from_digits(at, buffer.physical);
  const Matrices matrices(encoding, buffer);
  const Polynomial matrix = encoding.from_digits({at.begin(), at.end() - 2}, matrices.leading);
  const auto divide = [&](const Polynomial& a, const Polynomial& b) { return encoding.paths.divide(a, b).quotient; };
  Polynomials digits;
  for (const auto& digit : order_digits<Polynomial>(matrices.shape, {matrix, at.end()[-2], at.back()}, divide))
    digits.push_back(digit.value);
  return encoding.from_digits(digits, matrices.radices());
}

Polynomials coordinates_of(const Encoding& encoding, const BufferTerms& buffer, const Polynomial& place) {
  if (buffer.order.kind == OrderKind::Linear) return encoding.to_digits(place, buffer.physical);
  const Matrices matrices(encoding, buffer);
  const auto [matrix, row, column] = coordinates_from(matrices.shape, encoding.to_digits(place, matrices.radices()));
  Polynomials at = matrices.leading.empty() ? Polynomials{} : encoding.to_digits(matrix, matrices.leading);
  at.insert(at.end(), {row, column});
  return at;
}

Polynomial any_place(const Encoding& encoding, const BufferTerms& buffer) {
  const Polynomials radices =
      buffer.order.kind == OrderKind::Linear ? buffer.physical : Matrices(encoding, buffer).radices();
  const auto digits = map_each(radices, [&](const Polynomial& radix) { return encoding.paths.any_below(radix); });
  return encoding.from_digits(digits, radices);
}

z3::expr is_logical(const Encoding& encoding, const BufferTerms& buffer, const Polynomials& at) {
  z3::expr all = encoding.truth(true);
  for (std::size_t axis = 0; axis < at.size(); ++axis) {
    if (buffer.logical[axis] != buffer.physical[axis])
      all = all && encoding.math().less(at[axis], buffer.logical[axis]);
  }
  return all;
}

}  // namespace tileproof::smt::rules
