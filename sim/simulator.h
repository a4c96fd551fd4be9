// Runs a placed program as the hardware would: flat SRAM, bound kernel calls, and no shadow state.
#pragma once

#include <memory>
#include <span>

#include "compiler/ir/tile_program.h"

namespace tileproof::sim {

struct Options {
  int threads = 1;  ///< The caller's own included: with 1, no thread is ever started.
  /// What untouched memory holds: these eight bytes, little-endian, over and over from address 0. Under
  /// `finite_scratch`, each 16-bit half that is Inf or NaN first loses bit 14.
  std::uint64_t junk = ~0ULL;
};

/// Every byte of a result is the same for any number of threads and on every SIMD target.
class Simulator {
 public:
  /// The program must be well formed, have no static fault, and outlive the simulator. A step that would reach outside
  /// its buffers, or that its kernel does not take, throws InternalError here.
  Simulator(const TileProgram& placed, Options options);
  ~Simulator();

  /// Writes those of the program's inputs and parameters that `tensors` holds, and zeroes their padding if the host is
  /// bound to. No other byte changes. Throws InputError, having written nothing, if one has the wrong type.
  void load(const Tensors& tensors);

  /// Runs every step, on memory as the last `load` or `run` left it.
  void run();

  Tensors outputs() const;

  /// How many logical elements the kernels of the last run converted to FP8 from a magnitude of 248 * 2^scale or more.
  /// An infinity counts, and a NaN does not.
  std::int64_t saturated() const;

  /// The allocated bytes of a buffer, or of a view at trip 0. They stay in place for as long as the simulator lives.
  std::span<const std::uint8_t> bytes(BufferId buffer) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The instruction sets that are compiled in and that this CPU supports, best first.
std::vector<std::string> simd_targets();

/// Chooses one of them for every later `run` in this process. The empty string chooses the best. Throws InputError for
/// any other name.
void use_simd_target(const std::string& name);

}  // namespace tileproof::sim
