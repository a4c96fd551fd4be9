#include "include/tileproof/generators.h"

#include "compiler/ir/attempt.h"
#include "compiler/ir/text.h"
#include "props/generators/shrinkable.h"
#include "props/jobs/case_jobs.h"
#include "props/report/text_report.h"

namespace tileproof {
namespace {

bool is_safe(const TileProgram& program) { return check_case({program}, {}).result == Result::Pass; }

/// Nothing if it is a graph that has no plan on its machine.
std::optional<Program> lowered(Program program) {
  if (std::holds_alternative<TileProgram>(program)) return program;
  const Pipeline lowering{required_pass(Stage::Plan), required_pass(Stage::Lower)};
  return unless_refused<DoesNotFit>([&] { return run_pipeline(std::move(program), lowering, {}); });
}

}  // namespace

rc::Gen<TileProgram> gen::programs(std::string_view family) {
  std::vector<std::string> families;
  if (!family.empty()) families.emplace_back(family);
  check_family_names(families);
  return [families](rc::Random random, int size) {
    for (const std::uint64_t seed = random.next();;) {
      const std::optional<Program> program = lowered(generate_case(seed, random.next(), families).content.program);
      if (!program) continue;
      const auto edited = tile_programs_of([&](const rc::Random&, int) {
        return shrinkable([content = Case{*program}] { return Generated{content}; });
      });
      if (auto safe = rc::shrinkable::filter(edited(random, size), &is_safe)) return *safe;
    }
  };
}

Refinement refines(const TileProgram& source, const TileProgram& target, Assumptions allowed) {
  if (const auto defect = find_defect(source)) throw InputError("the source is malformed: " + defect->cause);
  if (const auto defect = find_defect(target))
    return {Refinement::Verdict::Refuted, "the target is malformed: " + defect->cause};
  // Kept for the solver's context, which takes longer to make than most proofs do.
  thread_local const Verifier verifier{.trials = 0};
  const Outcome outcome =
      check_case({.program = source, .target = target, .allowed = allowed, .validate = true}, verifier);
  const Verdict verdict = verdict_of(outcome);
  if (verdict == Verdict::Pass) return {Refinement::Verdict::Holds};
  if (verdict == Verdict::Unknown) return {Refinement::Verdict::Unknown, "UNKNOWN  " + outcome.reason};
  const std::string report = finding_text(outcome.finding, "", {}, {});
  if (outcome.finding.blame == Party::Source) throw InputError("the source is not safe itself:\n" + report);
  return {Refinement::Verdict::Refuted, report};
}

void showValue(const TileProgram& program, std::ostream& out) { out << to_text(program); }

void showValue(const Refinement& refinement, std::ostream& out) {
  out << (refinement ? "it refines its source" : refinement.report);
}

}  // namespace tileproof
