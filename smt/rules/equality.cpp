#include "smt/rules/equality.h"

#include <algorithm>
#include <bit>
#include <set>

#include "compiler/ir/lists.h"

namespace tileproof::smt::rules {
namespace {

using enum Term::Kind;

bool same_head(const Term& a, const Term& b) {
  return a.kind == b.kind && a.name == b.name && a.size == b.size && a.scalar == b.scalar && a.from == b.from &&
         a.to == b.to && std::bit_cast<std::uint32_t>(a.number) == std::bit_cast<std::uint32_t>(b.number) &&
         a.operands.size() == b.operands.size();
}

Polynomial length_of(const Runs& runs) {
  Polynomial length = 0;
  for (const Run& run : runs) length = length + run.count;
  return length;
}

/// Removes the pairs, one from each list, that `match`.
template <typename T>
void cancel(std::vector<T>& a, std::vector<T>& b, const auto& match) {
  for (auto one = a.begin(); one != a.end();) {
    const auto other = std::ranges::find_if(b, [&](const T& each) { return match(*one, each); });
    if (other == b.end()) {
      ++one;
    } else {
      b.erase(other);
      one = a.erase(one);
    }
  }
}

}  // namespace

bool Equality::same(const Value& a, const Value& b) {
  paths_.check_time();
  if (a->kind == Join || b->kind == Join) {
    const Bytes size = (a->kind == Join ? a : b)->size;
    return same_bits(half(a, size, false), half(b, size, false)) && same_bits(half(a, size, true), half(b, size, true));
  }
  const auto is_moved = [](const Value& value) {
    return value->kind == Zero || value->kind == Initial || value->kind == Sequence;
  };
  if (algebra_.reals && needs_bits_ && !(is_moved(a) && is_moved(b))) return false;
  if (a->kind == Sum || b->kind == Sum) return same_sum(summands_of(a), summands_of(b));
  if (a->kind == Chain || b->kind == Chain) return same_chain(a, b);
  if (!algebra_.reals && is_float_operation(*a) && is_float_operation(*b)) return same_floats(a, b);
  return same_head(*a, *b) && same_parts(*a, *b);
}

bool Equality::surely_same(const Value& a, const Value& b) {
  if (a->kind == Initial && b->kind == Initial && (a->name != b->name || a->indices == b->indices))
    return same_head(*a, *b);
  return paths_.always([&] { return same(a, b); });
}

bool Equality::same_bits(const Value& a, const Value& b) {
  Equality of_bits = *this;
  of_bits.needs_bits_ = true;
  return of_bits.same(a, b);
}

bool Equality::same_parts(const Term& a, const Term& b) {
  const bool commutes = a.kind == Operation && (a.scalar == Scalar::Max || a.scalar == Scalar::Min);
  if (a.kind == Product || commutes) return same_in_any_order(a.operands, b.operands);
  if (!paths_.same(a.indices, b.indices)) return false;
  for (std::size_t index = 0; index < a.operands.size(); ++index) {
    const bool of_bits = a.kind == Half || a.kind == Opaque;
    if (!(of_bits ? same_bits(a.operands[index], b.operands[index]) : same(a.operands[index], b.operands[index])))
      return false;
  }
  // By `zero_panel`, products that are zero change nothing in a GEMM.
  return a.runs.empty() || same_terms(a.runs, b.runs, a.kind == Dot);
}

bool Equality::same_floats(const Value& a, const Value& b) {
  // Bytes that were written in one type and are read in another are no piece of arithmetic.
  if (a->kind != Zero && b->kind != Zero && a->to != b->to) return false;
  // An F16 and an F32 at one address are different values.
  const auto surely = [&](const FloatLeaf& x, const FloatLeaf& y) {
    return x.format == y.format && surely_same(x.value, y.value);
  };
  const auto here = [&](const FloatLeaf& x, const FloatLeaf& y) {
    return x.format == y.format && same(x.value, y.value);
  };
  std::vector<FloatLeaf> classes;
  std::map<const Term*, std::size_t> unknowns;
  for (const FloatLeaf& leaf : float_leaves(a)) {
    const auto found = std::ranges::find_if(classes, [&](const FloatLeaf& other) { return surely(other, leaf); });
    unknowns[leaf.value.get()] = found - classes.begin();
    if (found == classes.end()) classes.push_back(leaf);
  }
  std::set<std::size_t> met;
  for (const FloatLeaf& leaf : float_leaves(b)) {
    auto found = std::ranges::find_if(classes, [&](const FloatLeaf& other) { return surely(other, leaf); });
    if (found == classes.end())
      found = std::ranges::find_if(classes, [&](const FloatLeaf& other) { return here(other, leaf); });
    // It might be junk, even if the arithmetic ignores it.
    if (found == classes.end()) return false;
    met.insert(unknowns[leaf.value.get()] = found - classes.begin());
  }
  if (met.size() == classes.size() && identities_.holds(a, b, unknowns, false)) return true;
  // Leaves of `a` may be equal on this path alone.
  for (std::size_t index = 0; index < classes.size(); ++index) {
    if (met.contains(index)) continue;
    const auto twin =
        std::ranges::find_if(met, [&](std::size_t other) { return here(classes[index], classes[other]); });
    if (twin == met.end()) return false;
    for (auto& [leaf, unknown] : unknowns) unknown = unknown == index ? *twin : unknown;
  }
  return identities_.holds(a, b, unknowns, true);
}

bool Equality::same_chain(const Value& a, const Value& b) {
  const auto& [chain, other] = a->kind == Chain ? std::tie(a, b) : std::tie(b, a);
  if (other->kind == Operation && other->scalar == Scalar::Add) {
    Term swapped = *other;
    std::ranges::reverse(swapped.operands);
    const Runs mirrored = chain_of(make(std::move(swapped)));
    if (paths_.always([&, &chain = chain] { return same_terms(chain->runs, mirrored, false); })) return true;
  }
  return same_terms(chain_of(a), chain_of(b), false);
}

bool Equality::same_in_any_order(std::vector<Value> a, std::vector<Value> b) {
  cancel(a, b, [&](const Value& x, const Value& y) { return surely_same(x, y); });
  cancel(a, b, [&](const Value& x, const Value& y) { return same(x, y); });
  return a.empty() && b.empty();
}

Value Equality::term_at(const Runs& runs, Polynomial index) {
  for (const Run& run : runs) {
    if (paths_.decide(paths_.math().less(index, run.count))) return run.at(run.count == 1 ? 0 : index);
    index = index - run.count;
  }
  return zero_value();
}

bool Equality::same_terms(const Runs& a, const Runs& b, bool zeros_may_follow) {
  Polynomial length = length_of(a);
  const Polynomial other = length_of(b);
  if (!paths_.same(length, other)) {
    if (!zeros_may_follow) return false;
    if (paths_.decide(paths_.math().less(length, other))) length = other;
  }
  if (!paths_.decide(paths_.math().less(0, length))) return true;
  const Polynomial index = paths_.any_below(length);
  const Value first = term_at(a, index);
  return same(first, term_at(b, index));
}

/// Sums over one range may be added term by term.
bool Equality::same_side_by_side(const Runs& a, const Runs& b) {
  const Polynomial count = a[0].count;
  const auto fits = [&](const Run& run) { return paths_.same(run.count, count); };
  if (!std::ranges::all_of(a, fits) || !std::ranges::all_of(b, fits)) return false;
  if (!paths_.decide(paths_.math().less(0, count))) return true;
  const Polynomial index = paths_.any_below(count);
  const auto total = [&](const Runs& runs) {
    Value sum = zero_value();
    for (const Run& run : runs) sum = algebra_.binary(Scalar::Add, sum, run.at(index));
    return sum;
  };
  const Value first = total(a);
  return same(first, total(b));
}

/// The sum over i of sums over j is the sum over j of sums over i.
bool Equality::same_interchanged(const Run& a, const Run& b) {
  if (!paths_.decide(paths_.math().less(0, a.count)) || !paths_.decide(paths_.math().less(0, b.count))) return false;
  const Polynomial i = paths_.any_below(a.count);
  const Polynomial j = paths_.any_below(b.count);
  const Runs inner_a = summands_of(a.at(i));
  const Runs inner_b = summands_of(b.at(j));
  if (!paths_.same(length_of(inner_a), b.count) || !paths_.same(length_of(inner_b), a.count)) return false;
  const Value first = term_at(inner_a, j);
  return same(first, term_at(inner_b, i));
}

bool Equality::same_sum(Runs a, Runs b) {
  constexpr std::size_t kMostPermuted = 4;
  const auto is_single = [](const Run& run) { return run.count == 1; };
  const auto surely_in_order = [&](const Runs& x, const Runs& y) {
    return paths_.always([&] { return same_terms(x, y, true); });
  };
  cancel(a, b, [&](const Run& x, const Run& y) {
    if (is_single(x) || is_single(y)) return is_single(x) && is_single(y) && surely_same(x.at(0), y.at(0));
    return surely_in_order({x}, {y}) || paths_.always([&] { return same_interchanged(x, y); });
  });
  if (a.size() < b.size()) std::swap(a, b);
  if (a.empty()) return true;
  if (a.size() > 1 && std::ranges::none_of(a, is_single) && paths_.always([&] { return same_side_by_side(a, b); }))
    return true;
  if (a.size() <= kMostPermuted && !std::ranges::all_of(a, is_single)) {
    auto order = numbers_from<std::size_t>(0, std::ssize(a));
    while (std::ranges::next_permutation(order).found) {
      const Runs permuted = map_each(order, [&](std::size_t index) { return a[index]; });
      if (surely_in_order(permuted, b)) return true;
    }
  }
  return same_terms(a, b, true);
}

}  // namespace tileproof::smt::rules
