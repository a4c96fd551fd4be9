// Questions in linear integer arithmetic. Z3's integers are unbounded, so no span overflows them.
#include "smt/validate/obligations/counterexamples.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <unordered_map>
#include <utility>

namespace tileproof::smt {
namespace {

constexpr std::size_t kMostNumbers = 1 << 13;
constexpr std::size_t kFewRegions = 12;

/// SMT-LIB has no `or` of one formula.
z3::expr any_of(const z3::expr_vector& formulas) { return formulas.size() == 1 ? formulas[0] : z3::mk_or(formulas); }

/// Whether each use seems to end before the next begins. It only chooses the formula, in which Z3 checks that.
bool is_in_a_row(const Disjoint& question) {
  const auto reaches = [](const Use& use, const Use& next) { return use.region.end() > next.region.offset; };
  return question.uses.size() > 1 && std::ranges::adjacent_find(question.uses, reaches) == question.uses.end();
}

/// A few regions with one pitch between them. Two pitches could make Z3 search through their common multiples.
bool is_tiny(const Survives& question) {
  if (question.needed.size() + question.writes.size() > kFewRegions) return false;
  std::vector<Region> regions = question.needed;
  for (const Survives::Write& write : question.writes) regions.push_back(write.region);
  std::erase_if(regions, [](const Region& region) { return region.rows == 1; });
  return std::ranges::adjacent_find(regions, std::not_equal_to{}, &Region::pitch) == regions.end();
}

class Encoder {
 public:
  explicit Encoder(z3::context& context) : context_(context), integers_(context.int_sort()), zero_(number(0)) {}

  z3::expr operator()(const SpanFits& span) {
    const z3::expr offset = number(span.offset);
    const z3::expr width = number(span.width);
    const z3::expr rows = number(span.rows);
    const z3::expr pitch = number(span.pitch);
    const z3::expr word = number(span.word);
    // Rows ascend, so the first and the last bound the others.
    return !all_of(width > zero_, rows > zero_, pitch >= width, offset >= zero_,
                   offset + (rows - number(1)) * pitch + width <= number(span.size), divides(word, offset),
                   divides(word, width), divides(word, pitch));
  }

  z3::expr operator()(const ViewFits& view) {
    const z3::expr trip = context_.int_const("trip");
    const z3::expr end = number(view.offset) + trip * number(view.step) + number(view.size);
    return !divides(8, number(view.offset)) || !divides(8, number(view.step)) ||
           (within(trip, 0, view.trips) && end > number(view.parent_size));
  }

  z3::expr operator()(const BufferPlaced& buffer) {
    const z3::expr address = number(buffer.address);
    return address < number(buffer.sram_begin) || address + number(buffer.size) > number(buffer.sram_end) ||
           !divides(buffer.align, address);
  }

  z3::expr operator()(const GemmPlaced& gemm) {
    const z3::expr result = number(gemm.result);
    const z3::expr left = number(gemm.left);
    z3::expr holds =
        divides(gemm.align, result) && divides(gemm.align, left) && divides(gemm.align, number(gemm.right));
    if (!gemm.is_placed) return !holds;
    holds = holds && left + number(gemm.left_size) + number(gemm.tail) <= number(gemm.sram_end);
    if (!gemm.has_banks) return !holds;
    const z3::expr region1 = number(gemm.region1);
    const auto element = [&](const z3::expr& address) { return element_of(gemm, address); };
    holds = holds && (element(left + number(gemm.left_size) - 1) < element(result) ||
                      element(result + number(gemm.result_size) - 1) < element(left));
    return !(gemm.reads_result ? holds && result >= region1 : holds);
  }

  z3::expr operator()(const LoopbackApart& send) {
    const auto lies_below = [&](const LoopbackApart::End& low, const LoopbackApart::End& high) {
      const z3::expr last = number(low.address) + number(send.trips - 1) * number(low.step) +
                            number(send.rows - 1) * number(low.pitch) + number(send.width - 1);
      return element_of(send, last) < element_of(send, number(high.address));
    };
    const z3::expr trip = context_.int_const("trip");
    z3::expr in_range = within(trip, 0, send.trips);
    const auto any_element = [&](const LoopbackApart::End& end, const char* row_name, const char* column_name) {
      const z3::expr row = context_.int_const(row_name);
      const z3::expr column = context_.int_const(column_name);
      in_range = in_range && within(row, 0, send.rows) && within(column, 0, send.width);
      return element_of(send, number(end.address) + trip * number(end.step) + row * number(end.pitch) + column);
    };
    const z3::expr written = any_element(send.to, "to_row", "to_column");
    const z3::expr read = any_element(send.from, "from_row", "from_column");
    // The first two follow from the rest. They have no variable, and settle most questions without a search.
    return !lies_below(send.to, send.from) && !lies_below(send.from, send.to) && in_range && written == read;
  }

