// GeLU is recognised by algebra, so the order and grouping of its factors do not matter:
//
//   x/2 + x/2 * T,   where T is erf(x / sqrt(2)) or tanh(sqrt(2/pi) * (x + 0.044715 x^3))
#include <algorithm>
#include <cmath>
#include <numbers>

#include "compiler/io/onnx/idioms.h"

namespace tileproof::onnx {
namespace {

constexpr int kDeepest = 8;

/// Wide enough for constants that were rounded to F16.
constexpr double kTolerance = 1e-3;

/// The coefficient of each power of x and of T.
using Polynomial = std::map<std::pair<int, int>, double>;

Polynomial product(const Polynomial& a, const Polynomial& b) {
  Polynomial result;
  for (const auto& [p, c] : a) {
    for (const auto& [q, d] : b) result[{p.first + q.first, p.second + q.second}] += c * d;
  }
  return result;
}

/// Writes values as polynomials. Each must have as many elements as x, for then no broadcast has mixed them.
struct Expansion {
  const Origins& origins;
  const Value& x;
  std::optional<ValueId> curve{};

  std::optional<Polynomial> of(const Value& value, int depth) const {
    if (const auto number = value.scalar()) return Polynomial{{{0, 0}, *number}};
    if (value.is_constant() || value.count() != x.count()) return std::nullopt;
    if (value.id == x.id) return Polynomial{{{1, 0}, 1}};
    if (value.id == curve) return Polynomial{{{0, 1}, 1}};
    const Origin* origin = origins.of(value);
    return origin != nullptr && depth < kDeepest ? of(*origin, depth + 1) : std::nullopt;
  }

  std::optional<Polynomial> of(const Origin& origin, int depth) const {
    const bool is_power = origin.kind == Origin::Kind::Power && (origin.number == 2 || origin.number == 3);
    if (!is_power && origin.kind != Origin::Kind::Arithmetic) return std::nullopt;
    auto a = of(origin.operands[0], depth);
    const auto b = is_power || !a ? a : of(origin.operands[1], depth);
    if (!b) return std::nullopt;
    if (is_power) {
      a = origin.number == 2 ? product(*b, *b) : product(*b, product(*b, *b));
    } else if (origin.arithmetic == OpKind::Mul) {
      a = product(*a, *b);
    } else if (origin.arithmetic == OpKind::Div) {
      if (!origin.operands[1].is_constant()) return std::nullopt;
      a = product(*a, {{{0, 0}, 1 / b->begin()->second}});
    } else {
      for (const auto& [powers, c] : *b) (*a)[powers] += origin.arithmetic == OpKind::Add ? c : -c;
    }
    const auto is_too_high = [](const auto& term) { return term.first.first > 3 || term.first.second > 1; };
    return std::ranges::any_of(*a, is_too_high) ? std::nullopt : a;
  }
};

bool is_near(const Polynomial& found, const Polynomial& wanted, double tolerance) {
  return std::ranges::equal(found, wanted, [&](const auto& a, const auto& b) {
    return a.first == b.first && std::abs(a.second / b.second - 1) <= tolerance;
  });
}

}  // namespace

std::optional<Value> find_gelu_operand(const Origins& origins, const Value& argument, bool is_erf) {
  constexpr std::size_t kMostCandidates = 24;
  const double slope = std::sqrt(2 / std::numbers::pi);
  const Polynomial wanted =
      is_erf ? Polynomial{{{1, 0}, 1 / std::numbers::sqrt2}} : Polynomial{{{1, 0}, slope}, {{3, 0}, slope * 0.044715}};
  std::vector<Value> candidates{argument};
  for (std::size_t next = 0; next < std::min(candidates.size(), kMostCandidates); ++next) {
    Value x = candidates[next];
    const auto found = Expansion{origins, x}.of(argument, 0);
    if (found && is_near(*found, wanted, kTolerance)) return x;
    const Origin* origin = origins.of(x);
    if (origin == nullptr) continue;
    for (const Value& operand : origin->operands) {
      if (!operand.is_constant()) candidates.push_back(operand);
    }
  }
  return std::nullopt;
}

std::optional<double> gelu_multiple(const Origins& origins, const Origin& arithmetic, const Origin::Curve& curve) {
  const auto found = Expansion{origins, curve.x, curve.id}.of(arithmetic, 0);
  if (!found) return std::nullopt;
  const double half = found->begin()->second;
  return is_near(*found, {{{1, 0}, half}, {{1, 1}, half}}, 1e-6) ? 2 * half : 0;
}

}  // namespace tileproof::onnx
