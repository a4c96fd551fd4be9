#include "smt/validate/finite_values.h"

#include "smt/validate/orders.h"

namespace tileproof::smt {
namespace {

/// The lowest K, from `least` on, from which every weight is a known zero.
std::int64_t first_zero_lane(const Storage& storage, const Contents& weights, std::int64_t least, Store& store) {
  const Labels slots = store.elements(weights, element_bytes(storage.element));
  std::int64_t lane = storage.physical[0];
  for (; lane > least; --lane) {
    store.budget().tick(storage.physical[1]);
    for (std::int64_t column = 0; column < storage.physical[1]; ++column) {
      if (slots.at(slot_of(storage, lane - 1, column)) != kZero) return lane;
    }
  }
  return lane;
}

Labels logical_elements(BlobId blob, const Storage& storage, Store& store) {
  const Labels slots = store.elements({{blob, 0, physical_bytes(storage)}}, element_bytes(storage.element));
  return gather(storage, slots, storage.logical, store.budget());
}

}  // namespace

void FiniteValues::add(Piece whole, const Storage& storage, Store& store) {
  // A blob's recipe holds its storage, so it never comes with two.
  if (made_.try_emplace(whole.blob, storage).second) store.budget().keep(2 * sizeof(Storage));
}

bool FiniteValues::is_finite(Piece element, Format format, Store& store) {
  const auto made = made_.find(element.blob);
  if (made == made_.end() || made->second.element.format != format || element.offset % element.size != 0 ||
      is_padding(made->second, element.offset) ||
      store.terms().has_junk(store.elements({element}, element.size).at(0).term)) {
    return false;
  }
  trusted_.insert(element.blob);
  return true;
}

void FiniteValues::cancel_k_tail(const TileProgram& program, const Call& call, std::vector<Contents>& inputs,
                                 Store& store) {
  if (call.kernel != Kernel::Gemm) return;
  const Storage& storage = program[call.operands[0]].storage;
  const std::int64_t depth = storage.physical.back();
  if (storage.logical.back() == depth) return;
  const std::int64_t first =
      first_zero_lane(program[call.operands[1]].storage, inputs[1], storage.logical.back(), store);
  if (first == depth) return;

  const Bytes size = element_bytes(storage.element);
  const std::int64_t lanes = panel_lanes(storage.element);
  const std::int64_t panel_slots = element_count(storage.physical) / depth * lanes;
  Contents cancelled;
  Bytes position = 0;
  for (Piece piece : inputs[0]) {
    while (piece.size > 0) {
      store.budget().tick();
      const std::int64_t slot = position / size;
      const bool in_tail = slot / panel_slots * lanes + slot % lanes >= first;
      // All the panels before the tail's are passed at once. An element that two pieces share is no whole value.
      const Bytes next = std::max(slot + 1, first / lanes * panel_slots) * size;
      const Piece part = piece.slice(0, is_named(piece.blob) ? piece.size : std::min(piece.size, next - position));
      const bool cancels = in_tail && part.size == size && is_finite(part, storage.element.format, store);
      append(cancelled, cancels ? Piece{BlobId::Zero, 0, size} : part);
      position += part.size;
      piece = piece.slice(part.size, piece.size - part.size);
    }
  }
  inputs[0] = std::move(cancelled);
}

bool FiniteValues::trusts_only(const FiniteValues& other, Store& store) const {
  return std::ranges::all_of(trusted_, [&](BlobId blob) {
    if (other.made_.contains(blob)) return true;
    const Storage& storage = made_.at(blob);
    const Labels values = logical_elements(blob, storage, store);
    return std::ranges::any_of(other.made_, [&](const auto& made) {
      return made.second.element.format == storage.element.format &&
             element_count(made.second.logical) == values.size() &&
             logical_elements(made.first, made.second, store) == values;
    });
  });
}

}  // namespace tileproof::smt
