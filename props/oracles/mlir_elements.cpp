#include "props/oracles/mlir_elements.h"

#include <fmt/format.h>

#include <algorithm>

#include "compiler/io/mlir/cursor.h"
#include "compiler/io/mlir/tile_pair.h"

namespace tileproof {
namespace {

using namespace mlir;
using Elements = std::span<const MlirElement>;

/// Where a text about the tile programs names an element of their output.
struct Mention {
  std::string_view lead;
  const MlirElement& element;
  Cursor rest;
};

std::optional<Mention> find_mention(std::string_view text, Elements elements) {
  const std::size_t at = text.find(fmt::format("{}[", kOutputName));
  if (at == std::string_view::npos) return std::nullopt;
  Cursor rest{text.substr(at + kOutputName.size() + 1)};
  const MlirElement& element = elements[rest.integer().value()];
  rest.accept("]");
  return Mention{text.substr(0, at), element, rest};
}

std::string_view rest_of_line(Cursor& in) {
  return in.take_while([](char c) { return c != '\n'; });
}

/// In MLIR's names. Of the story, the first sentence and any inputs are kept.
Finding retold(const Finding& finding, Elements elements, const Terms& terms) {
  std::optional<Mention> mention = find_mention(finding.story, elements);
  if (finding.blame != Party::Target || !mention)
    throw InternalError("a program that was read from MLIR is at fault: " + finding.story);
  auto& [lead, element, rest] = *mention;
  const std::string_view comma = rest.accept(",") ? "," : "";
  rest.accept("on tile 0");
  rest.peek();
  std::string sentence = fmt::format("{}{}{} {}", lead, element.name(), comma, rest_of_line(rest));
  sentence[0] = static_cast<char>(std::tolower(sentence[0]));
  using Words = std::pair<std::string_view, std::string_view>;
  for (const auto& [ours, theirs] : {Words{"in the source", "before"}, Words{"in the target", "after"}}) {
    if (const std::size_t at = sentence.find(ours); at != std::string::npos) sentence.replace(at, ours.size(), theirs);
  }
  std::string story = fmt::format("In {}, {}\n", *element.scene, sentence);
  for (const auto& [side, cell] : {std::pair{"Before", element.was()}, {"After", element.is()}}) {
    story += fmt::format("{}, it is {}{}.\n", side, terms.text(term_of(cell)),
                         cell.line > 0 ? fmt::format(", written at line {}", cell.line) : "");
  }
  if (rest.accept("The inputs are:")) story += "The inputs are:\n";
  while (rest.accept(kInputPrefix)) {
    const Source& source = terms.source(static_cast<std::uint32_t>(rest.integer().value()));
    story += fmt::format("  {}{}\n", source.name, rest_of_line(rest));
  }
  return {.kind = finding.kind, .headline = finding.headline, .story = story};
}

std::array<std::vector<TermId>, 2> roots_of(Elements elements) {
  std::array<std::vector<TermId>, 2> roots;
  for (const MlirElement& element : elements) {
    roots[0].push_back(term_of(element.was()));
    roots[1].push_back(term_of(element.is()));
  }
  return roots;
}

/// Whether one side computes a term of some kind that the other does not.
bool has_its_own(std::size_t side, Elements elements, const Terms& terms, bool (*is_of_kind)(const Term&)) {
  const auto roots = roots_of(elements);
  const std::vector<TermId> others = needed_for(terms, roots[1 - side]);
  return std::ranges::any_of(needed_for(terms, roots[side]), [&](TermId id) {
    return is_of_kind(terms[id]) && !std::ranges::binary_search(others, id);
  });
}

/// An open order excuses nothing if the second function still takes each step of the reduction.
bool changes_a_reduction(Elements elements, const Terms& terms) {
  return has_its_own(0, elements, terms, [](const Term& term) { return term.is_reduction; });
}

/// A zero that the first function leaves open in one place does not free the second in another.
bool opens_a_zero(Elements elements, const Terms& terms) {
  return has_its_own(1, elements, terms, [](const Term& term) {
    return (term.op == Scalar::Max || term.op == Scalar::Min) && (term.latitude & kZeroSign) != 0;
  });
}

Outcome check(Elements elements, const Terms& terms, const MlirJudge& judge, bool may_round, Zeros zeros) {
  const auto [were, are] = roots_of(elements);
  auto [before, after] = tile_pair(terms, were, are, zeros);
  const Case pair{.program = std::move(before),
                  .target = std::move(after),
                  .seed = judge.claim.seed,
                  .validate = judge.claim.validate,
                  .may_round = may_round};
  Outcome outcome = check_case(pair, judge.verifier, judge.watch);
  if (outcome.result == Result::Fail) outcome.finding = retold(outcome.finding, elements, terms);
  if (find_mention(outcome.reason, elements)) {
    // The validator names the first element that differs in form, which need not be the one that it gave up on.
    const MlirElement& first = elements.front();
    outcome.reason =
        fmt::format("some elements could be neither validated nor refuted; in {}, {} is {} before and {} after",
                    *first.scene, first.name(), terms.text(term_of(first.was())), terms.text(term_of(first.is())));
  }
  return outcome;
}

}  // namespace

Outcome judge_elements(Elements elements, Latitude latitude, const Terms& terms, const MlirJudge& judge) {
  if ((latitude & kAnyOrder) != 0 && !changes_a_reduction(elements, terms)) latitude ^= kAnyOrder;
  const auto has = [&](Latitude which) { return (latitude & which) != 0; };
  const auto excused = [](std::string_view why) {
    return Outcome{.result = Result::Unknown, .reason = fmt::format("an output differs, but {}", why)};
  };
  const bool may_round = judge.claim.may_round;
  const bool may_reorder = has(kAnyOrder) || has(kFastMath);
  Outcome outcome = check(elements, terms, judge, may_round, Zeros::Signed);
  if (outcome.result == Result::Pass && !may_round && !has(kAnyOrder) && has(kZeroSign) &&
      opens_a_zero(elements, terms))
    return {.result = Result::Unknown, .reason = "a new maxnumf or minnumf leaves the sign of a zero open"};
  const bool is_open = outcome.result == Result::Fail || (outcome.result == Result::Unknown && has(kAnyOrder));
  if (is_open && !may_round && may_reorder) {
    outcome = check(elements, terms, judge, true, Zeros::Signed);
    if (outcome.result == Result::Pass && !has(kAnyOrder))
      return excused("not over the reals, and it has fastmath; --may-round allows that");
  } else if (is_open && !may_round && has(kZeroSign)) {
    outcome = check(elements, terms, judge, false, Zeros::Alike);
    if (outcome.result == Result::Pass)
      return excused("only in the sign of a zero, which maxnumf and minnumf leave open");
  }
  if (outcome.result != Result::Fail) return outcome;
  if (has(kApproximate))
    return excused(
        "it has fastmath<afn> or a constant exp or tanh, or divides by maxnumf or minnumf, whose bits are open");
  if ((may_round || may_reorder) && has(kFoldable))
    return excused("only its real value counts, and folding its constants may change that");
  return outcome;
}

}  // namespace tileproof
