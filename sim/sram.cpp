#include "sim/sram.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "compiler/ir/text.h"

namespace tileproof::sim {

static_assert(std::endian::native == std::endian::little, "kernels read SRAM as host integers");

Sram::Sram(const TileProgram& placed, std::uint64_t junk) : program_(placed), windows_(placed.buffers.size()) {
  if (!placed.buffers.empty() && !is_placed(placed)) throw InternalError("the simulator needs a placed program");
  const Bytes total = round_up(lay_out_buffers(), kCacheLineBytes);
  for (std::size_t index = 0; index < windows_.size(); ++index) {
    const Buffer& buffer = placed.buffers[index];
    if (!buffer.view) continue;
    const Window& parent = windows_[index_of(buffer.view->parent)];
    windows_[index] = {parent.begin + buffer.view->offset, allocated_bytes(buffer.storage),
                       parent.step + buffer.view->step, parent.root};
  }
  memory_ = HostMemory(total);
  std::uint64_t line[kCacheLineBytes / sizeof junk];
  std::ranges::fill(line, junk);
  std::uint8_t* const data = memory_.data();
  for (Bytes at = 0; at < total; at += kCacheLineBytes) std::memcpy(data + at, line, sizeof line);
}

Bytes Sram::lay_out_buffers() {
  struct Root {
    Tile tile;
    Bytes address;
    std::size_t index;
    auto operator<=>(const Root&) const = default;
  };
  std::vector<Root> roots;
  roots.reserve(windows_.size());
  for (std::size_t index = 0; index < windows_.size(); ++index) {
    const Buffer& buffer = program_.buffers[index];
    if (!buffer.view) roots.push_back({buffer.tile, *buffer.address, index});
  }
  std::ranges::sort(roots);

  // Host offset minus tile address. It is a whole number of cache lines, which keeps both the phase of the junk
  // pattern and the alignment of operands.
  Bytes shift = 0;
  Bytes total = 0;
  Tile tile = -1;
  for (const Root& root : roots) {
    if (root.tile != tile || root.address + shift > total) {
      shift = round_up(total, kCacheLineBytes) - round_down(root.address, kCacheLineBytes);
      tile = root.tile;
    }
    const Bytes begin = root.address + shift;
    const Bytes size = allocated_bytes(program_.buffers[root.index].storage);
    windows_[root.index] = {begin, size, 0, {begin, begin + size}};
    total = std::max(total, begin + size);
  }
  return total;
}

Location Sram::locate(const Span& span, std::int64_t trips) const {
  const Window& window = windows_[index_of(span.buffer)];
  const auto fits = [&] {
    if (span.offset < 0 || span.width <= 0 || span.rows <= 0 || span.pitch < span.width) return false;
    if (span.offset > window.size || span.width > window.size) return false;
    Bytes last_row = 0;
    if (__builtin_mul_overflow(span.rows - 1, span.pitch, &last_row) || last_row > window.size) return false;
    return end_of(span) <= window.size && window.begin + (trips - 1) * window.step + end_of(span) <= window.root.end;
  };
  if (!fits()) {
    throw InternalError(fmt::format("the simulator cannot bind {}: it leaves its buffer", to_text(program_, span)));
  }
  return {memory_.data() + window.begin + span.offset, window.step};
}

Location Sram::locate(BufferId buffer, std::int64_t trips) const { return locate(whole_span(program_, buffer), trips); }

}  // namespace tileproof::sim
