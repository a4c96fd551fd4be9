#include "sim/simulator.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "compiler/ir/text.h"
#include "sim/schedule.h"
#include "sim/thread_pool.h"

namespace tileproof::sim {
namespace {

std::uint64_t junk_for(Assumptions assumptions, std::uint64_t junk) {
  if (!assumptions.finite_scratch) return junk;
  for (int shift = 0; shift < 64; shift += 16) {
    if ((junk >> shift & 0x7C00) == 0x7C00) junk &= ~(std::uint64_t{0x4000} << shift);
  }
  return junk;
}

void check_tensor(const Port& port, const HostTensor& tensor) {
  if (tensor.type != port.type) {
    throw InputError(fmt::format("'{}' is {}, but was given {}", port.name, to_text(port.type), to_text(tensor.type)));
  }
  const Bytes size = element_count(port.type.shape) * element_bytes(port.type.element);
  if (std::ssize(tensor.bytes) != size) {
    throw InputError(fmt::format("'{}' takes {} bytes, but was given {}", port.name, size, tensor.bytes.size()));
  }
}

}  // namespace

struct Simulator::State {
  State(const TileProgram& placed, Options options)
      : program(placed),
        sram(placed, junk_for(placed.assumptions, options.junk)),
        schedule(make_schedule(placed, sram)) {
    const int threads = std::max(1, std::min(options.threads, static_cast<int>(schedule.most_strands)));
    scratch = HostMemory(threads * schedule.scratch_bytes);
    if (threads > 1) pool.emplace(threads);
    // Only here, and not with each load of tensors: a later run relies on the one before it for these zeros.
    for (const Span& span : placed.kept) {
      if (is_empty(span)) continue;
      std::uint8_t* const first = sram.locate(span, 1).first;
      for (std::int64_t row = 0; row < span.rows; ++row) std::fill_n(first + row * span.pitch, span.width, 0);
    }
  }

  /// `trip` is that of the outermost loop, if the stages lie in one.
  void run_stages(Slice stages, std::optional<std::int64_t> trip, const VectorKernels& kernels) {
    for (std::size_t at = stages.begin; at < stages.end;) {
      if (const auto* loop = std::get_if<Loop>(&schedule.stages[at])) {
        for (std::int64_t own = 0; own < loop->trips; ++own)
          run_stages({at + 1, loop->end}, trip.value_or(own), kernels);
        at = loop->end;
      } else {
        run_superstep(std::get<Superstep>(schedule.stages[at++]), trip.value_or(0), kernels);
      }
    }
  }

  void run_superstep(const Superstep& superstep, std::int64_t trip, const VectorKernels& kernels) {
    const std::size_t end = schedule.strands[superstep.strands.end - 1].end;
    const auto run_strand = [&](std::size_t item, int thread) {
      std::int64_t saturated_here = 0;
      Context context{kernels, trip, scratch.data() + thread * schedule.scratch_bytes, saturated_here, {}};
      const Slice strand = schedule.strands[superstep.strands.begin + item];
      for (std::size_t at = strand.begin; at < strand.end; ++at) {
        context.later = std::span(schedule.calls).subspan(at + 1, end - at - 1);
        run_call(schedule.calls[at], context);
      }
      if (saturated_here != 0) saturated += saturated_here;
    };
    const std::size_t count = superstep.strands.end - superstep.strands.begin;
    if (pool && count > 1) return pool->for_each(count, run_strand);
    for (std::size_t item = 0; item < count; ++item) run_strand(item, 0);
  }

  const TileProgram& program;
  Sram sram;
  Schedule schedule;
  HostMemory scratch;
  std::atomic<std::int64_t> saturated = 0;
  std::optional<ThreadPool> pool;
};

Simulator::Simulator(const TileProgram& placed, Options options) : state_(std::make_unique<State>(placed, options)) {}
Simulator::~Simulator() = default;

void Simulator::load(const Tensors& tensors) {
  const TileProgram& program = state_->program;
  for (const Port& port : program.inputs) {
    if (const auto given = tensors.find(port.name); given != tensors.end()) check_tensor(port, given->second);
  }
  for (const Port& port : program.inputs) {
    const auto given = tensors.find(port.name);
    if (given == tensors.end()) continue;
    const Storage whole = dense_storage(port.type.element, port.type.shape);
    for (const Shard& shard : port.shards) {
      const Storage& storage = program[shard.buffer].storage;
      std::uint8_t* const first = state_->sram.locate(shard.buffer, 1).first;
      if (padding_of(port) && storage.logical != storage.physical) {
        set_bytes(first, port.pattern, physical_bytes(storage));
      }
      Rearrangement(storage, {}, whole, shard.origin, storage.logical).apply(first, given->second.bytes.data());
    }
  }
}

void Simulator::run() {
  state_->saturated = 0;
  state_->run_stages({0, state_->schedule.stages.size()}, std::nullopt, vector_kernels());
}

std::int64_t Simulator::saturated() const { return state_->saturated; }

Tensors Simulator::outputs() const {
  const TileProgram& program = state_->program;
  Tensors tensors;
  for (const Port& port : program.outputs) {
    const Storage whole = dense_storage(port.type.element, port.type.shape);
    HostTensor& tensor = tensors[port.name] = {port.type, std::vector<std::uint8_t>(physical_bytes(whole))};
    for (const Shard& shard : port.shards) {
      const Storage& storage = program[shard.buffer].storage;
      Rearrangement(whole, shard.origin, storage, {}, storage.logical)
          .apply(tensor.bytes.data(), state_->sram.locate(shard.buffer, 1).first);
    }
  }
  return tensors;
}

std::span<const std::uint8_t> Simulator::bytes(BufferId buffer) const {
  const Bytes size = state_->sram.size(buffer);
  return {state_->sram.locate(plain_span(buffer, 0, size), 1).first, static_cast<std::size_t>(size)};
}

}  // namespace tileproof::sim
