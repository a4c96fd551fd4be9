#include "smt/validate/labels/rows.h"

#include <array>
#include <bit>

#include "compiler/ir/tile_program.h"

namespace tileproof::smt {
namespace {

constexpr std::size_t kHeaderWords = 2;

/// Whether all that the kernel takes the largest of is one value. Every distance is then 0, -Inf or NaN, at any scale.
bool has_one_largest(Operator op, const Labels& row, std::int64_t results) {
  if (op != Operator::BlockSoftmax && op != Operator::Merge) return false;
  const std::int64_t step = op == Operator::Merge ? kRowStatistics + results : 1;
  return row.slice(0, row.size() / step, step) == Labels(repeated(row.at(0), row.size() / step));
}

std::uint32_t bits_of(float factor) { return std::bit_cast<std::uint32_t>(factor); }

bool is_all(const Labels& row, Label value) {
  return std::ranges::equal(row.runs(), std::array{repeated(value, row.size())});
}

}  // namespace

Labels Rows::bias_gelu(const Labels& x, const Labels& bias) {
  return terms_.map(Operator::MixGelu, terms_.combine_repeating(Operator::Add, x, bias));
}

Labels Rows::layernorm(const Labels& x, const Labels& scale, const Labels& shift, float epsilon) {
  // The kernel rounds to F16 before each of its last two steps, so they are exactly those of mul and add.
  const Labels scaled = terms_.combine_repeating(
      Operator::Mul, map_rows(Operator::Normalize, x, scale.size(), scale.size(), bits_of(epsilon)), scale);
  return terms_.combine_repeating(Operator::Add, scaled, shift);
}

Labels Rows::softmax(const Labels& x, std::int64_t width) { return map_rows(Operator::Softmax, x, width, width, 0); }

Labels Rows::block_softmax(const Labels& x, std::int64_t keys, float scale) {
  const Labels unmasked = map_rows(Operator::BlockSoftmax, x, keys, keys + kRowStatistics, bits_of(scale));
  Labels result;
  for (std::int64_t first = 0; first < unmasked.size(); first += keys + kRowStatistics) {
    result.append(unmasked, first, keys);
    result.append(repeated(kZero, round_up(keys, kPanelColumns) - keys));
    result.append(unmasked, first + keys, kRowStatistics);
  }
  return result;
}

Labels Rows::merge(const Labels& partials, const Labels& statistics, std::int64_t rows, std::int64_t width,
                   float scale) {
  Labels by_query;
  for (std::int64_t row = 0; row < rows; ++row) {
    for (std::int64_t at = row; at * width < partials.size(); at += rows) {
      by_query.append(statistics, at * kRowStatistics, kRowStatistics);
      by_query.append(partials, at * width, width);
    }
  }
  return map_rows(Operator::Merge, by_query, by_query.size() / rows, width, bits_of(scale));
}

Labels Rows::row_of(Label element) const {
  return from_words(rows_.key(terms_.expression(element).detail).subspan(kHeaderWords));
}

Labels Rows::fold(std::uint32_t use, const Labels& x, std::int64_t width) {
  return map_rows(Operator::Fold, x, width, 1, use);
}

std::uint32_t Rows::setting_of(Label element) const { return rows_.key(terms_.expression(element).detail)[0]; }
std::int64_t Rows::results_of(Label element) const { return rows_.key(terms_.expression(element).detail)[1]; }

std::optional<float> Rows::scale_of(Label element) const {
  if (has_one_largest(terms_.expression(element).op, row_of(element), results_of(element))) return std::nullopt;
  return std::bit_cast<float>(setting_of(element));
}

Labels Rows::rebuilt(Label like, const Labels& row) {
  return map_rows(terms_.expression(like).op, row, row.size(), results_of(like), setting_of(like));
}

bool Rows::is_softmax_of_zeros(const Labels& row) const {
  const Label first = row.at(0);
  return is_all(row, first) && terms_.expression(first).op == Operator::Softmax && is_all(row_of(first), kZero);
}

Labels Rows::map_rows(Operator op, const Labels& x, std::int64_t width, std::int64_t results, std::uint32_t setting) {
  const ElementType type = op == Operator::Fold ? terms_.formula_use(setting).result : kF16;
  Labels result;
  Labels stored;
  Labels row;
  Key key;
  for (std::int64_t first = 0; first < x.size(); first += width) {
    stored.clear();
    stored.append(x, first, width);
    budget_.tick(stored.runs().size());
    row.clear();
    bool junk = false;
    for (Run run : stored.runs()) {
      junk = junk || terms_.has_junk(run.term);
      run.term = terms_.as_operand(run.term);
      row.append(run);
    }
    if (op == Operator::Softmax && is_softmax_of_zeros(row)) row = Labels(repeated(kZero, width));
    const bool zeros = is_all(row, kZero);
    if (junk) {
      result.append(repeated(kJunk, results));
    } else if (op == Operator::Normalize && zeros) {
      result.append(row, 0, width);
    } else {
      key = {has_one_largest(op, row, results) ? bits_of(1) : setting, word(results)};
      key = to_words(row, std::move(key));
      result.append(
          {terms_.of_row(op, rows_.intern(key), type), 0, zeros && op == Operator::Softmax ? 0 : 1, word(results)});
    }
  }
  return result;
}

}  // namespace tileproof::smt
