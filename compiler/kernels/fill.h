// The fill kernel: what it accepts, how six workers share it, and what it costs.
#pragma once

#include <algorithm>

#include "compiler/ir/tile_program.h"

namespace tileproof {

constexpr Bytes kFillWordBytes = 8;
constexpr int kWorkers = 6;

///     RowsPerWorker        SharedRows, and Contiguous with its one row
///     000000000000         001122334455
///     111111111111         001122334455
///     222222222222         001122334455
enum class Arrangement { Contiguous, RowsPerWorker, SharedRows };

Cycles fill_cycles(Arrangement arrangement, std::int64_t rows, std::int64_t words);

/// The contiguous kernel for one row; otherwise the cheaper of the other two.
Arrangement cheapest_arrangement(std::int64_t rows, std::int64_t words);

/// In the cheapest arrangement. An empty span makes no call.
Cycles fill_cycles(const Span& span);

struct FillCall {
  Bytes address = 0;
  std::int64_t words = 0;  ///< In each row.
  std::int64_t rows = 0;
  Bytes pitch = 0;
  Arrangement arrangement{};
  bool operator==(const FillCall&) const = default;
};

enum class FillRefusal { Negative, Misaligned, RowsOverlap, Overflow, OutsideView };

/// Binds `range` of a view that lies at `address` and has `size` bytes. An empty range binds to a call of no rows.
std::variant<FillCall, FillRefusal> bind_fill(const Span& range, Bytes address, Bytes size);

/// One worker clears words [first_word, end_word) of `rows` rows, `row_step` apart, from `first_row`.
template <typename Int>
struct WorkerShare {
  Int first_row, row_step, rows, first_word, end_word;
};

/// A template, so that the prover can put symbols through the very arithmetic that the simulator runs.
template <typename Int>
WorkerShare<Int> worker_share(Arrangement arrangement, const Int& rows, const Int& words, int worker) {
  using std::min;
  const Int zero = rows * 0;
  if (arrangement == Arrangement::RowsPerWorker) {
    return {zero + worker, zero + kWorkers, (rows + (kWorkers - 1 - worker)) / kWorkers, zero, words};
  }
  const Int piece = (words + (kWorkers - 1)) / kWorkers;
  return {zero, zero + 1, rows, min(piece * worker, words), min(piece * (worker + 1), words)};
}

}  // namespace tileproof