  z3::expr operator()(const Disjoint& question) {
    z3::expr_vector clashes(context_);
    if (is_in_a_row(question)) {
      // No two uses can share a byte, unless one reaches the next.
      for (std::size_t next = 1; next < question.uses.size(); ++next)
        clashes.push_back(number(question.uses[next - 1].region.end()) > number(question.uses[next].region.offset));
      return any_of(clashes);
    }
    z3::expr written = context_.bool_val(false);
    for (const bool writes : {true, false}) {
      for (const Use& use : question.uses) {
        if (use.is_write != writes) continue;
        const z3::expr touches = holds_byte(use.region);
        clashes.push_back(written && touches);
        if (writes) written = written || touches;
      }
    }
    return with_columns(any_of(clashes));
  }

  z3::expr operator()(const Survives& question) {
    z3::expr_vector needed(context_);
    for (const Region& region : question.needed) needed.push_back(holds_byte(region));
    z3::expr good = context_.bool_val(question.starts_good);
    for (const auto& [region, is_good] : question.writes) {
      good = is_good ? holds_byte(region) || good : !holds_byte(region) && good;
    }
    return with_columns(any_of(needed) && !good);
  }

 private:
  /// Z3 is slow to make a number, and programs use the same few again and again.
  z3::expr number(std::int64_t value) {
    const auto known = numbers_.find(value);
    if (known != numbers_.end()) return known->second;
    if (numbers_.size() == kMostNumbers) numbers_.clear();
    return numbers_.emplace(value, z3::expr(context_, Z3_mk_int64(context_, value, integers_))).first->second;
  }
  z3::expr divides(const z3::expr& word, const z3::expr& value) { return z3::mod(value, word) == zero_; }
  z3::expr divides(Bytes word, const z3::expr& value) { return divides(number(word), value); }
  z3::expr all_of(const std::same_as<z3::expr> auto&... claims) {
    const std::array<Z3_ast, sizeof...(claims)> terms{claims...};
    return {context_, Z3_mk_and(context_, terms.size(), terms.data())};
  }
  z3::expr byte() { return context_.int_const("byte"); }
  z3::expr within(const z3::expr& value, std::int64_t begin, std::int64_t end) {
    return value >= number(begin) && value <= number(end - 1);
  }

  /// The number of the memory element that holds an address.
  template <typename Banked>
  z3::expr element_of(const Banked& banks, const z3::expr& address) {
    const z3::expr region1 = number(banks.region1);
    const z3::expr standard = number(banks.standard_bytes);
    return z3::ite(address < region1, address / standard,
                   region1 / standard + (address - region1) / number(banks.interleaved_bytes));
  }

  /// For each pitch the byte gets a row and a column, by name: with `mod`, Z3 times out.
  z3::expr holds_byte(const Region& region) {
    z3::expr inside = within(byte(), region.offset, region.end());
    if (region.rows == 1) return inside;
    const Bytes pitch = region.pitch;
    if (!columns_.contains(pitch)) columns_.emplace(pitch, context_.int_const(fmt::format("column{}", pitch).c_str()));
    const z3::expr& column = columns_.at(pitch);
    const Bytes first = (region.offset % pitch + pitch) % pitch;
    if (first + region.width <= pitch) return inside && within(column, first, first + region.width);
    return inside && !within(column, first + region.width - pitch, first);
  }

  z3::expr with_columns(z3::expr formula) {
    for (const auto& [pitch, column] : std::exchange(columns_, {})) {
      const z3::expr row = context_.int_const(fmt::format("row{}", pitch).c_str());
      formula = formula && byte() == row * number(pitch) + column && within(column, 0, pitch);
    }
    return formula;
  }

  z3::context& context_;
  z3::sort integers_;
  std::unordered_map<std::int64_t, z3::expr> numbers_;
  z3::expr zero_;
  std::map<Bytes, z3::expr> columns_;
};

}  // namespace

bool needs_search(const Question& question) {
  const auto* disjoint = std::get_if<Disjoint>(&question);
  return disjoint != nullptr ? !is_in_a_row(*disjoint) : std::holds_alternative<Survives>(question);
}

Effort effort_for(const Question& question) {
  const auto* survives = std::get_if<Survives>(&question);
  return {.simplify_first = !needs_search(question), .is_tiny = survives != nullptr && is_tiny(*survives)};
}

Counterexamples counterexamples_in(z3::context& context) {
  return [&context, encoder = Encoder(context)](std::span<const Question* const> questions) mutable {
    z3::expr_vector formulas(context);
    for (const Question* question : questions) formulas.push_back(std::visit(encoder, *question));
    return any_of(formulas);
  };
}

}  // namespace tileproof::smt
