#include <algorithm>

#include "compiler/ir/attempt.h"
#include "compiler/kernels/steps.h"
#include "props/generators/edits/slices.h"
#include "props/shrink/shrink.h"

namespace tileproof {
namespace {

/// The first write after this one that is made from its buffer.
std::optional<Write> next_write(const TileProgram& program, const Write& write) {
  const auto is_written = [&](const Span& span) {
    return resolve(program, span.buffer).root == resolve(program, write.buffer).root;
  };
  for (std::size_t step = write.step + 1; step < program.steps.size(); ++step) {
    if (const auto* exchange = std::get_if<Exchange>(&program.steps[step])) {
      const auto send = std::ranges::find_if(exchange->sends, is_written, &Send::from);
      if (send != exchange->sends.end()) return Write{step, send->to[0].buffer};
    } else if (const Accesses touched = accesses(program, program.steps[step]);
               std::ranges::any_of(touched.reads, is_written)) {
      return Write{step, touched.writes[0].buffer};
    }
  }
  return std::nullopt;
}

/// Slices to the buffer of this write, and then to those that are made from it in turn.
std::vector<TileEdit> slices_from(const TileProgram& program, std::optional<Write> write) {
  constexpr std::size_t kMostHops = 4;
  std::vector<TileEdit> edits;
  for (int kernels = 0; write && edits.size() < kMostHops; write = next_write(program, *write)) {
    kernels += std::holds_alternative<Call>(program.steps[write->step]) ? 1 : 0;
    edits.push_back(slice_edit(write->buffer, kernels));
  }
  return edits;
}

/// The tile of the first buffer that the two programs declare differently. Placement itself is no difference.
std::optional<Tile> first_redeclared(const TileProgram& program, const TileProgram& other) {
  const auto names = buffers_by_name(other);
  const bool by_address = is_placed(program) == is_placed(other);
  for (const Buffer& ours : program.buffers) {
    const auto same = names.find(ours.name);
    if (same == names.end()) continue;
    const Buffer& theirs = other[same->second];
    const auto offset = [](const Buffer& buffer) { return buffer.view ? buffer.view->offset : 0; };
    if (ours.storage != theirs.storage || offset(ours) != offset(theirs) ||
        (by_address && ours.address != theirs.address))
      return ours.tile;
  }
  return std::nullopt;
}

std::optional<Case> edited(Case content, const TileEdit& edit) {
  return unless_refused([&] {
    edit_case(content, edit);
    return std::move(content);
  });
}

}  // namespace

void offer_cuts(const Case& content, const TileProgram& other, const std::string& focus,
                const std::function<bool(const Case&)>& take) {
  const auto offer = [&](const Case& whole, const std::vector<TileEdit>& edits) {
    return std::ranges::any_of(edits, [&](const TileEdit& edit) {
      const std::optional<Case> cut = edited(whole, edit);
      if (!cut || find_defect(cut->program) || (cut->target && find_defect(*cut->target))) return false;
      Case unplaced = *cut;
      remove_addresses(unplaced);
      return take(unplaced) || (unplaced != *cut && take(*cut));
    });
  };
  const auto& program = std::get<TileProgram>(content.program);
  const std::optional<Write> ours = first_own_write(program, other);
  if (offer(content, slices_from(program, ours))) return;

  // A slice follows names. A fault that goes through shared addresses needs the whole story of its tile.
  std::vector<Tile> suspects;
  const auto suspect = [&](Tile tile) {
    if (std::ranges::count(suspects, tile) == 0) suspects.push_back(tile);
  };
  if (ours) suspect(program[ours->buffer].tile);
  if (const auto theirs = first_own_write(other, program)) suspect(other[theirs->buffer].tile);
  if (const auto tile = first_redeclared(program, other)) suspect(*tile);
  if (const auto shown = std::ranges::find(other.buffers, focus, &Buffer::name); shown != other.buffers.end())
    suspect(shown->tile);
  for (const Tile tile : suspects) {
    const std::optional<Case> alone = edited(content, [tile](TileProgram& whole) { keep_tile(whole, tile); });
    if (alone && offer(*alone, ending_edits(std::get<TileProgram>(alone->program), tile))) return;
  }
}

}  // namespace tileproof
