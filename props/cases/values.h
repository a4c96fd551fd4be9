// Values for inputs and parameters. Drawn ones depend only on the seed, and the tensor's name and type.
#pragma once

#include "compiler/ir/program.h"

namespace tileproof {

/// An input or parameter of either program form.
struct Feed {
  std::string name{};
  TensorType type{};
  bool is_parameter = false;
  ValueSource source{};
};

std::vector<Feed> feeds_of(const Program& program);

/// Where each gets its values, by its name, for editing.
std::map<std::string, ValueSource*> sources_of(Program& program);

/// Gaussian, with the feed's `sigma` or its default: what a model would really see.
HostTensor draw_gaussian(const Feed& feed, std::uint64_t seed);

/// What the interpreter is given in one trial.
struct TrialData {
  Tensors inputs{};
  std::uint64_t junk = 0;
};

/// Values that expose faults.
enum class Mix {
  /// Finite, and dealt from a shuffled deck of 10,240 (for FP8, 80) that is shuffled afresh when it runs out. So
  /// neighbours differ, and no offset maps a tensor onto itself.
  Distinct,
  Negative,
  OneInfinity,
  Specials,  ///< Sprinkled with zeros, subnormals, extremes and NaNs.
  AnyBits,
  Ones,
  /// A sum is -0 only if all its terms are, and a product or difference only if its operands have different signs.
  NegativeZeros,
  NegativeZeroInputs,  ///< The parameters are positive.
  AlternateZeros,      ///< One tensor is all -0, the next all +0, and so on.
  OtherAlternateZeros,
  /// Stale data that meets a zero changes an output only if it is Inf or NaN. In a large program a single Inf misses
  /// the place, and Infs of both signs make NaNs of both sides' outputs. A *flood* has many Infs and nothing negative,
  /// so a right output is a number or +Inf, and a NaN stands out. This one floods half of the rows of each input,
  /// since a normalisation spares only the finite rows.
  FloodedRows,
  Flood,  ///< Of everything, since the stale data may be a parameter's.
};

constexpr bool is_flood(Mix mix) { return mix == Mix::FloodedRows || mix == Mix::Flood; }

/// The seeds below this choose every mix that a seed can, the plainest first.
constexpr std::uint64_t kDataKinds = 64;

/// Seven seeds in sixteen choose distinct values, among them every multiple of 8, and one a mix of signed zeros.
Mix mix_of(std::uint64_t seed);

struct ValueDraw {
  Mix mix{};
  std::uint64_t seed = 0;
  bool finite = false;    ///< With no Inf or NaN, and nothing near overflow.
  bool periodic = false;  ///< In place of a shuffled deck, the walk of case format 1, which repeats.
};

TrialData draw_values(const Program& program, const ValueDraw& draw);

inline TrialData with_weights(TrialData data, const Tensors& weights) {
  for (const auto& [name, values] : weights) data.inputs[name] = values;
  return data;
}

}  // namespace tileproof
