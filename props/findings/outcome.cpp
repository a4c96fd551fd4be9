#include "props/findings/outcome.h"

#include <algorithm>

#include "props/findings/stored_json.h"

namespace tileproof {
namespace {

/// Both in the order of their enumerations.
constexpr auto kPartyWords = std::to_array<std::string_view>({"source", "target", "bind", "levels", "sim"});
constexpr auto kKindWords = std::to_array<std::string_view>(
    {"",          "bounds",           "alignment",    "operands",   "overlap",      "memory",
     "junk",      "padding",          "parameter",    "mismatch",   "rounding",     "narrowing",
     "interface", "malformed",        "contract",     "crash",      "hang",         "empty",
     "flood",     "nondeterministic", "disagreement", "saturation", "slower-at-O1", "slower-at-O2"});
static_assert(kPartyWords.size() == static_cast<std::size_t>(Party::Simulator) + 1);
static_assert(kKindWords.size() == static_cast<std::size_t>(FindingKind::SlowerAtO2) + 1);

}  // namespace

std::string_view kind_word(FindingKind kind) { return kKindWords.at(static_cast<std::size_t>(kind)); }

FindingKind kind_named(std::string_view word) {
  const auto* found = std::ranges::find(kKindWords, word);
  if (found == kKindWords.end()) throw InputError("there is no kind of finding '" + std::string(word) + "'");
  return static_cast<FindingKind>(found - kKindWords.begin());
}

Blame Blame::of_pass(std::string name) {
  Blame blame;
  blame.who_ = std::move(name);
  return blame;
}

Blame Blame::named(std::string_view name) {
  const auto* found = std::ranges::find(kPartyWords, name);
  return found != kPartyWords.end() ? static_cast<Party>(found - kPartyWords.begin()) : of_pass(std::string(name));
}

std::string Blame::name() const {
  if (is_pass()) return std::get<std::string>(who_);
  return std::string(kPartyWords.at(static_cast<std::size_t>(std::get<Party>(who_))));
}

std::string encode(const Outcome& outcome) { return stored_text(stored(outcome)); }

Outcome decode_outcome(std::string_view bytes) { return restored<Outcome>(StoredJson::parse(bytes)); }

}  // namespace tileproof
