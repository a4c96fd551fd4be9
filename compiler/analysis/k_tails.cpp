#include "compiler/analysis/k_tails.h"

#include <algorithm>

#include "compiler/analysis/fill_readers.h"
#include "compiler/ir/formula.h"
#include "compiler/ir/pattern.h"
#include "compiler/ir/step_queries.h"
#include "compiler/kernels/strides.h"

namespace tileproof {
namespace {

struct Candidate {
  TailClear clear{};
  bool meets_zeros = true;
};

/// A GEMM that a candidate relies on to multiply by zero from this K on.
struct Reliance {
  std::size_t fill = 0;
  std::int64_t first_lane = 0;
};

class TailFinder {
 public:
  TailFinder(const TileProgram& program, const PassContext& context)
      : program_(program), context_(context), readers_(program) {}

  std::vector<TailClear> run() && {
    for (std::size_t step = 0; step < program_.steps.size(); ++step) {
      if (const auto* fill = std::get_if<Fill>(&program_.steps[step])) consider(step, footprint(program_, fill->span));
    }
    if (candidates_.empty()) return {};
    KnownBytes known(program_);
    known.run([&](std::size_t step) {
      if (const auto found = reliances_.find(step); found != reliances_.end())
        check_weights(known, step, found->second);
      const auto found = candidates_.find(step);
      if (found != candidates_.end()) perhaps_clear(known, found->second.clear);
      return found == candidates_.end();
    });
    std::vector<TailClear> clears;
    for (auto& [step, candidate] : candidates_) {
      if (context_.holds("zero-weights", candidate.meets_zeros)) clears.push_back(std::move(candidate.clear));
    }
    return clears;
  }

 private:
  void consider(std::size_t step, const Footprint& where) {
    if (where.step != 0 || !std::get<Fill>(program_.steps[step]).value.is_zero()) return;
    TailClear clear{step};
    std::vector<std::pair<std::size_t, std::int64_t>> gemms;
    const auto is_a_k_tail = [&](const FillRead& read) {
      const Storage& storage = program_[read.reader.where.span.buffer].storage;
      const bool in_tail = read.first_k >= storage.logical.back();
      if (in_tail) gemms.emplace_back(read.reader.step, *read.first_k);
      clear.reads.push_back({read.bytes, storage.element.format});
      return context_.holds("only-a-k-tail", in_tail);
    };
    if (!readers_.all_spare(step, context_, is_a_k_tail) || clear.reads.empty()) return;
    for (const auto& [gemm, lane] : gemms) reliances_[gemm].push_back({step, lane});
    candidates_[step] = {std::move(clear)};
  }

  /// In the padded columns too, so that no bit of the result changes.
  void check_weights(const KnownBytes& known, std::size_t gemm, const std::vector<Reliance>& reliances) {
    const BufferId weights = std::get<Call>(program_.steps[gemm]).operands[1];
    const Storage& storage = program_[weights].storage;
    for (const Reliance& reliance : reliances) {
      const ByteSet tail =
          box_bytes(storage, storage.physical) - box_bytes(storage, {reliance.first_lane, storage.physical[1]});
      if (known.in(weights, tail) != kOnlyZero) candidates_[reliance.fill].meets_zeros = false;
    }
  }

  /// Whether the clear stays or goes, its readers find values or zeros. The rest of it may be what it was.
  void perhaps_clear(KnownBytes& known, TailClear& clear) const {
    const MemoryId memory = footprint(program_, std::get<Fill>(program_.steps[clear.step]).span).memory;
    for (TailRead& read : clear.reads) read.stale |= known.at(memory, read.bytes);
    for (const TailRead& read : clear.reads) known.set(memory, read.bytes, values_of(read.format));
  }

  const TileProgram& program_;
  const PassContext& context_;
  FillReaders readers_;
  std::map<std::size_t, Candidate> candidates_;             ///< By the step of the fill.
  std::map<std::size_t, std::vector<Reliance>> reliances_;  ///< By the step of the GEMM.
};

/// Zero padding divided by zero padding is NaN, and a formula may make anything of it.
bool may_spoil_zeros(const TileProgram& program, const Step& step) {
  if (const auto* opaque = std::get_if<Opaque>(&step)) return formula_of(program.machine, opaque->name) != nullptr;
  return call_of(step, {Kernel::Div}) != nullptr;
}

}  // namespace

std::vector<TailClear> find_tail_clears(const TileProgram& program, const PassContext& context) {
  return has_fill(program) ? TailFinder(program, context).run() : std::vector<TailClear>{};
}

bool is_all_f16(const TileProgram& program) {
  return std::ranges::all_of(program.buffers, [](const Buffer& buffer) { return buffer.storage.element == kF16; });
}

bool stores_non_finite(const TileProgram& program) {
  return names_non_finite_f16(program) ||
         std::ranges::any_of(program.steps, [&](const Step& step) { return may_spoil_zeros(program, step); });
}

}  // namespace tileproof
