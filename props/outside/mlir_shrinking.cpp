// Shrinks a case that is MLIR: first the program that it was written from, then its text, and then the list of passes.
#include <algorithm>
#include <numeric>
#include <utility>

#include "compiler/io/mlir/writer.h"
#include "props/cases/mlir_text.h"
#include "props/generators/edits/mlir_edits.h"
#include "props/generators/shrinkable.h"
#include "props/oracles/mlir_pair.h"
#include "props/outside/mlir_pipeline.h"
#include "props/shrink/shrink.h"
#include "smt/running_clock.h"

namespace tileproof {
namespace {

using Passes = std::vector<std::string>;

/// The lists that lack one option, or one pass or nest of passes inside a `--pass-pipeline`.
std::vector<Passes> shorter_lists(const Passes& passes) {
  std::vector<Passes> lists;
  for (std::int64_t index = 0; index < std::ssize(passes); ++index) {
    lists.push_back(passes);
    lists.back().erase(lists.back().begin() + index);
    const std::string& word = passes[index];
    if (word.find("-pass-pipeline=") > 1 && !word.starts_with("-p=")) continue;
    std::vector<std::size_t> starts{0};
    for (std::size_t at = 0, braces = 0; at < word.size(); ++at) {
      const char c = word[at];
      if (c == '{') ++braces;
      if (c == '}' && braces > 0) --braces;
      if (braces > 0) continue;
      if (c == '(') starts.push_back(at + 1);
      if ((c != ',' && c != ')') || starts.size() < 2) continue;
      // It takes the comma after it along, or else the one before it.
      const std::size_t begin = starts.back() - (c == ')' && word[starts.back() - 1] == ',' ? 1 : 0);
      if (begin < at) lists.emplace_back(passes)[index].erase(begin, at - begin + (c == ',' ? 1 : 0));
      starts.back() = at + 1;
      if (c == ')') starts.pop_back();
    }
  }
  return lists;
}

class Shrinker {
 public:
  Shrinker(const MlirPipeline& pipeline, Case content, const Finding& finding, const Verifier& verifier,
           const ShrinkBudget& budget)
      : whole_(pipeline),
        fewest_(pipeline.tool()),
        reader_(pipeline.tool().with_passes({})),
        case_(std::move(content)),
        finding_(finding),
        verifier_(verifier),
        budget_(budget),
        is_mishap_(finding.kind == FindingKind::Crash || finding.kind == FindingKind::Hang ||
                   finding.kind == FindingKind::Malformed) {
    // Every candidate that still hangs costs a whole time-out, so the search has a short one.
    if (finding.kind == FindingKind::Hang) fewest_.set_timeout(std::min(verifier.pass_timeout, kHasty));
  }

  /// Nothing if the failure does not come back.
  std::optional<Shrunk> run() && {
    std::string& text = case_.mlir->text;
    const std::string given = text;
    must_stay_safe_ = is_safe(reader_.run(text).text);
    if (std::exchange(case_.validate, false) && !fails_under(fewest_, text)) case_.validate = true;
    if (!fails_under(fewest_, text)) return std::nullopt;
    drop_passes();
    if (const auto style = std::exchange(case_.mlir->style, std::nullopt)) shrink_program({*style});
    do {
      shrink_text();
    } while (drop_passes() || absorb_a_pass());
    // The ordinary syntax may lose something that the fault needs.
    for (const std::string& last :
         {unwrapped(reader_.run(text, MlirSyntax::Ordinary).text), std::string(text), given}) {
      text = last;
      const Outcome outcome =
          MlirPipeline(whole_.name(), whole_.tool().with_passes(fewest_.passes())).check(case_, verifier_, {});
      if (is_alike(outcome)) return Shrunk{case_, outcome.finding};
    }
    return std::nullopt;
  }

 private:
  static constexpr std::chrono::milliseconds kHasty{1000};

  /// Starting the tool costs as much as a dozen texts, and a success wastes the rest of its batch.
  static constexpr std::size_t kLeastBatch = 12;
  static constexpr std::size_t kMostBatch = 96;

  bool has_time() const { return RunningClock::now() - start_ < budget_.time && (!budget_.go_on || budget_.go_on()); }

  bool is_safe(const std::string& generic) const {
    return check_mlir(generic, generic, {}, Verifier{}).result == Result::Pass;
  }

  bool is_alike(const Outcome& outcome) const {
    const Finding& finding = outcome.finding;
    return outcome.result == Result::Fail && finding.blame == finding_.blame && finding.kind == finding_.kind &&
           (!is_mishap_ || finding.writer == finding_.writer);
  }

  bool fails(const MlirRun& run) const {
    return run.before.end == MlirAnswer::End::Result && is_alike(whole_.judge(run, case_, verifier_)) &&
           (!is_mishap_ || !must_stay_safe_ || is_safe(run.before.text));
  }

  bool fails_under(const MlirOpt& tool, const std::string& text) const {
    const MlirAnswer after = tool.run(text);
    return (after.end == MlirAnswer::End::Result) != is_mishap_ && after.end != MlirAnswer::End::Declined &&
           fails({reader_.run(text), after});
  }

  /// It must go on failing under the whole pipeline too, since that is what replays it.
  bool fails_under_whole(const std::string& text) const {
    return fewest_.passes() == whole_.tool().passes() || fails_under(fewest_.with_passes(whole_.tool().passes()), text);
  }

