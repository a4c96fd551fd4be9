#include "props/generators/rule_instances.h"

#include <algorithm>
#include <utility>

#include "compiler/passes/rules/match_steps.h"
#include "interp/tile/tile_interpreter.h"
#include "props/cases/random.h"
#include "props/generators/draw.h"

namespace tileproof {
namespace {

constexpr Bytes kUsualBytes = 1 << 14;

class Walk {
 public:
  explicit Walk(const Rule& rule) : rule_(rule) {
    Rule copy = rule;
    const std::function<void(const RuleExpr&)> collect = [&](const RuleExpr& expression) {
      if (!is_condition(expression.op)) parts_.push_back(expression);
      std::ranges::for_each(expression.operands, collect);
    };
    for_each_expression(copy, collect);
    const std::function<void(const RuleExpr&)> split = [&](const RuleExpr& condition) {
      if (condition.op != RuleExpr::Op::And) return conditions_.push_back(condition);
      std::ranges::for_each(condition.operands, split);
    };
    std::ranges::for_each(rule.requirements, split);
  }

  std::optional<RuleDraw> run(RuleDraw values) {
    constexpr int kMostRounds = 3000;
    constexpr int kRestartEvery = 150;
    const bool has_start = !values.empty();
    int moves = 6 * static_cast<int>(rule_.variables.size());
    values.resize(rule_.variables.size());
    int faults = faults_at(values);
    if (const auto first = has_start ? instantiate(rule_, values) : std::nullopt) {
      most_bytes_ = std::max(kUsualBytes, 2 * first->bytes);
      faults = faults_at(values);
    }
    for (int round = 0; round < kMostRounds && !values.empty() && (faults > kApplies || moves-- > 0); ++round) {
      RuleDraw next = values;
      const bool restarts = faults > kApplies && round % kRestartEvery == 0;
      if (restarts) std::ranges::generate(next, [&] { return draw::one_of({0, 1, 2, 8, 8, 16}); });
      do {
        move(next);
      } while (draw::percent(50));
      if (const int found = faults_at(next); found <= faults || restarts)
        std::tie(values, faults) = std::pair(next, found);
    }
    return faults <= kApplies ? std::optional(values) : std::nullopt;
  }

 private:
  static constexpr int kApplies = 1;

  void move(RuleDraw& values) {
    std::int64_t& value = values[draw::between(0, std::ssize(values) - 1)];
    switch (draw::between(0, 7)) {
      case 0:
        value = draw::one_of({1, 2, 4, 8, 16});
        value *= draw::between(0, 8);
        break;
      case 1: value += draw::one_of({-8, -4, -2, -1, 1, 2, 4, 8}); break;
      case 2:
        value = draw::one_of({8, 16, 24, 32, 64, 128});
        value += draw::percent(25) ? 1 : 0;
        break;
      case 3:
      case 4: {
        const auto part = parts_.empty() ? Evaluated<std::int64_t>(0) : evaluate(draw::one_of(parts_), values);
        if (const auto* found = std::get_if<std::int64_t>(&part);
            found != nullptr && *found < kMaxElements && *found >= 0)
          value = *found + draw::one_of({0, 0, 0, 1, -1, 8});
        break;
      }
      default: value = draw::between(0, 4);
    }
    value = std::max<std::int64_t>(value, 0);
  }

  /// How far the rule is from applying. The later the first faulty step, the nearer.
  int faults_at(const RuleDraw& values) const {
    constexpr int kUnmade = 200;
    const auto unmet = std::ranges::count_if(conditions_, [&](const RuleExpr& each) { return !is_true(each, values); });
    const std::optional<RuleInstance> instance = unmet == 0 ? instantiate(rule_, values) : std::nullopt;
    if (!instance) return kUnmade + static_cast<int>(unmet);
    if (instance->bytes > most_bytes_) return kUnmade - 1;
    const auto* tiles = std::get_if<TileProgram>(&instance->before);
    if (tiles != nullptr && std::ranges::any_of(tiles->buffers, [](const Buffer& buffer) { return buffer.tile > 130; }))
      return kUnmade - 1;
    if (const auto fault = tiles != nullptr ? interp::find_static_fault(*tiles) : std::nullopt)
      return 2 + static_cast<int>(tiles->steps.size() - fault->step.value_or(0));
    return does_something(*instance) ? 0 : kApplies;
  }

