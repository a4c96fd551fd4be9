#include "smt/validate/walk/generic_trip.h"

namespace tileproof::smt {
namespace {

constexpr Piece junk(Bytes size) { return {BlobId::Junk, 0, size}; }

Key recipe_of(Store::Author author, const GenericLoop& loop) {
  Key recipe{author};
  append(recipe, loop);
  return recipe;
}

bool is_zero(Store& store, const Contents& contents) {
  return std::ranges::all_of(contents, [&](const Piece& piece) {
    Bytes zeros = 0;
    store.for_each_zero_range(piece, [&](Bytes begin, Bytes end) { zeros += end - begin; });
    return zeros == piece.size;
  });
}

/// The bytes of the regions, as ranges that are in order and apart.
std::vector<std::pair<Bytes, Bytes>> ranges_of(std::span<const Region> regions, Budget& budget) {
  std::vector<std::pair<Bytes, Bytes>> rows;
  for (const Region& region : regions) {
    budget.keep(region.rows * sizeof(rows.front()));
    for (std::int64_t row = 0; row < region.rows; ++row)
      rows.emplace_back(region.row_begin(row), region.row_begin(row) + region.width);
  }
  std::ranges::sort(rows);
  std::vector<std::pair<Bytes, Bytes>> joined;
  for (const auto& [begin, end] : rows) {
    if (joined.empty() || joined.back().second < begin) joined.emplace_back(begin, end);
    joined.back().second = std::max(joined.back().second, end);
  }
  budget.release(rows.size() * sizeof(rows.front()));
  return joined;
}

}  // namespace

Piece own_piece(const History& history, const Cell& cell, const Location& reader) {
  return cell.write && history.root_written(*cell.write) != reader.root ? junk(cell.piece.size) : cell.piece;
}

GenericTrip::GenericTrip(const TileProgram& program, std::span<const Step> body, GenericLoop loop,
                         const History& history, Store& store)
    : program_(program),
      loop_(loop),
      history_(history),
      store_(store),
      first_write_(history.size()),
      written_(history.memory_count()) {
  std::vector<std::vector<Region>> regions(written_.size());
  for_each_written(program, body, [&](const Span& span) {
    store.budget().tick();
    const Location location = locate(program, span.buffer, 0);
    regions[location.memory].push_back(region_of(span).shifted(location.address));
  });
  for (std::size_t memory = 0; memory < regions.size(); ++memory) {
    // Replicas follow one another, and are written alike.
    const bool is_replica = memory > 0 && regions[memory] == regions[memory - 1];
    written_[memory] = is_replica ? written_[memory - 1] : ranges_of(regions[memory], store.budget());
    store.budget().tick(written_[memory].size());
  }
}

void GenericTrip::for_each_part(std::size_t memory, const Cell& cell, const auto& visit) const {
  const Ranges& ranges = written_[memory];
  auto range = std::ranges::upper_bound(ranges, cell.begin, {}, &Ranges::value_type::second);
  for (Bytes at = cell.begin; at < cell.end();) {
    const bool is_written = range != ranges.end() && range->first <= at;
    Bytes end = cell.end();
    if (range != ranges.end()) end = is_written ? (range++)->second : range->first;
    const Cell part = cell.clipped(at, end);
    visit(part, is_written);
    at = part.end();
  }
}

Contents GenericTrip::read(const Access& from) {
  Contents contents;
  if (resolve(program_, from.buffer).step != 0) {
    const Piece all = stepping(from.buffer);
    store_.budget().tick(from.region.rows);
    for (std::int64_t row = 0; row < from.region.rows; ++row) {
      append(contents, all.slice(from.region.row_begin(row) - from.location.address, from.region.width));
    }
    return contents;
  }
  const std::size_t memory = from.location.memory;
  history_.for_each_cell(memory, from.region, [&](Cell cell) {
    cell.piece = own_piece(history_, cell, from.location);
    if (cell.piece.blob == BlobId::Junk || *cell.write >= first_write_) return append(contents, cell.piece);
    for_each_part(memory, cell, [&](const Cell& part, bool is_written) {
      append(contents, is_written ? carried(memory, part.begin, part.piece) : part.piece);
    });
  });
  return contents;
}

Piece GenericTrip::carried(std::size_t memory, Bytes address, Piece entry) {
  // The recurrence is one of whole elements.
  const Bytes size = store_.element_size(entry.blob);
  if (entry.offset % size != 0 || entry.size % size != 0) return junk(entry.size);
  if (places_.insert({memory, address, entry.blob, entry.offset, entry.size}).second) {
    store_.budget().keep(2 * sizeof(Place));
  }
  if (entry.blob == BlobId::Zero) return entry;
  Key recipe = recipe_of(Store::Carried, loop_);
  recipe.push_back(word(entry.blob));
  return store_.blob(recipe, size, [&] { return store_.terms().carried(loop_, store_.labels(entry.blob)); })
      .slice(entry.offset, entry.size);
}

/// All the bytes of a view. Where it passes over bytes that the loop writes, they are junk.
Piece GenericTrip::stepping(BufferId view) {
  if (const auto known = views_.find(view); known != views_.end()) return known->second;
  const Storage& storage = program_[view].storage;
  const Bytes size = element_bytes(storage.element);
  const auto contents_on = [&](std::int64_t trip) {
    const Location location = locate(program_, view, trip);
    Contents contents;
    history_.for_each_cell(location.memory, plain_region(location.address, allocated_bytes(storage)), [&](Cell cell) {
      cell.piece = own_piece(history_, cell, location);
      for_each_part(location.memory, cell, [&](const Cell& part, bool is_written) {
        append(contents, is_written ? junk(part.piece.size) : part.piece);
      });
    });
    return contents;
  };
  Key recipe = recipe_of(Store::Stepping, loop_);
  append_wide(recipe, size);
  for (std::int64_t trip = loop_.first; trip < loop_.trips; ++trip)
    recipe.push_back(store_.number_of(contents_on(trip)));
  return views_[view] = store_.blob(recipe, size, [&] {
    return across_trips(store_.terms(), loop_,
                        [&](std::int64_t trip) { return store_.elements(contents_on(trip), size); });
  });
}

void GenericTrip::check_write(const Access& to) const {
  for (std::int64_t row = 0; row < to.region.rows; ++row) {
    for_each_part(to.location.memory, {to.region.row_begin(row), junk(to.region.width)},
                  [](const Cell& /*part*/, bool is_written) {
                    if (!is_written) throw InternalError("a loop writes a byte that was taken to stay as it is");
                  });
  }
}

std::optional<Recurrence> GenericTrip::finish() {
  Recurrence recurrence;
  for (const Place& place : places_) {
    const Contents exit =
        history_.read({.location = {place.memory}, .region = plain_region(place.address, place.size)});
    const Bytes size = store_.element_size(place.blob);
    const bool kept = place.blob == BlobId::Zero
                          ? is_zero(store_, exit)
                          : recurrence.add(store_.elements({{place.blob, place.offset, place.size}}, size),
                                           store_.elements(exit, size), store_.terms(), store_.budget());
    if (!kept) return std::nullopt;
  }
  if (!recurrence.close(store_.budget())) return std::nullopt;
  return recurrence;
}

}  // namespace tileproof::smt
