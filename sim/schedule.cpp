#include "sim/schedule.h"

#include <algorithm>

#include "compiler/kernels/steps.h"

namespace tileproof::sim {
namespace {

class Scheduler {
 public:
  Scheduler(const TileProgram& program, const Sram& sram) : program_(program), sram_(sram) {
    reserve();
    for (const Step& step : program.steps) {
      std::visit(Overloaded{[&](const Fill& fill) {
                              if (!is_empty(fill.span)) add_local(step, fill);
                            },
                            [&](const Copy& copy) {
                              if (!is_empty(copy.to) || !is_empty(copy.from)) add_local(step, copy);
                            },
                            [&](const Call& call) { add_local(step, call); },
                            [&](const Opaque& call) { add_local(step, call); },
                            [&](const Exchange& exchange) { add_exchange(exchange); },
                            [&](const Repeat& repeat) { open_loop(repeat); }, [&](const End&) { close_loop(); }},
                 step);
    }
    close_superstep();
  }

  Schedule schedule() && { return std::move(schedule_); }

 private:
  /// Sends start on cache lines of their own, so that threads do not write to the same one.
  static Bytes wire_bytes(const Send& send) { return round_up(send.from.rows * send.from.width, kCacheLineBytes); }

  /// Makes the two wires, each as long as the longest exchange that will use it, and room for the calls.
  void reserve() {
    std::array<Bytes, 2> longest{};
    std::size_t calls = program_.steps.size();
    std::size_t wire = 0;
    for (const Step& step : program_.steps) {
      const auto* exchange = std::get_if<Exchange>(&step);
      if (exchange == nullptr) continue;
      Bytes total = 0;
      for (const Send& send : exchange->sends) {
        if (is_empty(send.from)) continue;
        sram_.locate(send.from, 1);  // A span inside its buffer has a size that cannot overflow.
        total += wire_bytes(send);
        calls += 1 + send.to.size();
      }
      longest[wire] = std::max(longest[wire], total);
      wire = 1 - wire;
    }
    schedule_.wires = HostMemory(longest[0] + longest[1]);
    wires_ = {schedule_.wires.data(), schedule_.wires.data() + longest[0]};
    schedule_.calls.reserve(calls);
    pending_.reserve(calls);
    order_.reserve(calls);
  }

  void add(Tile tile, BoundCall call) {
    schedule_.scratch_bytes = std::max(schedule_.scratch_bytes, scratch_bytes(call));
    order_.emplace_back(tile, pending_.size());
    pending_.push_back(std::move(call));
  }

  template <typename Local>
  void add_local(const Step& step, const Local& local) {
    add(tile_of(program_, step), bind_call(program_, sram_, local, trips_));
  }

  void add_exchange(const Exchange& exchange) {
    const auto for_each_send = [&](const auto& visit) {
      Location wire{wires_[0]};
      for (const Send& send : exchange.sends) {
        if (is_empty(send.from)) continue;
        visit(send.from, send.to, wire);
        wire.first += wire_bytes(send);
      }
    };
    for_each_send([&](const Span& from, const std::vector<Span>&, Location wire) {
      add(program_[from.buffer].tile,
          BoundCopy{wire, sram_.locate(from, trips_), {from.width, from.rows, from.width, from.pitch}});
    });
    close_superstep();
    for_each_send([&](const Span& from, const std::vector<Span>& receivers, Location wire) {
      for (const Span& to : receivers) {
        if (to.rows != from.rows || to.width != from.width) {
          throw InternalError("the simulator cannot bind a send whose spans differ in shape");
        }
        add(program_[to.buffer].tile,
            BoundCopy{sram_.locate(to, trips_), wire, {to.width, to.rows, to.pitch, to.width}});
      }
    });
    std::swap(wires_[0], wires_[1]);
  }

  void open_loop(const Repeat& repeat) {
    close_superstep();
    if (open_loops_.empty()) trips_ = repeat.trips;
    open_loops_.push_back(schedule_.stages.size());
    schedule_.stages.emplace_back(Loop{repeat.trips});
  }

  void close_loop() {
    close_superstep();
    std::get<Loop>(schedule_.stages[open_loops_.back()]).end = schedule_.stages.size();
    open_loops_.pop_back();
    if (open_loops_.empty()) trips_ = 1;
  }

  /// Gathers the pending calls by tile, keeping the order of each tile's own.
  void close_superstep() {
    if (pending_.empty()) return;
    std::ranges::sort(order_);
    std::vector<Slice>& strands = schedule_.strands;
    const std::size_t first = strands.size();
    Tile current = -1;
    for (const auto& [tile, index] : order_) {
      if (tile != current) strands.push_back({schedule_.calls.size()});
      current = tile;
      schedule_.calls.push_back(std::move(pending_[index]));
      strands.back().end = schedule_.calls.size();
    }
    schedule_.stages.emplace_back(Superstep{{first, strands.size()}});
    schedule_.most_strands = std::max(schedule_.most_strands, strands.size() - first);
    pending_.clear();
    order_.clear();
  }

  const TileProgram& program_;
  const Sram& sram_;
  Schedule schedule_;
  std::array<std::uint8_t*, 2> wires_{};  ///< The next exchange uses the first.
  std::vector<BoundCall> pending_;
  std::vector<std::pair<Tile, std::size_t>> order_;
  std::vector<std::size_t> open_loops_;
  std::int64_t trips_ = 1;  ///< Of the outermost open loop.
};

}  // namespace

Schedule make_schedule(const TileProgram& program, const Sram& sram) { return Scheduler(program, sram).schedule(); }

}  // namespace tileproof::sim
