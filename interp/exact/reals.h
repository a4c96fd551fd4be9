// What each operation means over the real numbers, in any system of numbers. A cast changes no value, and is noted.
#pragma once

#include "compiler/ir/formula.h"
#include "compiler/ir/graph.h"
#include "interp/exact/number_systems.h"

namespace tileproof::interp {

struct Real {
  enum class Kind : std::uint8_t {
    Zero,
    Finite,
    PlusInfinity,
    MinusInfinity,
    Undefined,  ///< As a NaN is, or a quotient by zero.
    Unknown,    ///< The system cannot tell which of these it is.
  };
  static constexpr std::int8_t kNoScale = 127;

  Number number{};
  Kind kind = Kind::Zero;
  std::int8_t f8_scale = kNoScale;  ///< If it is a value of FP8 already.
  std::uint8_t through_f16 = 0;     ///< The F32 inputs that reach it through F16.
  std::uint32_t through_f8 = 0;     ///< Likewise for all inputs, with the bits turned by the scale.
  std::uint32_t inputs = 0;         ///< A bit for each that it depends on. Those of F32 inputs are the low eight.

  bool is_finite() const { return kind <= Kind::Finite; }
};

using RealRow = std::vector<Real>;
using RealOutputs = std::map<std::string, RealRow>;

/// The elements `first`, `first + stride` and so on.
inline RealRow strided(const RealRow& from, std::int64_t first, std::int64_t stride, std::int64_t count) {
  RealRow row(count);
  for (std::int64_t at = 0; at < count; ++at) row[at] = from[first + at * stride];
  return row;
}

/// The values of some inputs and parameters. Any other is arbitrary.
struct RealInputs {
  std::map<std::string, std::vector<double>> values{};
  bool are_rounded = false;  ///< If so, each stands for every value that rounds to it in F16.
};

class Reals {
 public:
  Reals(std::unique_ptr<NumberSystem> numbers, const RealInputs& inputs);

  NumberSystem& numbers() { return *numbers_; }

  RealRow input(const std::string& name, const TensorType& type);

  /// Its bit in `Real::inputs`, or none if it was never asked for.
  std::uint32_t bit_of(const std::string& name) const { return seen_.contains(name) ? seen_.at(name).bit : 0; }

  Real constant(double value, double radius = 0);

  Real add(Real a, Real b);
  Real sub(Real a, Real b) { return add(a, negate(b)); }
  Real mul(Real a, Real b);
  Real div(Real a, Real b) { return mul(a, inverse(b)); }
  Real dot(std::span<const Real> a, std::span<const Real> b);
  Real gelu(Real x);

  /// Any operation of a formula.
  Real scalar(Scalar op, std::span<const Real> operands);

  /// The value as one of this type holds it.
  static Real stored(Real value, ElementType type);

  /// As `formula_values` does.
  RealRow formula(const Formula& formula, const std::vector<RealRow>& operands, std::size_t results);

  /// Some function of all its arguments, which `key` names: an opaque call, or bytes read as another type.
  Real unknown_function(std::uint64_t key, std::span<const Real> arguments);

  // These work on one row, in place.
  void bias_gelu(std::span<Real> row, std::span<const Real> bias);
  void layernorm(std::span<Real> row, std::span<const Real> scale, std::span<const Real> shift, float epsilon);
  void softmax(std::span<Real> row, float scale = 1);

  /// Turns scores into their exponentials relative to the largest. Gives that, and their sum.
  std::array<Real, 2> exponentials(std::span<Real> scores, float scale);

 private:
  Real made(Number number, Real a, Real b = {});
  Real negate(Real a);
  Real inverse(Real a);
  Real larger(Real a, Real b);
  Real is_below(Real a, Real b);
  Real function(Function function, Real x);
  Real exp_ratio(Real a, Real b);
  Real total(std::span<const Real> row);
  std::optional<int> sign(Real a) const;

  std::unique_ptr<NumberSystem> numbers_;
  const RealInputs& inputs_;
  struct Input {
    std::size_t position = 0;  ///< Among those that were asked for.
    std::uint32_t bit = 0;
  };
  std::map<std::string, Input> seen_;
  std::array<std::vector<Number>, 2> factors_;
  Real one_;
};

/// The program must be well formed, and a tile program safe.
RealOutputs real_outputs(const Graph& graph, Reals& reals);
RealOutputs real_outputs(const TileProgram& program, Reals& reals);

/// About what that takes.
struct RealWork {
  double products = 0;
  double numbers = 0;  ///< That are kept to the end, at some 60 bytes each.
};

RealWork real_work(const Graph& graph);
RealWork real_work(const TileProgram& program);

}  // namespace tileproof::interp
