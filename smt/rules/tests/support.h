// Rule files, and the interpreter as the judge of both the prover and the pass.
#pragma once

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "compiler/ir/rule.h"
#include "compiler/ir/text.h"
#include "interp/tile/tile_interpreter.h"
#include "props/cases/random.h"
#include "props/jobs/rule_proofs.h"
#include "testing/properties.h"

namespace tileproof {

inline std::string read_text(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  return text.str();
}

inline Rule rule_at(const std::string& path) {
  return parse_rule(read_text(std::filesystem::path(TILEPROOF_SOURCE_DIR) / path), path);
}

/// In the order of their names.
inline std::vector<Rule> rules_in(const std::string& folder) {
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(std::filesystem::path(TILEPROOF_SOURCE_DIR) / folder)) {
    if (entry.path().extension() == ".rule") paths.push_back(entry.path());
  }
  std::ranges::sort(paths);
  std::vector<Rule> rules(paths.size());
  std::ranges::transform(paths, rules.begin(), rule_at);
  return rules;
}

inline const smt::Options kPatient{.timeout = std::chrono::minutes(5)};

inline smt::RuleResult prove(const Rule& rule, const smt::Options& options = kPatient) {
  return smt::prove_rule(rule, rule_question(false), options);
}

struct LibraryRule {
  Rule rule{};
  bool may_round = false;
};

inline std::vector<LibraryRule> rule_library() {
  std::vector<LibraryRule> library;
  for (const Rule& rule : rules_in("examples/rules")) library.push_back({rule, false});
  for (const Rule& rule : rules_in("examples/rules/may-round")) library.push_back({rule, true});
  return library;
}

/// Whether `check` rejects the two files of the counterexample, and blames the second.
inline bool replays(const Rule& rule, const smt::RuleResult& result, bool may_round = false) {
  std::optional<RuleInstance> instance =
      result.counterexample ? instantiate(rule, *result.counterexample) : std::nullopt;
  if (!instance) return false;
  instance->before = parse_program(to_text(instance->before));
  instance->after = parse_program(to_text(instance->after));
  return rule_question(may_round).judge(*instance) == smt::Trial::Differs;
}

inline interp::Execution run_on_random_bytes(const TileProgram& program) {
  std::uint64_t drawn = 0;
  Tensors inputs;
  for (const Port& port : program.inputs) {
    HostTensor& tensor = inputs[port.name] = {port.type};
    tensor.bytes.resize(element_count(port.type.shape) * element_bytes(port.type.element));
    for (std::uint8_t& byte : tensor.bytes) byte = static_cast<std::uint8_t>(1 + random_at(test_seed(), drawn++) % 255);
  }
  return interp::interpret(program, inputs, ~interp::JunkPattern{0});
}

inline bool is_safe(const TileProgram& program) { return !run_on_random_bytes(program).fault; }

inline bool refines(const TileProgram& after, const TileProgram& before) {
  const interp::Execution execution = run_on_random_bytes(after);
  return !execution.fault && execution.outputs == run_on_random_bytes(before).outputs;
}

}  // namespace tileproof
