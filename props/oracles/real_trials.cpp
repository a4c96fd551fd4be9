#include "props/oracles/real_trials.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "interp/exact/reals.h"
#include "interp/graph/graph_evaluator.h"
#include "interp/numbers/numbers.h"
#include "interp/orders.h"
#include "props/cases/random.h"
#include "props/oracles/accuracy.h"
#include "props/oracles/structure.h"

namespace tileproof {
namespace {

using interp::Real;
using interp::RealInputs;
using interp::RealOutputs;
using interp::Reals;
using interp::RealWork;

// Each takes about a second, but the last a few minutes and some gigabytes.
constexpr RealWork kWithWideNumbers{2e6, 3e5};
constexpr RealWork kUsualWork{3e8, 1e7};
constexpr RealWork kLastResort{3e10, 1e8};

/// Inputs are whole numbers in each of these ranges in turn, and then distinct fractions.
constexpr std::array<std::pair<int, int>, 5> kRanges{{{1, 1}, {1, 3}, {-3, 3}, {-100, 100}, {-30'000, 30'000}}};
constexpr std::size_t kFractions = kRanges.size();

/// How many times the effect of rounding some weights a difference must be, to count.
constexpr double kBeyondRounding = 16;

bool is_within(const RealPair& pair, RealWork limit) {
  const auto work = [](const Program& program) {
    return std::visit([](const auto& form) { return interp::real_work(form); }, program);
  };
  const RealWork first = work(pair.before);
  const RealWork second = work(pair.after);
  return first.products + second.products <= limit.products && first.numbers + second.numbers <= limit.numbers;
}

RealOutputs outputs_of(const Program& program, Reals& reals) {
  return std::visit([&](const auto& form) { return interp::real_outputs(form, reals); }, program);
}

RealInputs as_reals(const Tensors& tensors) {
  RealInputs inputs;
  for (const auto& [name, tensor] : tensors) inputs.values[name] = interp::to_doubles(tensor);
  return inputs;
}

TrialData drawn(const RealPair& pair, std::size_t draw) {
  TrialData data = draw_values(pair.before, {Mix::Distinct, pair.seed, true});
  for (auto& [name, tensor] : data.inputs) {
    if (draw == kFractions) break;
    const auto [least, most] = kRanges.at(draw);
    std::vector<double> values(element_count(tensor.type.shape));
    for (std::size_t at = 0; at < values.size(); ++at) {
      const auto whole = static_cast<int>(random_at(hash_text(name, pair.seed + draw), at) % (most - least + 1));
      values[at] = std::ldexp(least + whole, tensor.type.element.scale);
    }
    tensor = interp::from_doubles(tensor.type, values);
  }
  return with_weights(std::move(data), pair.weights);
}

Tensors machine_outputs(const Program& program, const TrialData& data) {
  const auto* graph = std::get_if<Graph>(&program);
  return graph != nullptr ? interp::evaluate(*graph, data.inputs)
                          : interp::interpret(std::get<TileProgram>(program), data.inputs, data.junk).outputs;
}

/// Both programs, in one system of numbers.
struct Run {
  Run(const RealPair& pair, std::unique_ptr<interp::NumberSystem> numbers, RealInputs given)
      : inputs(std::move(given)),
        reals(std::move(numbers), inputs),
        expected(outputs_of(pair.before, reals)),
        found(outputs_of(pair.after, reals)) {}

  /// The first element of which `is_it(output, expected, found)` holds. The source owes nothing where it has no value.
  std::optional<Difference> first(const auto& is_it) {
    for (const auto& [name, values] : expected) {
      for (std::int64_t at = 0; at < std::ssize(values); ++at) {
        if (values[at].kind != Real::Kind::Undefined && is_it(name, values[at], found.at(name)[at]))
          return Difference{name, at};
      }
    }
    return std::nullopt;
  }

  interp::Enclosure enclosure(Real value) { return reals.numbers().enclosure(value.number); }

