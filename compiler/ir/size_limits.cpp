// Counts are doubles, which no product of extents and trips overflows, and which are exact up to every limit.
#include "compiler/ir/size_limits.h"

#include <fmt/format.h>

#include <algorithm>

namespace tileproof {
namespace {

constexpr Bytes kLarge = Bytes{1} << 26;
constexpr std::int64_t kMaxFedElements = std::int64_t{1} << 32;
constexpr std::int64_t kMaxComputedElements = std::int64_t{1} << 36;
constexpr std::int64_t kMaxExecutedSteps = std::int64_t{1} << 28;
constexpr std::int64_t kMaxEvents = std::int64_t{1} << 27;

double real(auto count) { return static_cast<double>(count); }

Bytes tile_bytes(const Machine& machine) { return machine.sram_end - machine.sram_begin; }

/// How many of the runs hold one of `count` indices, which begin at `first` and lie `step` apart.
std::int64_t runs_met(const Shape& runs, std::int64_t first, std::int64_t count, std::int64_t step = 1) {
  if (step < 0) return runs_met(runs, first + (count - 1) * step, count, -step);
  std::int64_t met = 0;
  std::int64_t end = 0;
  for (auto run = runs.begin(); run != runs.end() && count > 0; ++run) {
    end += *run;
    if (first >= end) continue;
    const std::int64_t inside = ceil_div(end - first, step);
    first += inside * step;
    count -= inside;
    ++met;
  }
  return met;
}

/// A reshape moves each row apart, behind the axes that both shapes begin with.
double reshaped_rows(const Shape& from, const Shape& to) {
  const auto [in_from, in_to] = std::mismatch(from.begin(), from.end() - 1, to.begin(), to.end() - 1);
  return real(std::max(element_count({in_from, from.end() - 1}), element_count({in_to, to.end() - 1})));
}

/// Each pair of parts that share an element takes a copy or a send. A broadcast's may be one multicast.
double least_steps_of_move(const Graph& graph, const Op& move) {
  const Shape& shape = move.type.shape;
  if (move.kind == OpKind::Reshape) return reshaped_rows(graph[move.operands[0]].type.shape, shape);
  if (move.kind == OpKind::Broadcast || !move.layout) return 0;
  Shape corner = move.kind == OpKind::Pad ? move.before : Shape(shape.size(), 0);
  double steps = 0;
  for (const ValueId operand : move.operands) {
    const Op& source = graph[operand];
    if (!source.layout) return 0;
    double pairs = 1;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      const std::size_t from = move.kind == OpKind::Transpose ? move.perm[axis] : axis;
      const Shape& runs = source.layout->parts[from];
      const bool slices = move.kind == OpKind::Slice;
      const std::int64_t count = slices ? shape[axis] : source.type.shape[from];
      pairs *= real(std::max(slices ? runs_met(runs, move.start[axis], count, move.step[axis]) : std::ssize(runs),
                             runs_met(move.layout->parts[axis], corner[axis], count)));
    }
    steps += pairs;
    if (move.kind == OpKind::Concat) corner[move.axis] += source.type.shape[move.axis];
  }
  return steps;
}

template <typename Weight>
double executed(const TileProgram& program, const Weight& of_exchange) {
  std::vector<double> trips{1};
  double total = 0;
  for (const Step& step : program.steps) {
    if (const auto* repeat = std::get_if<Repeat>(&step)) {
      trips.push_back(trips.back() * real(repeat->trips));
    } else if (std::holds_alternative<End>(step)) {
      trips.pop_back();
    } else {
      const auto* exchange = std::get_if<Exchange>(&step);
      total += trips.back() * (exchange == nullptr ? 1 : real(of_exchange(*exchange)));
    }
  }
  return total;
}

}  // namespace

void require_at_most(double count, std::int64_t most, std::string_view what) {
  if (count <= real(most)) return;
  throw InputError(fmt::format("the program asks for {:.0f} {} or more, and the limit is {}", count, what, most));
}

void require_room(const Graph& graph) {
  const Bytes sram = graph.machine.tiles * tile_bytes(graph.machine);
  for (const Op& op : graph.ops) {
    if (const Bytes size = logical_bytes(op.type); size > std::max(sram, kLarge)) {
      throw DoesNotFit(fmt::format("the program does not fit: {} needs {} bytes, and all tiles together have {}",
                                   op.name, size, sram));
    }
  }
}

void require_room(const TileProgram& program) {
  const Bytes sram = tile_bytes(program.machine);
  for (const Buffer& buffer : program.buffers) {
    if (const Bytes size = allocated_bytes(buffer.storage); !buffer.view && size > std::max(sram, kLarge)) {
      throw DoesNotFit(fmt::format("the program does not fit: {} needs {} bytes, and tile {} has {}", buffer.name, size,
                                   buffer.tile, sram));
    }
  }
}

void require_lowerable(const Graph& graph) {
  double buffers = 0;
  double steps = 0;
  for (const Op& op : graph.ops) {
    if (!has_value(op.kind)) continue;
    const double shards = op.layout ? real(op.layout->tiles.size()) : 1;
    buffers += shards;
    if (op.kind == OpKind::Sum && op.stage > 0) {
      const double stacks = shards * real(ceil_div(contributor_count(graph, op) - 1, op.stage));
      buffers += stacks;
      steps += stacks;
    }
    if (is_move(op.kind)) steps += least_steps_of_move(graph, op);
  }
  require_at_most(buffers, kMaxLoweredBuffers, "buffers");
  require_at_most(steps, kMaxLoweredSteps, "steps");
}

void require_runnable(const Graph& graph) {
  std::vector<double> trips{1};
  double fed = 0;
  double computed = 0;
  double steps = 0;
  for (const Op& op : graph.ops) {
    if (op.kind == OpKind::Repeat) trips.push_back(trips.back() * real(op.trips));
    if (op.kind == OpKind::End) trips.pop_back();
    if (!has_value(op.kind)) continue;
    (is_source(op.kind) ? fed : computed) += trips.back() * real(element_count(op.type.shape));
    steps += trips.back();
  }
  require_at_most(fed, kMaxFedElements, "elements of inputs and parameters");
  require_at_most(computed, kMaxComputedElements, "computed elements");
  require_at_most(steps, kMaxExecutedSteps, "executed steps");
}

void require_runnable(const TileProgram& program) {
  double fed = 0;
  for (const Port& port : program.inputs) fed += real(element_count(port.type.shape));
  require_at_most(fed, kMaxFedElements, "elements of inputs and parameters");
  const auto sends = [](const Exchange& exchange) { return std::max<std::size_t>(1, exchange.sends.size()); };
  require_at_most(executed(program, sends), kMaxExecutedSteps, "executed steps");
}

void require_recordable(const TileProgram& program, Tile tiles) {
  require_at_most(executed(program, [&](const Exchange&) { return tiles; }), kMaxEvents, "events on its timeline");
}

}  // namespace tileproof