  /// The shortest text that still fails, or of a mishap the first. Texts in the generic form need not be read.
  std::optional<std::size_t> best_failing(const std::vector<std::string>& texts, bool are_generic) {
    // A crash loses its batch, and many candidates of one crash too.
    if (is_mishap_) {
      const auto found = std::ranges::find_if(texts, [&](const std::string& text) {
        return has_time() && fails_under(fewest_, text) && fails_under_whole(text);
      });
      return found == texts.end() ? std::nullopt : std::optional(found - texts.begin());
    }
    const std::vector<MlirAnswer> after = fewest_.run_all(texts);
    const std::vector<MlirAnswer> read = are_generic ? std::vector<MlirAnswer>{} : read_all(reader_, texts);
    std::vector<std::size_t> order(after.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {}, [&](std::size_t each) { return texts[each].size(); });
    for (const std::size_t each : order) {
      const MlirRun run{each < read.size() ? read[each] : MlirAnswer{.text = texts[each]}, after[each]};
      if (!fails(run) || !fails_under_whole(texts[each])) continue;
      batch_size_ = kLeastBatch;
      return each;
    }
    batch_size_ = std::min(2 * batch_size_, kMostBatch);
    return std::nullopt;
  }

  /// Its edits keep the shapes of tensors in agreement, as no edit of a text can.
  void shrink_program(mlir::Style style) {
    std::string& text = case_.mlir->text;
    const auto written = [&](const Program& program, mlir::Style how) {
      return mlir::write_function(program, how, reader_.version(), kMaxElements).value_or(text);
    };
    auto shrinks = shrinkable([first = Case{case_.program}] { return Generated{first}; }).shrinks();
    for (std::set<std::string> tried{text}; has_time();) {
      std::vector<rc::Shrinkable<Generated>> candidates;
      std::vector<std::string> texts;
      while (texts.size() < batch_size_) {
        const auto next = shrinks.next();
        if (!next) break;
        std::string candidate = written(next->value().content.program, style);
        if (!tried.insert(candidate).second) continue;
        candidates.push_back(*next);
        texts.push_back(std::move(candidate));
      }
      if (texts.empty()) break;
      const auto found = best_failing(texts, false);
      if (!found) continue;
      text = texts[*found];
      case_.program = candidates[*found].value().content.program;
      shrinks = candidates[*found].shrinks();
    }
    while (has_time()) {
      std::vector<mlir::Style> styles;
      std::vector<std::string> texts;
      for (int choice = 0; choice <= static_cast<int>(mlir::Choice::Mixing); ++choice) {
        const mlir::Style plainer = style.crossed(0, mlir::Style::mask(static_cast<mlir::Choice>(choice)));
        if (std::string candidate = written(case_.program, plainer);
            candidate != text && candidate.size() <= text.size()) {
          styles.push_back(plainer);
          texts.push_back(std::move(candidate));
        }
      }
      const auto found = best_failing(texts, false);
      if (!found) break;
      style = styles[*found];
      text = texts[*found];
    }
  }

  /// Goes round the edits until a whole round has not helped.
  void shrink_text() {
    std::string generic = reader_.run(case_.mlir->text).text;
    std::vector<MlirEdit> edits = mlir_edits(generic);
    std::set<std::string> tried;
    for (std::size_t next = 0, left = edits.size(); left > 0 && has_time();) {
      std::vector<std::size_t> positions;
      std::vector<std::string> texts;
      for (; left > 0 && texts.size() < batch_size_; --left, ++next) {
        std::optional<std::string> candidate = edits[next % edits.size()]();
        if (!candidate || !tried.insert(*candidate).second || (must_stay_safe_ && !is_safe(*candidate))) continue;
        positions.push_back(next % edits.size());
        texts.push_back(std::move(*candidate));
      }
      const auto found = best_failing(texts, true);
      if (!found) continue;
      case_.mlir->text = texts[*found];
      edits = mlir_edits(texts[*found]);
      next = positions[is_mishap_ ? *found : 0];
      left = edits.size();
    }
  }

  bool drop_passes() {
    for (const Passes& passes : shorter_lists(fewest_.passes())) {
      if (!has_time() || !fails_under(fewest_.with_passes(passes), case_.mlir->text)) continue;
      fewest_ = fewest_.with_passes(passes);
      drop_passes();
      return true;
    }
    return false;
  }

  /// The first pass may only prepare the ground. Then what it makes of the text needs one pass fewer.
  bool absorb_a_pass() {
    const Passes passes = fewest_.passes();
    if (passes.size() < 2 || !has_time()) return false;
    const MlirAnswer prepared = fewest_.with_passes({passes[0]}).run(case_.mlir->text);
    const MlirOpt rest = fewest_.with_passes({passes.begin() + 1, passes.end()});
    if (prepared.end != MlirAnswer::End::Result || !fails_under(rest, prepared.text) ||
        !fails_under(fewest_.with_passes(whole_.tool().passes()), prepared.text))
      return false;
    fewest_ = rest;
    case_.mlir->text = prepared.text;
    return true;
  }

  const MlirPipeline& whole_;
  MlirOpt fewest_;  ///< With the fewest passes that are known to fail on the text.
  MlirOpt reader_;
  Case case_;
  const Finding& finding_;
  const Verifier& verifier_;
  const ShrinkBudget& budget_;
  bool is_mishap_;
  std::size_t batch_size_ = kLeastBatch;
  bool must_stay_safe_ = false;  ///< A crash on a sound function is the better report.
  RunningClock::time_point start_ = RunningClock::now();
};

}  // namespace

Shrunk MlirPipeline::shrink(const Case& content, const Finding& finding, const Verifier& verifier,
                            const ShrinkBudget& budget) const {
  if (!blames_the_compiler(finding))
    throw InputError("the function is not safe itself, so the passes are not to blame; 'tileproof check' shows where");
  return Shrinker(*this, content, finding, verifier, budget).run().value_or(Shrunk{content, finding});
}

}  // namespace tileproof