  const Rule& rule_;
  std::vector<RuleExpr> parts_, conditions_;
  Bytes most_bytes_ = kUsualBytes;
};

void edit(Graph& graph) {
  const auto value = value_id(draw::between(0, std::ssize(graph.ops) - 1));
  if (!has_value(graph[value].kind)) return;
  const ValueId copy =
      add_op(graph, {.kind = OpKind::Copy, .name = FreshNames(graph).like("also"), .operands = {value}});
  graph.ops.push_back({.kind = OpKind::Output, .operands = {copy}});
}

/// A buffer beside `span`, which the host writes and reads. The result is a span of the same shape in it.
Span add_bystander(TileProgram& program, const Span& span, Tile tile) {
  const Bytes width = round_up(span.width, 8);
  program.machine.tiles = std::max(program.machine.tiles, tile + 1);
  const BufferId buffer = add_buffer(
      program, {"other." + std::to_string(program.buffers.size()), tile, dense_storage(kF16, {span.rows * width / 2})});
  program.inputs.push_back(whole_port(program, Role::Input, buffer));
  program.outputs.push_back(whole_port(program, Role::Output, buffer));
  return {buffer, 0, span.width, span.rows, width};
}

void edit(TileProgram& program, std::size_t setup_steps) {
  std::vector<Span> spans;
  for (const Step& step : program.steps) {
    for_each_span(program, step, [&](const Span& span, bool) {
      if (!is_empty(span) && (span.offset | span.width | span.pitch) % 2 == 0) spans.push_back(span);
    });
  }
  if (spans.empty()) return;
  const Span span = draw::one_of(spans);
  const Tile tile = program[span.buffer].tile;
  const auto place = program.steps.begin() + draw::between(0, std::ssize(program.steps));
  switch (draw::between(0, 5)) {
    case 0: program.steps.insert(place, Copy{span, add_bystander(program, span, tile)}); break;
    case 1: program.steps.insert(place, Copy{add_bystander(program, span, tile), span}); break;
    case 2:
      if (auto* exchange = place != program.steps.end() ? std::get_if<Exchange>(&*place) : nullptr) {
        const Span from = draw::percent(50) ? span : add_bystander(program, span, tile);
        exchange->sends.insert(exchange->sends.begin(), {{add_bystander(program, span, tile + 1)}, from});
      }
      break;
    case 3:
      program.steps.insert(program.steps.begin() +
                               draw::between(0, static_cast<std::int64_t>(std::min(setup_steps, program.steps.size()))),
                           Repeat{2});
      program.steps.emplace_back(End{});
      break;
    case 4:
      for (Port& port : program.inputs) {
        if (!std::exchange(port.zero_padding, false)) continue;
        port.pattern = {0x3C003C00U | (port.type.element.format == Format::F8 ? 0x003C003CU : 0U)};
      }
      if (setup_steps > 0 && std::holds_alternative<Fill>(program.steps[0]))
        std::get<Fill>(program.steps[0]).span.rows = 0;
      break;
    default: program.steps.emplace_back(Copy{add_bystander(program, span, tile), span});
  }
}

}  // namespace

std::optional<RuleDraw> draw_rule_values(const Rule& rule, std::uint64_t seed, const RuleDraw& start) {
  std::optional<RuleDraw> values;
  draw::from_seed(seed, [&] { values = Walk(rule).run(start); });
  return values;
}

bool does_something(const RuleInstance& instance) {
  const auto* program = std::get_if<TileProgram>(&instance.before);
  bool all = true;
  for (std::size_t step = 0; program != nullptr && step < program->steps.size(); ++step)
    for_each_span(*program, program->steps[step], [&](const Span& span, bool) { all = all && !is_empty(span); });
  return all;
}

Generated draw_rule_case(const Rule& rule, std::uint64_t seed, const RuleDraw& start) {
  const std::optional<RuleInstance> instance =
      instantiate(rule, draw_rule_values(rule, random_at(seed, 1), start).value_or(start));
  if (!instance) return {.safety = Safety::IllTyped};
  Generated out{{.program = instance->before, .allowed = rule.assumptions, .seed = random_at(seed, 2) >> 32},
                "rule-instances",
                Safety::NotKnown};
  auto* tiles = std::get_if<TileProgram>(&out.content.program);
  if (tiles != nullptr) {
    tiles->assumptions = {};
    if (random_at(seed, 3) % 8 == 0) out.content.allowed = {};
    // A rule of barriers alone has no buffer.
    if (tiles->outputs.empty()) add_bystander(*tiles, plain_span({}, 0, 8), 0);
  }
  draw::from_seed(random_at(seed, 0), [&] {
    for (int edits = 0; edits < 3 && draw::percent(50); ++edits)
      tiles != nullptr ? edit(*tiles, instance->setup_steps) : edit(std::get<Graph>(out.content.program));
  });
  if (find_defect(out.content.program)) out.content.program = instance->before;
  return out;
}

}  // namespace tileproof
