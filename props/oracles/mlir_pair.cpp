// Pairs the functions and globals of two modules.
#include "props/oracles/mlir_pair.h"

#include <fmt/format.h>

#include <algorithm>

#include "props/oracles/mlir_function.h"

namespace tileproof {
namespace {

using namespace mlir;

bool is_public(const Operation& symbol) {
  const Attribute* visibility = symbol.find("sym_visibility");
  return visibility == nullptr || visibility->text == "\"public\"";
}

/// The public functions, since a pass may change a private one with its callers. If there are none, all that have
/// bodies.
std::vector<std::string> entry_points(const Symbols& symbols) {
  std::vector<std::string> all;
  std::vector<std::string> visible;
  for (const auto& [name, function] : symbols.functions) {
    const Attribute* visibility = function->find("sym_visibility");
    if (has_body(*function)) all.push_back(name);
    if (has_body(*function) && (visibility == nullptr || visibility->text != "\"private\"")) visible.push_back(name);
  }
  return visible.empty() ? all : visible;
}

/// Functions run on any contents of a mutable global, so its first contents are compared here. A private constant
/// counts only where it is read.
Outcome compare_global(const std::string& name, const Operation& before, const Symbols& after) {
  const auto said = [](const Operation& global, std::string_view what) {
    const Attribute* found = global.find(what);
    return found != nullptr ? std::optional(found->text) : std::nullopt;
  };
  const bool is_private = said(before, "sym_visibility") == "\"private\"";
  const auto found = after.globals.find(name);
  if (is_private && (found == after.globals.end() || said(before, "constant"))) return {};
  if (found == after.globals.end()) return mlir_unknown(fmt::format("the public global @{} is gone", name));
  if (is_public(before) && !is_public(*found->second))
    return mlir_unknown(fmt::format("the global @{} is no longer public", name));
  if (said(before, "initial_value").value_or("").starts_with("dense_resource"))
    return mlir_unknown(fmt::format("the global @{} has its initial value in a resource, which is not read", name));
  for (const char* what : {"type", "constant", "initial_value", "alignment"}) {
    if (said(before, what) != said(*found->second, what))
      return mlir_unknown(fmt::format("the global @{} differs in its attribute {}", name, what));
  }
  return {};
}

Outcome check_modules(const Symbols& before, const Symbols& after, const MlirJudge& standard) {
  const MlirClaim& claim = standard.claim;
  const std::vector<std::string> names = entry_points(before);
  const std::vector<std::string> new_names = entry_points(after);
  // Two files with one function each may name it differently.
  const bool is_renamed =
      !claim.blame.is_pass() && names.size() == 1 && new_names.size() == 1 && !after.functions.contains(names[0]);
  Outcome sum{.trials = standard.verifier.trials, .as_reals = claim.may_round};
  MlirTotals totals;
  for (const std::string& name : names) {
    if (totals.work > kMostMlirWork) {
      merge_outcome(sum, mlir_unknown(fmt::format("the functions before @{} run past the limit of {} operations in all",
                                                  name, kMostMlirWork)));
      break;
    }
    const Function original{before, *before.functions.at(name)};
    const auto found = after.functions.find(is_renamed ? new_names[0] : name);
    const bool is_there = found != after.functions.end() && has_body(*found->second);
    std::optional<Function> second;
    if (is_there && (is_public(*found->second) || !is_public(original.op)))
      second.emplace(Function{after, *found->second});
    Outcome outcome = judge_function(name, original, second, standard, totals);
    if (outcome.result == Result::Pass && !second && !is_public(original.op)) {
      outcome = mlir_unknown(fmt::format("@{} is gone, and was not public", name));
    } else if (outcome.result == Result::Pass && !second) {
      outcome = interface_failure(fmt::format("@{} is {}", name, is_there ? "no longer public" : "gone"));
      outcome.finding.blame = claim.blame;
    }
    merge_outcome(sum, std::move(outcome));
    if (sum.result == Result::Fail) break;
  }
  for (const auto& [name, global] : before.globals) merge_outcome(sum, compare_global(name, *global, after));
  for (const auto& [name, home] : before.homes) {
    if (const auto found = after.homes.find(name); found != after.homes.end() && found->second != home)
      merge_outcome(sum, mlir_unknown(fmt::format("@{} is in another module, or in one with other attributes", name)));
  }
  if (names.empty()) merge_outcome(sum, mlir_unknown("the first module has no function with a body"));
  if (totals.observed == 0)
    merge_outcome(sum, mlir_unknown("no function has an output, so there is nothing to hold it to"));
  return sum;
}

}  // namespace

Outcome check_mlir(std::string_view before, std::string_view after, const MlirClaim& claim, const Verifier& verifier,
                   const Watch& watch) {
  return guarded([&] {
    // mlir-opt has accepted each text, so what cannot be read is no fault of it.
    try {
      const Module first = parse_module(before);
      const Module second = parse_module(after);
      return check_modules(Symbols(first), Symbols(second), {claim, verifier, watch});
    } catch (const InputError& error) {
      return mlir_unknown(error.what());
    } catch (const Unsupported& error) {
      return mlir_unknown(error.what());
    }
  });
}

}  // namespace tileproof
