#include "props/campaign/mlir_cases.h"

#include "compiler/io/mlir/writer.h"
#include "props/cases/random.h"
#include "props/generators/draw.h"
#include "props/generators/growth/growth.h"
#include "props/generators/small_programs.h"
#include "props/outside/mlir_pipeline.h"

namespace tileproof {
namespace {

using mlir::Choice;
using mlir::Style;

constexpr std::uint64_t kSampleSize = 160;

/// The elements that a run may visit. A program that the user asks for may take longer.
constexpr std::int64_t kUsualWork = 1000;
constexpr std::int64_t kMostWork = 50'000;

class MlirCases {
 public:
  MlirCases(const CasePlan& plan, const MlirOpt& tool, bool may_round)
      : plan_{.seed = plan.seed, .families = plan.families, .machine = plan.machine, .starts = plan.starts},
        version_(tool.version()),
        may_round_(may_round) {
    std::vector<Style> styles;
    std::vector<std::string> texts;
    for (std::uint64_t index = 0; index < kSampleSize; ++index) {
      const std::uint64_t stream = random_at(random_at(plan.seed, 2), index);
      texts.push_back(drawn(stream, styles.emplace_back(Style{random_at(stream, 0)})).content.mlir->text);
    }
    const std::vector<MlirRun> runs = run_both_ways(tool, texts);
    for (std::size_t each = 0; each < runs.size(); ++each) {
      if (runs[each].after.end != MlirAnswer::End::Declined && !runs[each].is_unchanged())
        favourites_.push_back(styles[each]);
    }
  }

  Generated operator()(std::uint64_t index) const {
    const std::uint64_t stream = random_at(random_at(plan_.seed, 3), index);
    Style style{random_at(stream, 0)};
    // One case in eight has any style, and the others a favourite with a quarter of its choices drawn again.
    if (!favourites_.empty() && random_at(stream, 1) % 8 != 0) {
      constexpr std::uint64_t kLowestBits = 0x1111'1111'1111'1111;
      const std::uint64_t again = (random_at(stream, 2) & random_at(stream, 3) & kLowestBits) * 15;
      style = favourites_[random_at(stream, 4) % favourites_.size()].crossed(style.bits, again);
    }
    if (index < plan_.starts.size()) {
      if (auto given = written({{plan_.starts[index]}, "given"}, style, kMostWork)) return *given;
    }
    return drawn(stream, style);
  }

 private:
  std::optional<Generated> written(const Generated& from, Style style, std::int64_t most_work) const {
    const std::optional<std::string> text = mlir::write_function(from.content.program, style, version_, most_work);
    if (!text) return std::nullopt;
    return Generated{{.program = from.content.program, .may_round = may_round_, .mlir = MlirSource{*text, style.bits}},
                     from.family};
  }

  /// From the user's programs or families if there are any. Otherwise mostly small, and now and then of any family.
  Generated drawn(std::uint64_t stream, Style style) const {
    constexpr std::uint64_t kAttempts = 16;
    for (std::uint64_t attempt = 0;; ++attempt) {
      const std::uint64_t seed = random_at(stream, 5 + attempt);
      const int form = style[Choice::Form];
      Generated from;
      std::int64_t most_work = kMostWork;
      if (attempt < kAttempts && !plan_.starts.empty() && random_at(stream, 1) >> 63 == 0) {
        const Program& start = plan_.starts[seed % plan_.starts.size()];
        from = {{grown(start, {}, {.seed = seed, .style = stream, .edits = 2}).value_or(start)}, "given"};
      } else if (attempt < kAttempts && (!plan_.families.empty() || form == 15)) {
        from = generate_case(seed, 0, plan_.families, plan_.machine);
        if (plan_.families.empty()) most_work = kUsualWork;
      } else {
        const auto kinds = static_cast<unsigned>(style[Choice::Kinds] << 4 | style[Choice::MoreKinds]);
        draw::from_seed(seed, [&] {
          from = form < 9 ? Generated{{draw_small_tile_program(kinds)}, "small-tile-programs"}
                          : Generated{{draw_small_graph(kinds)}, "small-graphs"};
        });
        most_work = kUsualWork;
      }
      if (auto generated = written(from, style, most_work)) return std::move(*generated);
    }
  }

  CasePlan plan_;
  int version_;
  bool may_round_;
  std::vector<Style> favourites_;
};

}  // namespace

std::function<Generated(std::uint64_t)> mlir_cases(const CasePlan& plan, const MlirOpt& tool, bool may_round) {
  return [cases = std::make_shared<MlirCases>(plan, tool, may_round)](std::uint64_t index) { return (*cases)(index); };
}

}  // namespace tileproof
