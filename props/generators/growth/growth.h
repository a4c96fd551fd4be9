// Edits that lead from one safe program to another, for a search. They know the IR and no pass.
#pragma once

#include "compiler/ir/program.h"

namespace tileproof {

/// Where to edit: the indices of steps, or of operations. With none, anywhere.
using Focus = std::vector<std::size_t>;

/// Which edits are likely.
enum class Aim {
  Vary,      ///< The pass changes the program, and may do so wrongly if a detail differs.
  Hunt,      ///< The pass has left the program alone, so new steps are worth more than new details.
  Disguise,  ///< The step in focus is in the pass's way. The pass may overlook it in another form.
};

struct Growth {
  std::uint64_t seed = 0;
  std::uint64_t style = 0;  ///< Chooses which kinds of edit are likely, so that each walk has its own.
  int edits = 1;
  bool stays_placed = false;
  Aim aim = Aim::Vary;
  bool is_of_a_model = false;  ///< Whether a piece may take longer to run, as one tile's share of a real model does.
  std::uint64_t place = 0;     ///< Chooses the site, with the seed. With another, the same edits are made elsewhere.
};

/// Nothing if the edits left no safe program. Junk is worked out on one run, so a result may still be unsafe.
/// `edited` is told where the last edit was made.
std::optional<Program> grown(const Program& program, const Focus& focus, const Growth& growth, Focus* edited = nullptr);

/// A few related steps around one of the focus, with the host standing in for the rest.
std::optional<Program> piece_of(const Program& program, const Focus& focus, const Growth& growth);

}  // namespace tileproof
