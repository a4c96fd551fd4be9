// The edits repeat, add, move and remove steps and operations, on the bytes and values that lie near. They change an
// operand, a type, an attribute, a port or the machine, and move a count to a boundary. They do so in one place, or in
// every place that is alike. A repair then makes the program safe, and makes its new values outputs.
//
// A program is kept if it shows a new shape of rewrite, a new trait of a changed step, a new answer to a legality
// condition, or a new branch of the pass's own code. If an added step stops the pass from firing, the walk disguises
// that step, say in a loop or behind a view. If an edit makes the pass fire, the walk makes the same edit elsewhere.
// The more seldom a pass fires, the longer a walk stays with it.
//
// Under `--pass NAME`, half of the walks begin at the one of many generated programs that meets most of the pass's
// legality conditions.
#include "props/search/walk.h"

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include "interp/exact/reals.h"
#include "props/cases/random.h"

namespace tileproof {
namespace {

/// Each costs a run of the pass, which is all that a pass that never fires ever gets for it.
constexpr std::uint64_t kMostDraws = 4;

/// A larger program is mostly cut down before it is edited.
constexpr std::size_t kFewSteps = 10;
constexpr std::size_t kMostKept = 256;
constexpr std::size_t kMostBlocked = 4;

/// Nearly every early try reaches new code, so only a later one is a lead.
constexpr int kFewTries = 16;

/// So many more tries each time that a walk is about to end, and a new draw does not make the pass fire. The rarer such
/// programs are, the longer a walk stays with those that it has.
constexpr int kStay = 32;

constexpr std::uint64_t kDrift = 20;

/// Each answer to a condition, with the one before it, is a feature.
class Answers : public Conditions {
 public:
  bool holds(std::string_view name, bool value) const override {
    const std::uint64_t answer = hash_text(name, value ? 1 : 2);
    features.push_back(random_at(std::exchange(last_, answer), answer));
    if (value) held.insert(answer);
    return value;
  }
  void chose(std::string_view variant) const override { features.push_back(hash_text(variant)); }

  mutable std::vector<std::uint64_t> features;
  mutable std::set<std::uint64_t> held;

