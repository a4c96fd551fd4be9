#include "props/campaign/tally.h"

#include <algorithm>
#include <array>

#include "compiler/ir/text.h"
#include "props/campaign/pool.h"

namespace tileproof {
namespace {

constexpr std::array kFormats{"f16", "f32", "f8"};
constexpr std::array kOrders{"linear", "amp_left", "amp_right", "block_major"};

std::string layout_name(const std::array<int, 3>& layout) {
  return std::string(kFormats.at(layout[0])) + ' ' + kOrders.at(layout[1]) + (layout[2] != 0 ? " padded" : " dense");
}

template <typename Count>
void add_each(std::map<std::string, Count>& sum, const std::map<std::string, Count>& more) {
  for (const auto& [name, count] : more) sum[name] += count;
}

/// Of two programs of one size, the earlier case's stays, and of those the first.
bool has_room(const Tally& tally, const std::string& shape, const PoolEntry& entry) {
  const auto known = tally.pool.find(shape);
  if (known == tally.pool.end()) return tally.pool.size() < kPoolSize || shape < tally.pool.rbegin()->first;
  return std::tie(entry.steps, entry.case_index) < std::tie(known->second.steps, known->second.case_index);
}

void put_in_pool(Tally& tally, const std::string& shape, PoolEntry entry) {
  tally.pool[shape] = std::move(entry);
  if (tally.pool.size() > kPoolSize) tally.pool.erase(std::prev(tally.pool.end()));
}

/// Each number that is a word of its own becomes an N.
std::string without_numbers(const std::string& text) {
  std::string out;
  for (std::size_t at = 0; at < text.size();) {
    const std::size_t end = at > 0 && text[at - 1] == ' ' ? text.find_first_not_of("0123456789", at) : at;
    out += end == at ? text[at] : 'N';
    at = std::max(end, at + 1);
  }
  return out;
}

/// Whether the pipeline of an MLIR case left nothing to judge.
bool count_apart(Tally& tally, const Outcome& outcome) {
  if (outcome.result == Result::Unknown) ++tally.doubts[without_numbers(outcome.reason)];
  const bool is_unchanged = outcome.result == Result::Pass && outcome.fired.empty();
  if (is_unchanged) ++tally.unchanged;
  if (outcome.result == Result::Declined) ++tally.declined;
  return is_unchanged || outcome.result == Result::Declined;
}

}  // namespace

Tally empty_tally(const std::vector<std::string>& under_test, const Pipeline& passes, bool is_generated) {
  Tally tally;
  for (const Pass& pass : passes) {
    tally.fired[pass.name] = 0;
    for (const std::string_view variant : pass.variants) tally.fired[pass.name + '/' + std::string(variant)] = 0;
  }
  for (const char* word : {"fill", "copy", "exchange", "repeat"}) tally.kernels[word] = 0;
  for (const KernelSyntax& kernel : kernel_syntax()) tally.kernels[std::string(kernel.word)] = 0;
  for (int format = 0; format < std::ssize(kFormats); ++format) {
    for (int order = 0; order < std::ssize(kOrders); ++order) {
      for (const int padded : {0, 1}) tally.layouts[layout_name({format, order, padded})] = 0;
    }
  }
  for (const std::string& pass : under_test) tally.effects[pass] = {};
  if (!is_generated) return tally;
  // The validator keeps no count of `operands`.
  for (const char* kind : {"alias", "bounds", "defined", "memory", "padding-survival", "parameter", "refinement"})
    tally.obligations[kind] = 0;
  return tally;
}

void count(Tally& tally, const Generated& generated, const Outcome& outcome) {
  ++tally.cases;
  if (generated.content.mlir && count_apart(tally, outcome)) return;
  if (outcome.result == Result::DoesNotFit) ++tally.did_not_fit;
  if (outcome.result == Result::BrokeAssumption) ++tally.broke_assumption;
  if (outcome.result == Result::Unknown) ++tally.unknown;
  if (outcome.result == Result::Pass) ++tally.passed;
  if (outcome.result == Result::Pass && generated.content.validate) ++tally.validated;
  if (outcome.result == Result::Pass && !outcome.assumed.empty()) ++tally.assumed;
  for (const std::string& name : outcome.assumed) tally.assumptions[name] += outcome.result == Result::Pass ? 1 : 0;
  for (const auto& [kind, met] : outcome.obligations) tally.obligations[kind] += met;
  for (const std::string& pass : std::set(outcome.fired.begin(), outcome.fired.end())) {
    ++tally.fired[pass];
    // A variant is noted each time that it is chosen, and a pass once for each program.
    tally.judged[pass] += pass.find('/') == std::string::npos ? std::ranges::count(outcome.fired, pass) : 1;
  }
  if (!generated.family.empty()) ++tally.families[std::string(generated.family)];
  auto of_pass = tally.conditions.end();
  for (const ConditionCount& condition : outcome.conditions) {
    if (of_pass == tally.conditions.end() || of_pass->first != condition.pass)
      of_pass = tally.conditions.try_emplace(condition.pass).first;
    Answers& answers = of_pass->second[condition.name];
    answers.held += condition.held;
    answers.failed += condition.failed;
  }
  for (const std::string& word : outcome.kernels) {
    if (word != step_word(End{})) ++tally.kernels[word];
  }
  for (const auto& layout : outcome.layouts) ++tally.layouts[layout_name(layout)];
}

void offer_to_pool(Tally& tally, const std::string& shape, std::uint64_t case_index, const Program& program) {
  PoolEntry entry{static_cast<std::int64_t>(count_steps(program)), case_index};
  if (entry.steps > kMostStepsInPool || !has_room(tally, shape, entry)) return;
  entry.text = to_text(program);
  put_in_pool(tally, shape, std::move(entry));
}

void add(Tally& sum, const Tally& more) {
  for (const auto count : {&Tally::cases, &Tally::passed, &Tally::did_not_fit, &Tally::broke_assumption,
                           &Tally::unknown, &Tally::validated, &Tally::assumed, &Tally::declined, &Tally::unchanged})
    sum.*count += more.*count;
  for (const auto counts : {&Tally::fired, &Tally::judged, &Tally::families, &Tally::kernels, &Tally::layouts,
                            &Tally::assumptions, &Tally::doubts})
    add_each(sum.*counts, more.*counts);
  add_each(sum.obligations, more.obligations);
  for (const auto& [pass, code] : more.code) add(sum.code[pass], code);
  for (const auto& [pass, evidence] : more.evidence) add(sum.evidence[pass], evidence);
  for (const auto& [shape, entry] : more.pool) {
    if (has_room(sum, shape, entry)) put_in_pool(sum, shape, entry);
  }
  for (const auto& [pass, effect] : more.effects) add(sum.effects[pass], effect);
  for (const auto& [pass, conditions] : more.conditions) {
    for (const auto& [name, answers] : conditions) {
      Answers& total = sum.conditions[pass][name];
      total.held += answers.held;
      total.failed += answers.failed;
    }
  }
}

}  // namespace tileproof
