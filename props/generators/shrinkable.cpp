#include "props/generators/shrinkable.h"

#include <rapidcheck/shrinkable/Transform.h>

#include "props/generators/edits/edits.h"

namespace tileproof {
namespace {

/// The shrinks of a case go on from the edit that made it, so that a sweep through a list stays linear.
struct Cursor {
  std::size_t list = 0;
  std::size_t edit = 0;
  bool has_helped = false;  ///< Whether an edit of this round has.
};

struct Node {
  std::function<Generated()> make;
  std::shared_ptr<const ShrinkHints> hints;
  Cursor cursor{};

  Generated value() const { return make(); }
  rc::Seq<rc::Shrinkable<Generated>> shrinks() const noexcept;
};

class Shrinks {
 public:
  explicit Shrinks(Node node) : node_(std::move(node)), focus_(node_.hints->focus) {}

  rc::Maybe<rc::Shrinkable<Generated>> operator()() {
    Cursor& at = node_.cursor;
    if (!parent_) begin();
    while (!node_.hints->go_on || node_.hints->go_on()) {
      if (at.edit >= edits_.size()) {
        if (!next_list()) break;
      } else if (auto smaller = edited(edits_[at.edit++])) {
        const auto make = [smaller] { return Generated{.content = *smaller, .safety = Safety::NotKnown}; };
        return rc::makeShrinkable<Node>(Node{make, node_.hints, {at.list, at.edit - 1, true}});
      }
    }
    return rc::Nothing;
  }

 private:
  void begin() {
    parent_ = std::make_shared<Case>(node_.make().content);
    size_ = size_of(*parent_);
    edits_ = kEditLists.at(node_.cursor.list)(*parent_, focus_);
  }

  bool next_list() {
    Cursor& at = node_.cursor;
    const std::size_t last = kEditLists.size() - 1;
    if (at.list == last && !at.has_helped) return false;
    at = at.list + 1 >= last && at.has_helped ? Cursor{} : Cursor{at.list + 1, 0, at.has_helped};
    edits_ = kEditLists.at(at.list)(*parent_, focus_);
    return true;
  }

  /// Null unless the edit leaves a smaller case that is well formed.
  std::shared_ptr<const Case> edited(const CaseEdit& edit) const {
    auto candidate = std::make_shared<Case>(*parent_);
    try {
      edit(*candidate);
    } catch (const InputError&) {
      return nullptr;
    }
    const bool is_of_use = *candidate != *parent_ && !find_defect(candidate->program) &&
                           !(candidate->target && find_defect(*candidate->target)) && size_of(*candidate) < size_;
    return is_of_use ? candidate : nullptr;
  }

  Node node_;
  std::string focus_;
  std::shared_ptr<const Case> parent_;
  CaseSize size_{};
  std::vector<CaseEdit> edits_;
};

rc::Seq<rc::Shrinkable<Generated>> Node::shrinks() const noexcept { return rc::makeSeq<Shrinks>(*this); }

}  // namespace

rc::Shrinkable<Generated> shrinkable(std::function<Generated()> make, std::shared_ptr<const ShrinkHints> hints) {
  return rc::makeShrinkable<Node>(Node{std::move(make), std::move(hints)});
}

rc::Gen<TileProgram> tile_programs_of(rc::Gen<Generated> cases) {
  return [cases = std::move(cases)](const rc::Random& random, int size) {
    return rc::shrinkable::map(cases(random, size),
                               [](Generated&& each) { return std::get<TileProgram>(std::move(each.content.program)); });
  };
}

}  // namespace tileproof