 private:
  mutable std::uint64_t last_ = 0;
};

/// The operations of a source graph that have the names of these in its plan.
Focus in_source(const Focus& focus, const Graph& planned, const Graph& source) {
  Focus found;
  for (const std::size_t index : focus) {
    const Op* op = &planned.ops[index];
    auto same = source.ops.end();
    while ((same = std::ranges::find(source.ops, op->name, &Op::name)) == source.ops.end() && !op->operands.empty())
      op = &planned[op->operands[0]];
    if (same != source.ops.end()) found.push_back(same - source.ops.begin());
  }
  return found;
}

/// About how long it takes to edit and judge, in steps of a program that moves few bytes.
std::size_t effort_of(const Program& program) {
  const interp::RealWork work = std::visit([](const auto& form) { return interp::real_work(form); }, program);
  return count_steps(program) + static_cast<std::size_t>(std::min(1e6, (work.products + 16 * work.numbers) / 8000));
}

}  // namespace

Walk::Walk(const WalkPlan& plan, const Verifier& verifier, const Watch& watch, const WalkEvents& events)
    : plan_(plan), verifier_(verifier), watch_(watch), events_(events) {}

std::uint64_t Walk::random(std::uint64_t below) {
  const std::uint64_t bits = random_at(plan_.seed, ++randoms_);
  return below == 0 ? bits : bits % below;
}

/// Nothing if the program does not get as far as the pass.
std::optional<Walk::Point> Walk::visit(Case content) {
  if (events_.on_try) events_.on_try(content);
  const std::size_t last = std::ranges::find(content.passes, plan_.pass) - content.passes.begin();
  const Answers answers;
  std::optional<Program> given;
  const auto run = [&](std::size_t position, Program program, const Conditions& conditions) {
    const Pass& pass = find_pass(content.passes.at(position), verifier_.passes);
    // That pass keeps its own time.
    const bool is_external = verifier_.external && pass.name == verifier_.external->name();
    return watched(watch_, is_external ? Activity{} : Activity{position},
                   [&] { return pass.run(std::move(program), {content.allowed, &conditions}); });
  };
  Program after;
  try {
    for (std::size_t position = 0; position < last; ++position)
      given = run(position, given ? std::move(*given) : content.program, kAsStated);
    ++tried_;
    after = run(last, given ? *given : content.program, answers);
  } catch (const DoesNotFit&) {
    return std::nullopt;
  } catch (const std::exception&) {
    // The check will meet the same fault, and knows whom to blame.
    return Point{.content = std::move(content), .is_changed = true, .is_faulty = true};
  }
  const Program& before = given ? *given : content.program;
  Point point{.depth = answers.held.size(), .is_changed = after != before};
  std::vector<std::uint64_t>& features = answers.features;
  if (verifier_.external && plan_.pass == verifier_.external->name())
    std::ranges::copy(verifier_.external->features(), std::back_inserter(features));
  point.is_faulty = point.is_changed && find_defect(after);
  if (point.is_faulty) return Point{.content = std::move(content), .is_changed = true, .is_faulty = true};
  for (std::uint64_t& feature : features) {
    if (point.is_changed) feature = ~feature;
    point.is_lead = point.is_lead || !seen_.contains(feature);
  }
  std::optional<Rewrite> rewrite;
  if (point.is_changed) {
    rewrite = rewrite_between(before, after);
    for (const auto* more : {&rewrite->features, &rewrite->shapes})
      features.insert(features.end(), more->begin(), more->end());
    point.focus = rewrite->focus;
  }
  std::uint64_t least = std::numeric_limits<std::uint64_t>::max();
  for (const std::uint64_t feature : features) {
    if (const std::uint64_t count = ++seen_[feature]; count < least)
      std::tie(least, point.rarest) = std::pair(count, feature);
  }
  point.is_new = least == 1;

  content.passes.resize(last + 1);
  content.compare_levels = false;
  if (given && std::holds_alternative<Graph>(*given)) {
    point.focus = in_source(point.focus, std::get<Graph>(*given), std::get<Graph>(content.program));
  } else if (given) {
    point.stays_placed =
        std::ranges::count(content.passes.begin(), content.passes.end() - 1, required_pass(Stage::Place).name) > 0;
    content.program = std::move(*given);
    content.passes = {plan_.pass};
  }
  if (rewrite && events_.on_rewrite) events_.on_rewrite(content, *rewrite);
  point.content = std::move(content);
  return point;
}

std::optional<Walk::Point> Walk::drawn_point() {
  last_drawn_ = plan_.draw(attempts_++);
  const bool may_be_safe = last_drawn_.safety == Safety::Safe || last_drawn_.safety == Safety::NotKnown;
  return may_be_safe ? visit(last_drawn_.content) : std::nullopt;
}

void Walk::keep(Point point) {
  point.effort = effort_of(point.content.program);
  if (point.is_blocked) {
    if (blocked_.size() == kMostBlocked) blocked_.erase(blocked_.begin());
    blocked_.push_back(point);
    if (!point.is_new) return;
  }
  std::vector<Point>& points = point.is_changed ? changed_ : unchanged_;
  if (points.size() == kMostKept) points.erase(points.begin() + static_cast<std::ptrdiff_t>(random(kMostKept)));
  points.push_back(std::move(point));
}

Generated Walk::deepest_start() {
  constexpr std::uint64_t kDraws = 24;
  std::optional<Point> deepest;
  Generated its_case;
  while (attempts_ < kDraws && !(deepest && deepest->is_faulty)) {
    std::optional<Point> point = drawn_point();
    if (!point || (deepest && !point->is_faulty && point->depth <= deepest->depth)) continue;
    deepest = std::move(point);
    its_case = last_drawn_;
  }
  if (!deepest) return last_drawn_;
  keep(std::move(*deepest));
  return its_case;
}

Generated Walk::start() {
  if (plan_.starts_deep) return deepest_start();
  while (attempts_ < kMostDraws) {
    std::optional<Point> point = drawn_point();
    const bool is_changed = point && point->is_changed;
    if (point) keep(std::move(*point));
    if (is_changed) break;
  }
  return last_drawn_;
}

const Walk::Point& Walk::pick_from(const std::vector<Point>& points) {
  // Mostly one of the latest, so that edits pile up.
  const auto pick = [&] {
    return &points[points.size() - 1 - random(std::min<std::size_t>(points.size(), random(2) == 0 ? 3 : kMostKept))];
  };
  // A small program is quicker to try and easier to aim at, and a rare feature has more left to show.
  const auto cost = [&](const Point* point) { return point->effort * (seen_[point->rarest] + 4); };
  return *std::ranges::min({pick(), pick(), pick()}, {}, cost);
}

Growth Walk::next_growth(Aim aim, const Point& from) {
  Growth growth{random(), random_at(plan_.seed, randoms_ >> 9), 1, from.stays_placed, aim};
  while (growth.edits < 6 && random(100) < (aim == Aim::Hunt ? 60 : (aim == Aim::Vary ? 35 : 20))) ++growth.edits;
  if (aim != Aim::Hunt || recipes_.empty() || random(100) < 30) return growth;
  growth = recipes_[random(recipes_.size())];
  growth.place = random();
  growth.stays_placed = from.stays_placed;
  // Some of its edits may have done nothing to make the pass fire.
  if (growth.edits > 1 && random(4) == 0) --growth.edits;
  return growth;
}

std::optional<Walk::Point> Walk::next_point() {
  const bool is_hunting = changed_.empty();
  if (random(100) < (is_hunting ? 8 : 2) || (is_hunting && unchanged_.empty())) return drawn_point();
  const std::uint64_t pick = random(100);
  Aim aim = is_hunting || (pick < 16 && !unchanged_.empty()) ? Aim::Hunt : Aim::Vary;
  if (pick >= 86 && !blocked_.empty()) aim = Aim::Disguise;
  const Point& from = pick_from(aim == Aim::Vary ? changed_ : (aim == Aim::Hunt ? unchanged_ : blocked_));
  const Growth growth = next_growth(aim, from);
  const std::size_t steps = count_steps(from.content.program);
  const bool cuts = aim != Aim::Disguise &&
                    random(100) < (steps > 3 * kFewSteps ? 90 : (steps > kFewSteps ? 35 : (steps > 3 ? 5 : 0)));
  const Focus focus = aim == Aim::Hunt && random(2) == 0 ? Focus{} : from.focus;
  Focus edited;
  std::optional<Program> program =
      cuts ? piece_of(from.content.program, focus, growth) : grown(from.content.program, focus, growth, &edited);
  if (!program || *program == from.content.program) return std::nullopt;
  if (plan_.keeps_machine && machine_of(*program) != machine_of(from.content.program)) return std::nullopt;
  const bool may_block = aim == Aim::Vary ? count_steps(*program) > steps : aim == Aim::Disguise && random(4) == 0;
  const bool is_smaller = cuts && count_steps(*program) < steps;
  const bool stays_placed = from.stays_placed;
  std::optional<Point> point = visit({.program = std::move(*program),
                                      .passes = from.content.passes,
                                      .allowed = from.content.allowed,
                                      .seed = random() >> 32});
  if (!point) return point;
  point->stays_placed = stays_placed;
  if (!point->is_changed) {
    point->focus = std::move(edited);
    point->is_blocked = may_block;
  } else if (aim == Aim::Hunt && !cuts) {
    recipes_.push_back(growth);
  }
  // Until the pass fires there may be nothing to steer by, and any way is as good as another.
  const bool is_any_way = is_hunting && (cuts || random(2) == 0);
  // Some that show nothing new are kept too, or unusual details would never come together in one program.
  point->is_new = point->is_new || (is_smaller && point->is_changed) || is_any_way || random(100) < kDrift;
  return point;
}

std::optional<Outcome> Walk::find_fault() {
  for (int count = 0, length = plan_.length; count < length; ++count) {
    const std::uint64_t attempts = attempts_;
    const bool may_stay = count + 1 == length && length < plan_.longest && !changed_.empty();
    std::optional<Point> point = may_stay ? drawn_point() : next_point();
    if (may_stay && !(point && point->is_changed)) length = std::min(plan_.longest, length + kStay);
    if (!point) continue;
    // What took long to reach is worth staying at.
    if (changed_.empty() && (point->is_changed || (point->is_lead && count >= kFewTries)))
      length = std::max(length, std::min(plan_.longest, count + std::max(count, kStay)));
    if (point->is_changed) {
      Case& content = point->content;
      content.validate = plan_.validate_every > 0 && random(plan_.validate_every) == 0;
      if (events_.on_try) events_.on_try(content);
      Outcome outcome = check_case(content, verifier_, watch_);
      // An edit may have left an unsafe program, or one beyond a limit.
      if ((outcome.result == Result::Fail && outcome.finding.blame == Party::Source) ||
          outcome.result == Result::BadInput)
        continue;
      if (events_.on_judged) events_.on_judged(outcome);
      if (outcome.result == Result::Fail || outcome.result == Result::InternalFault) return outcome;
    }
    if (!point->is_faulty && (point->is_new || point->is_blocked || attempts != attempts_)) keep(std::move(*point));
  }
  return std::nullopt;
}

}  // namespace tileproof
