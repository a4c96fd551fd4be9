// Each element order is a bijection, and its K tail misses every logical element.
#include <fmt/format.h>

#include "smt/rules/arithmetic.h"
#include "smt/rules/lemma_table.h"
#include "smt/rules/order_digits.h"

namespace tileproof::smt {
namespace {

/// A model counts only if it multiplies rightly. One with all extents at 2 is tried, which is what premises need.
Ask by_axioms(Arithmetic& math) {
  return [&math](const std::string& name, const z3::expr& formula) {
    constexpr std::chrono::hours kUntilTheDeadline{24};
    for (bool first = true;; first = false) {
      const Answer answer = math.ask(name, formula, kUntilTheDeadline);
      if (!answer.sat()) return answer.satisfiable;
      const auto model = math.values_in(answer);
      if (!model) return Satisfiable::Unknown;
      if (first) {
        MonomialValues twos = *model;
        for (auto& [monomial, value] : twos) value = 2;
        if (math.ask(name, formula && math.pinned(twos), kUntilTheDeadline).sat()) return Satisfiable::Yes;
      }
      if (!math.refine(*model)) return Satisfiable::Unknown;
    }
  };
}

/// Two elements of a buffer of any extents. Each partial sum of a place has a name, which keeps products quadratic.
class TwoElements {
 public:
  TwoElements(Proof& proof, OrderKind kind, std::int64_t lanes)
      : math_(proof),
        shape_{kind,
               lanes,
               positive("matrices"),
               positive("row_groups"),
               positive("column_groups"),
               positive("block_panels"),
               positive("block_columns")},
        a_(element()),
        b_(element()) {}

  /// As there are as many places as elements, a map into them that is one to one is also onto.
  Verdict is_bijection(const std::string& name) {
    Polynomial places = 1;
    Polynomial places_so_far = 1;
    std::vector<z3::expr> conclusions;
    for (std::size_t index = 0; index < a_.digits.size(); ++index) {
      const auto& [value, radix] = a_.digits[index];
      const Polynomial& partial = a_.partials[index + 1];
      places = places * radix;
      places_so_far = named(places_so_far * radix);
      conclusions.push_back(math_.at_most(0, value) && math_.less(value, radix));
      conclusions.push_back(math_.at_most(0, partial) && math_.less(partial, places_so_far));
    }
    if (places != shape_.matrices * shape_.rows() * shape_.columns()) return Verdict::Refuted;
    const z3::expr same = math_.equal(a_.at.matrix, b_.at.matrix) && math_.equal(a_.at.row, b_.at.row) &&
                          math_.equal(a_.at.column, b_.at.column);
    return lie_apart(name, !same, conclusions);
  }

  Verdict tail_misses_logical(const std::string& name) {
    const bool k_is_rows = shape_.kind == OrderKind::AmpRight || shape_.kind == OrderKind::BlockMajor;
    const auto k_of = [&](const Element& element) { return k_is_rows ? element.at.row : element.at.column; };
    const Polynomial logical_k = positive("logical_k");
    return lie_apart(name, math_.less(k_of(a_), logical_k) && math_.at_most(logical_k, k_of(b_)), {});
  }

 private:
  struct Element {
    Coordinates<Polynomial> at;
    std::vector<Digit<Polynomial>> digits{};
    std::vector<Polynomial> partials{0};  ///< What the first 0, 1, 2, ... digits come to. The last is its place.
  };

  Polynomial positive(std::string_view name) {
    Polynomial value = math_.unknown(name);
    math_.proof().assume(math_.less(0, value));
    return value;
  }

  Polynomial below(std::string_view name, const Polynomial& extent) {
    Polynomial value = math_.unknown(name);
    math_.proof().assume(math_.at_most(0, value) && math_.less(value, extent));
    return value;
  }

  Polynomial named(const Polynomial& value) {
    Polynomial name = math_.unknown("partial");
    math_.proof().assume(math_.equal(name, value));
    return name;
  }

  Element element() {
    Element made{{below("matrix", shape_.matrices), below("row", shape_.rows()), below("column", shape_.columns())}};
    made.digits =
        order_digits(shape_, made.at, [&](const Polynomial& a, const Polynomial& b) { return math_.quotient(a, b); });
    for (const auto& [value, radix] : made.digits) made.partials.push_back(named(made.partials.back() * radix + value));
    return made;
  }

  /// Whether the two share no byte, and `conclusions` hold too. It goes by way of: equal places have equal digits.
  Verdict lie_apart(const std::string& name, const z3::expr& premises, std::vector<z3::expr> conclusions) {
    for (std::size_t index = 0; index < a_.digits.size(); ++index) {
      conclusions.push_back(z3::implies(math_.equal(a_.partials[index + 1], b_.partials[index + 1]),
                                        math_.equal(a_.partials[index], b_.partials[index]) &&
                                            math_.equal(a_.digits[index].value, b_.digits[index].value)));
    }
    const Bytes size = kPanelRowBytes / shape_.lanes;
    const Polynomial a = a_.partials.back() * size;
    const Polynomial b = b_.partials.back() * size;
    conclusions.push_back(math_.at_most(a + size, b) || math_.at_most(b + size, a));
    return follows(by_axioms(math_), name, premises, conclusions);
  }

  Arithmetic math_;
  OrderShape<Polynomial> shape_;
  Element a_, b_;
};

}  // namespace

void add_order_lemmas(std::vector<Lemma>& lemmas) {
  using enum OrderKind;
  for (const auto& order : {std::pair{Linear, "linear"}, std::pair{AmpLeft, "amp_left"},
                            std::pair{AmpRight, "amp_right"}, std::pair{BlockMajor, "block_major"}}) {
    for (const std::int64_t lanes : {8, 16, 32}) {
      const auto add = [&](std::string_view suffix, std::string_view claim, auto method) {
        lemmas.push_back({fmt::format("{}_{}_{}", order.second, lanes, suffix),
                          fmt::format("for all extents, {} with {} lanes {}", order.second, lanes, claim),
                          [=](Proof& proof, const std::string& name) {
                            return std::invoke(method, TwoElements(proof, order.first, lanes), name);
                          }});
      };
      add("bijection", "is a bijection from elements onto the buffer's bytes", &TwoElements::is_bijection);
      add("k_tail", "has a K tail that shares no byte with a logical element", &TwoElements::tail_misses_logical);
    }
  }
}

}  // namespace tileproof::smt