  /// Whether they are surely the same, or differ by less than the last bits of the widest numbers.
  bool agree(Real a, Real b) {
    if (!a.is_finite() || !b.is_finite()) return a.kind == b.kind && a.kind != Real::Kind::Unknown;
    const Real gap = reals.sub(a, b);
    return gap.kind == Real::Kind::Zero || enclosure(gap).radius < 0x1p-160 * (1 + std::abs(enclosure(a).value));
  }

  bool are_apart(Real a, Real b, double margin) {
    if (a.kind == Real::Kind::Unknown || b.kind == Real::Kind::Unknown) return false;
    // A value that cannot be enclosed may be none.
    if (!a.is_finite() || !b.is_finite())
      return a.kind != b.kind && std::isfinite(enclosure(a).radius + enclosure(b).radius);
    const interp::Enclosure gap = enclosure(reals.sub(a, b));
    return std::abs(gap.value) > 2 * gap.radius + margin;
  }

  bool agree() {
    return !first([&](const std::string&, Real a, Real b) { return !agree(a, b); });
  }

  RealInputs inputs;
  Reals reals;
  RealOutputs expected;
  RealOutputs found;
};

/// The values that the weights of one side hold more often than those of the other: an optimiser may have rounded them.
std::set<double> computed_values(const RealPair& pair) {
  std::map<double, std::int64_t> excess;
  for (const Program* side : {&pair.before, &pair.after}) {
    for (const Feed& feed : feeds_of(*side)) {
      if (!pair.weights.contains(feed.name)) continue;
      for (const double value : interp::to_doubles(pair.weights.at(feed.name))) {
        if (std::isfinite(value)) excess[value] += side == &pair.before ? 1 : -1;
      }
    }
  }
  std::set<double> values;
  for (const auto& [value, count] : excess) {
    if (count != 0) values.insert(value);
  }
  return values;
}

/// For each output, the most that it moves if each of those values is off by its last bit.
std::map<std::string, double> effect_of_rounding(const RealPair& pair, Run& exact) {
  constexpr int kShakes = 2;
  std::map<std::string, double> effect;
  const std::set<double> computed = computed_values(pair);
  for (int shake = 0; shake < kShakes && !computed.empty(); ++shake) {
    RealInputs inputs = exact.inputs;
    for (const auto& [name, tensor] : pair.weights) {
      std::uint64_t index = 0;
      const double unit = tensor.type.element.format == Format::F8 ? 0x1p-3 : 0x1p-10;
      for (double& value : inputs.values.at(name)) {
        const double step = random_at(hash_text(name, shake), index++) % 2 == 0 ? unit : -unit;
        if (std::isfinite(value) && computed.contains(value)) value += step * std::max(std::abs(value), 0x1p-14);
      }
    }
    Run shaken(pair, interp::enclosures_of_53_bits(), std::move(inputs));
    for (const auto side : {&Run::expected, &Run::found}) {
      for (const auto& [name, values] : exact.*side) {
        for (std::size_t at = 0; at < values.size(); ++at) {
          const double moved = shaken.enclosure((shaken.*side).at(name)[at]).value - exact.enclosure(values[at]).value;
          effect[name] = std::max(effect[name], std::abs(moved));
        }
      }
    }
  }
  return effect;
}

std::string element_text(const Program& program, const Difference& at) {
  const auto* graph = std::get_if<Graph>(&program);
  const Shape& shape =
      graph != nullptr ? std::ranges::find(graph->ops, at.output, &Op::name)->type.shape
                       : std::ranges::find(std::get<TileProgram>(program).outputs, at.output, &Port::name)->type.shape;
  return fmt::format("{}[{}]", at.output, fmt::join(interp::coordinates_of(at.element, shape), ","));
}

/// A finding about an element, which names the operation of a graph that makes it.
Finding about(const RealPair& pair, const Difference& at, FindingKind kind, std::string headline, std::string story) {
  Finding finding{.kind = kind, .headline = std::move(headline), .story = std::move(story)};
  if (const auto* graph = std::get_if<Graph>(&pair.after))
    finding.writer = op_word(std::ranges::find(graph->ops, at.output, &Op::name)->kind);
  return finding;
}

std::string value_text(Run& run, Real value) {
  if (value.kind == Real::Kind::Undefined) return "undefined";
  if (!value.is_finite()) return value.kind == Real::Kind::PlusInfinity ? "Inf" : "-Inf";
  return fmt::format("{:.14g}", run.enclosure(value).value);
}

std::string inputs_text(const RealPair& pair, const Run& run, std::uint32_t inputs) {
  constexpr std::size_t kMostValues = 12;
  constexpr int kMostInputs = 8;
  std::string text;
  int shown = 0;
  for (const auto& [name, values] : run.inputs.values) {
    if (pair.weights.contains(name) || (run.reals.bit_of(name) & inputs) == 0 || ++shown > kMostInputs) continue;
    const auto first = std::span(values).first(std::min(values.size(), kMostValues));
    text += std::ranges::count(values, values[0]) == std::ssize(values)
                ? fmt::format("  {} = {} throughout\n", name, values[0])
                : fmt::format(
                      "  {} = {}{}\n", name, fmt::join(first, ", "),
                      first.size() < values.size() ? fmt::format(", and {} more", values.size() - first.size()) : "");
  }
  return (text.empty() ? "" : "The inputs are:\n" + text) +
         (pair.weights.empty() ? "" : "Each program has its own weights.\n");
}

std::optional<Finding> difference_in(const RealPair& pair, Run& run) {
  std::map<std::string, double> effect;
  const auto is_apart = [&](const std::string& name, Real a, Real b) {
    return run.are_apart(a, b, kBeyondRounding * effect[name]);
  };
  if (!run.first(is_apart)) return std::nullopt;
  effect = effect_of_rounding(pair, run);
  const auto at = run.first(is_apart);
  if (!at) return std::nullopt;
  const Real was = run.expected.at(at->output)[at->element];
  const Real is = run.found.at(at->output)[at->element];
  return about(pair, *at, FindingKind::Mismatch, "an output is another function of the inputs",
               fmt::format("With nothing rounded, {} is {} {} and {} {}.\n{}", element_text(pair.before, *at),
                           value_text(run, was), pair.sides.before, value_text(run, is), pair.sides.after,
                           inputs_text(pair, run, was.inputs | is.inputs | (was.inputs == 0 ? ~0U : 0))));
}

std::optional<Finding> detour_in(const RealPair& pair, Run& run) {
  const auto takes_f8 = [](Real a, Real b) { return (b.through_f8 & ~a.through_f8) != 0; };
  const auto at = run.first([&](const std::string&, Real a, Real b) {
    return a.is_finite() && (takes_f8(a, b) || (b.through_f16 & ~a.through_f16) != 0);
  });
  if (!at) return std::nullopt;
  const bool is_f8 = takes_f8(run.expected.at(at->output)[at->element], run.found.at(at->output)[at->element]);
  return about(
      pair, *at, FindingKind::Narrowing, "a value takes a detour through a narrower type",
      fmt::format("On its way to {}, a value is rounded to {} {}, and was not {}.\n", element_text(pair.before, *at),
                  is_f8 ? "a scale of FP8" : "F16", pair.sides.after, pair.sides.before));
}

/// Its doubt is empty once some draw has shown every element the same.
RealTest search(const RealPair& pair, std::unique_ptr<interp::NumberSystem> (&numbers)(), std::size_t first_draw = 0) {
  RealTest test{.doubt = "exact arithmetic cannot tell whether the outputs are the same"};
  for (std::size_t draw = first_draw; draw <= kFractions && !test.finding; ++draw) {
    Run run(pair, numbers(), as_reals(drawn(pair, draw).inputs));
    test.finding = difference_in(pair, run);
    const bool are_same = !run.first([&](const std::string&, Real a, Real b) { return run.are_apart(a, b, 0); });
    if (draw == kFractions && are_same && run.agree()) test.doubt.clear();
  }
  return test;
}

RealTest search_closely(const RealPair& pair) {
  RealTest test = search(pair, interp::enclosures_of_53_bits);
  if (test.finding || test.doubt.empty() || !is_within(pair, kWithWideNumbers)) return test;
  return search(pair, interp::enclosures_of_256_bits);
}

/// For a pair that is too large: an output so far from the reference that no order of the sums explains it.
std::optional<Finding> find_gross_difference(const RealPair& pair) {
  const auto* graph = std::get_if<Graph>(&pair.before);
  if (graph == nullptr || is_deep_in_f8(*graph)) return std::nullopt;
  TrialData data;
  for (const Feed& feed : feeds_of(pair.before)) data.inputs[feed.name] = draw_gaussian(feed, pair.seed);
  data = with_weights(std::move(data), pair.weights);
  const Reference reference = interp::evaluate_reference(*graph, data.inputs);
  const Accuracy source = measure_accuracy(machine_outputs(pair.before, data), reference);
  const Accuracy target = measure_accuracy(machine_outputs(pair.after, data), reference);
  if (source.out_of_proportion > 0 || target.out_of_proportion == 0 ||
      target.max_abs_error <= kBeyondRounding * source.max_abs_error)
    return std::nullopt;
  return Finding{
      .kind = FindingKind::Mismatch,
      .headline = "an output is another function of the inputs",
      .story = fmt::format("The programs are too large for exact arithmetic. On ordinary inputs, an output is "
                           "off the F32 reference by at most {:.3g} {} and by {:.3g} {}.\n",
                           source.max_abs_error, pair.sides.before, target.max_abs_error, pair.sides.after)};
}

}  // namespace

RealTest test_reals(const RealPair& pair) {
  if (!is_within(pair, kUsualWork)) return {.doubt = "the programs are too large for exact arithmetic"};
  // A plan means nothing over the reals, so both runs would be the same computation.
  if (differ_only_in_plan(pair.before, pair.after)) return {};
  Run run(pair, interp::prime_field(pair.seed), as_reals(pair.weights));
  RealTest test = run.agree() ? RealTest{} : search_closely(pair);
  if (!test.finding) test.finding = detour_in(pair, run);
  return test;
}

std::optional<Finding> find_real_difference(const RealPair& pair) {
  if (!is_within(pair, kUsualWork)) {
    return is_within(pair, kLastResort) ? search(pair, interp::enclosures_of_53_bits, kFractions).finding
                                        : find_gross_difference(pair);
  }
  if (auto finding = search_closely(pair).finding) return finding;
  Run run(pair, interp::prime_field(pair.seed), as_reals(pair.weights));
  return detour_in(pair, run);
}

std::optional<RoundingErrors> measure_rounding(const RealPair& pair) {
  if (!is_within(pair, kUsualWork)) return std::nullopt;
  const TrialData data = drawn(pair, kFractions);
  const RealInputs inputs = as_reals(data.inputs);
  Reals reals(interp::enclosures_of_53_bits(), inputs);
  const RealOutputs exact = outputs_of(pair.before, reals);
  const auto error_of = [&](const Program& program) {
    double errors = 0;
    double sizes = 0;
    for (const auto& [name, tensor] : machine_outputs(program, data)) {
      const std::vector<double> values = interp::to_doubles(tensor);
      for (std::size_t at = 0; at < values.size(); ++at) {
        if (exact.at(name)[at].kind > Real::Kind::Finite) continue;
        const double value = reals.numbers().enclosure(exact.at(name)[at].number).value;
        errors += (values[at] - value) * (values[at] - value);
        sizes += value * value;
      }
    }
    return std::sqrt(errors / sizes);
  };
  const RoundingErrors errors{error_of(pair.before), error_of(pair.after)};
  return std::isfinite(errors.before + errors.after) ? std::optional(errors) : std::nullopt;
}

}  // namespace tileproof
