// The SRAM of every tile. Only addresses that some buffer covers are backed by host memory, since no safe step can
// tell: buffers that overlap on their tile overlap in the same way here, and the gaps between them are closed up.
//
//     tile 0   ....[ a ]......[  b  ].....       host   [ a ][  b  ]c ][ d ]
//                                [ c   ]
//     tile 7   .........[ d ].............
#pragma once

#include "compiler/kernels/byte_set.h"
#include "sim/host_memory.h"

namespace tileproof::sim {

/// A byte of host memory that may move on with each trip of the outermost loop.
struct Location {
  std::uint8_t* first = nullptr;
  Bytes step = 0;

  std::uint8_t* at(std::int64_t trip) const { return first + trip * step; }
};

class Sram {
 public:
  /// Every byte starts as `junk`, which repeats from address 0 of each tile.
  Sram(const TileProgram& placed, std::uint64_t junk);

  /// Where a span starts. Throws InternalError unless it lies inside its buffer or view, and that inside its root on
  /// each of `trips` trips. The span must not be empty.
  Location locate(const Span& span, std::int64_t trips) const;

  /// The same for all the physical bytes of a buffer or view.
  Location locate(BufferId buffer, std::int64_t trips) const;

  /// The allocated bytes of a buffer or view.
  Bytes size(BufferId buffer) const { return windows_[index_of(buffer)].size; }

  /// All the host's bytes that a buffer or view can reach, on any trip. Two that may share a byte have ranges that
  /// overlap.
  ByteRange root_of(BufferId buffer) const { return windows_[index_of(buffer)].root; }

 private:
  /// A buffer or view, as offsets into `memory_`.
  struct Window {
    Bytes begin = 0;
    Bytes size = 0;
    Bytes step = 0;
    ByteRange root;
  };

  /// Gives each buffer its place, and returns the bytes that they need together.
  Bytes lay_out_buffers();

  const TileProgram& program_;
  std::vector<Window> windows_;
  HostMemory memory_;
};

}  // namespace tileproof::sim
