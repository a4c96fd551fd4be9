// A walk lets a pass lead: it edits a program near what the pass changed, and goes on from whatever made the pass do
// something new. It remembers nothing of other walks.
//
//     a case ─► run the pass ─► judge what it changed
//                  ▲                │
//                  └─── edit ◄──────┘   and keep the program if it showed a new feature
#pragma once

#include <unordered_map>

#include "props/generators/families.h"
#include "props/oracles/check.h"
#include "props/search/rewrite.h"

namespace tileproof {

struct WalkPlan {
  std::string pass{};
  std::uint64_t seed = 0;
  int length = 0;                    ///< How many edited programs it tries, unless it finds a lead.
  int longest = 0;                   ///< How many it may try if it does.
  std::uint64_t validate_every = 0;  ///< One in so many of those that are judged is also validated. 0 for none.
  std::function<Generated(std::uint64_t attempt)> draw{};  ///< A case whose pipeline has the pass.
  bool keeps_machine = false;
  bool starts_deep = false;  ///< Whether it begins at the one of many draws that meets most of the pass's conditions.
};

struct WalkEvents {
  std::function<void(const Case&)> on_try{};  ///< Before any pass runs on it.
  /// The last pass of the case has changed its program.
  std::function<void(const Case&, const Rewrite&)> on_rewrite{};
  std::function<void(const Outcome&)> on_judged{};  ///< Of an edited program.
};

/// It runs passes in this process. All its arguments must outlive it.
class Walk {
 public:
  Walk(const WalkPlan& plan, const Verifier& verifier, const Watch& watch, const WalkEvents& events);

  /// The first of a few drawn cases that the pass changes, or else the last. It is for the caller to check.
  Generated start();

  /// Goes on from there. The first outcome that is a fault, of the case that was last tried.
  std::optional<Outcome> find_fault();

  std::uint64_t tried() const { return tried_; }

 private:
  /// A program as the pass gets it, or a graph before its plan, with the passes that lead to the pass.
  struct Point {
    Case content{};
    Focus focus{};
    std::uint64_t rarest = 0;  ///< The one of its features that the walk had seen least.
    std::size_t effort = 0;    ///< Known once it is kept.
    std::size_t depth = 0;     ///< How many of the pass's conditions held.
    bool is_changed = false;
    bool is_new = false;
    bool is_lead = false;     ///< It is the first to reach some of the pass's own code.
    bool is_blocked = false;  ///< The pass changed its parent, and a step that was added keeps it from changing this.
    bool is_faulty = false;   ///< A pass has thrown, or made something malformed.
    bool stays_placed = false;
  };

  std::optional<Point> visit(Case content);
  std::optional<Point> drawn_point();
  const Point& pick_from(const std::vector<Point>& points);
  Growth next_growth(Aim aim, const Point& from);
  std::optional<Point> next_point();
  Generated deepest_start();
  void keep(Point point);
  std::uint64_t random(std::uint64_t below = 0);

  const WalkPlan& plan_;
  const Verifier& verifier_;
  const Watch& watch_;
  const WalkEvents& events_;
  std::unordered_map<std::uint64_t, std::uint64_t> seen_;  ///< How often each feature was.
  std::vector<Point> changed_;  ///< The programs that showed something new, by whether the pass changed them.
  std::vector<Point> unchanged_;
  std::vector<Point> blocked_;   ///< The latest few.
  std::vector<Growth> recipes_;  ///< The edits that have made the pass fire where it did not.
  Generated last_drawn_;
  std::uint64_t attempts_ = 0;
  std::uint64_t randoms_ = 0;
  std::uint64_t tried_ = 0;
};

}  // namespace tileproof
