// The row kernels, block_softmax, merge and reduce_pack, bound to scratch.
#include <cstring>
#include <utility>

#include "compiler/kernels/families.h"
#include "sim/bound_call.h"
#include "sim/kernels/rows.h"

namespace tileproof::sim {
namespace {

constexpr Bytes kHalfBytes = element_bytes(kF16);
using Operands = BoundStaged::Operands;

/// Each sets `compute`, and returns how many floats of working space that needs.
std::int64_t bind_rows(BoundStaged::Stages& stages, const Shape& shape, const Call& call) {
  const std::int64_t width = shape.back();
  const std::int64_t rows = element_count(shape) / width;
  const std::int64_t group = rows_at_once(rows, width);
  stages.compute = [kernel = row_kernel(call.kernel), rows, width, group, epsilon = call.epsilon](
                       const VectorKernels& kernels, Operands operands, std::uint8_t* y, float* work) {
    for (std::int64_t row = 0; row < rows; row += group) {
      kernel(kernels, {y + row * width * kHalfBytes,
                       width,
                       {operands[1], operands[2]},
                       work,
                       epsilon,
                       std::min(group, rows - row)});
    }
  };
  return group * width;
}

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
  if (call.kernel != Kernel::ReducePack) return bind_rows(stages, first.logical, call);
  return bind_reduce(stages, element_count(first.physical), element_count(operand_storage(program, call, 1).physical));
}

}  // namespace

BoundStaged bind_staged(const TileProgram& program, const Sram& sram, const Call& call, std::int64_t trips) {
  const Storage& result = program[call.result].storage;
  const Storage& first = operand_storage(program, call, 0);
  const bool reduces = call.kernel == Kernel::ReducePack;
  // A row kernel changes its first operand in scratch, and its parameters are dense already.
  const bool by_rows = !reduces && description_of(call.kernel).reach != Reach::Blocks;
  auto stages = std::make_unique<BoundStaged::Stages>();
  const auto reserve = [&](Bytes bytes) {
    return std::exchange(stages->scratch_bytes, stages->scratch_bytes + round_up(bytes, kCacheLineBytes));
  };
  for (std::size_t index = 0; index < call.operands.size(); ++index) {
    stages->operands.at(index) = sram.locate(call.operands[index], trips);
    if (reduces || (by_rows && index > 0)) continue;
    const Storage& stored = operand_storage(program, call, index);
    const Storage dense = dense_storage(kF16, stored.logical);
    stages->gathers.emplace_back(Packing(dense, stored), reserve(physical_bytes(dense)));
  }
  const Storage computed = reduces ? first : dense_storage(kF16, result.logical);
  stages->result = by_rows ? stages->gathers[0].second : reserve(physical_bytes(computed));
  const Packing& scatter = stages->scatter.emplace(result, computed);
  const std::int64_t floats = bind_compute(*stages, program, call);
  stages->work = reserve(std::max(floats * element_bytes(kF32), scatter.scratch_bytes()));
  return {sram.locate(call.result, trips), std::move(stages)};
}

void execute(const BoundStaged& call, const Context& context) {
  const BoundStaged::Stages& stages = *call.stages;
  std::uint8_t* const result = context.scratch + stages.result;
  std::uint8_t* const work = context.scratch + stages.work;
  Operands operands{};
  for (std::size_t index = 0; index < stages.operands.size(); ++index) {
    operands[index] = stages.operands[index].at(context.trip);
    if (index >= stages.gathers.size()) continue;
    const auto& [gather, place] = stages.gathers[index];
    gather.apply(context.kernels, context.scratch + place, operands[index], work);
    operands[index] = context.scratch + place;
  }
  stages.compute(context.kernels, operands, result, reinterpret_cast<float*>(work));
  context.saturated += stages.scatter->apply(context.kernels, call.y.at(context.trip), result, work);
}

}  // namespace tileproof::sim
