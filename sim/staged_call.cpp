// block_softmax, merge and reduce_pack, bound to scratch.
#include <cstring>

#include "compiler/kernels/family.h"
#include "sim/bound_call.h"

namespace tileproof::sim {
namespace {

constexpr Bytes kHalfBytes = element_bytes(kF16);
using Operands = std::array<std::uint8_t*, 2>;

/// Each sets `compute`, and returns how many floats of working space that needs.
std::int64_t bind_block_softmax(BoundStaged::Stages& stages, const Shape& scores, const Shape& result, float scale) {
  const std::int64_t keys = scores.back();
  stages.compute = [keys, scale, rows = element_count(scores) / keys, pitch = result.back() * kHalfBytes](
                       const VectorKernels& kernels, Operands operands, std::uint8_t* y, float* work) {
    std::memset(y, 0, rows * pitch);
    for (std::int64_t row = 0; row < rows; ++row, y += pitch) {
      std::memcpy(y, operands[0] + row * keys * kHalfBytes, keys * kHalfBytes);
      block_softmax_row(kernels, {y, keys, {}, work}, scale, y + pitch - kRowStatistics * kHalfBytes);
    }
  };
  return keys;
}

std::int64_t bind_merge(BoundStaged::Stages& stages, const Shape& partials, float scale) {
  stages.compute = [blocks = partials[0], rows = partials[1], width = partials[2], scale](
                       const VectorKernels& kernels, Operands operands, std::uint8_t* y, float* work) {
    for (std::int64_t row = 0; row < rows; ++row) {
      const Bytes offset = row * width * kHalfBytes;
      merge_row(kernels, {y + offset, width, {}, work}, scale,
                {operands[0] + offset, operands[1] + row * kRowStatistics * kHalfBytes, blocks, rows});
    }
  };
  return 2 * partials[2] + 3 * partials[0];
}

std::int64_t bind_reduce(BoundStaged::Stages& stages, std::int64_t count, std::int64_t stacked) {
  stages.compute = [count, stacked](const VectorKernels& kernels, Operands operands, std::uint8_t* y, float*) {
    kernels.reduce(y, operands[0], operands[1], count, stacked / count, {});
  };
  return 0;
}

std::int64_t bind_compute(BoundStaged::Stages& stages, const TileProgram& program, const Call& call) {
  const Storage& first = operand_storage(program, call, 0);
  if (call.kernel == Kernel::Merge) return bind_merge(stages, first.logical, call.scale);
  if (call.kernel == Kernel::BlockSoftmax) {
    return bind_block_softmax(stages, first.logical, program[call.result].storage.logical, call.scale);
  }
  return bind_reduce(stages, element_count(first.physical), element_count(operand_storage(program, call, 1).physical));
}

}  // namespace

BoundStaged bind_staged(const TileProgram& program, const Sram& sram, const Call& call, std::int64_t trips) {
  const Storage& result = program[call.result].storage;
  const Storage& first = operand_storage(program, call, 0);
  const bool reduces = call.kernel == Kernel::ReducePack;
  auto stages = std::make_unique<BoundStaged::Stages>();
  const auto reserve = [&](Bytes bytes) {
    stages->offsets.push_back(stages->scratch_bytes);
    stages->scratch_bytes += round_up(bytes, kCacheLineBytes);
  };
  for (const BufferId operand : call.operands) {
    stages->operands.push_back(sram.locate(operand, trips));
    if (reduces) continue;
    const Storage dense = dense_storage(kF16, program[operand].storage.logical);
    stages->gathers.emplace_back(dense, program[operand].storage);
    reserve(physical_bytes(dense));
  }
  const Storage computed = reduces ? first : dense_storage(kF16, result.logical);
  reserve(physical_bytes(computed));
  const Packing& scatter = stages->scatter.emplace(result, computed);
  const std::int64_t floats = bind_compute(*stages, program, call);
  reserve(std::max(floats * element_bytes(kF32), scatter.scratch_bytes()));
  return {sram.locate(call.result, trips), std::move(stages)};
}

void execute(const BoundStaged& call, const Context& context) {
  const BoundStaged::Stages& stages = *call.stages;
  std::uint8_t* const result = context.scratch + stages.offsets.end()[-2];
  std::uint8_t* const work = context.scratch + stages.offsets.back();
  Operands operands{};
  for (std::size_t index = 0; index < stages.operands.size(); ++index) {
    operands[index] = stages.operands[index].at(context.trip);
    if (stages.gathers.empty()) continue;
    std::uint8_t* const dense = context.scratch + stages.offsets[index];
    stages.gathers[index].apply(context.kernels, dense, operands[index], work);
    operands[index] = dense;
  }
  stages.compute(context.kernels, operands, result, reinterpret_cast<float*>(work));
  context.saturated += stages.scatter->apply(context.kernels, call.y.at(context.trip), result, work);
}

}  // namespace tileproof::sim
