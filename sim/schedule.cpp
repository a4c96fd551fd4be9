#include "sim/schedule.h"

#include <algorithm>
#include <span>

#include "compiler/ir/step_queries.h"
#include "compiler/kernels/steps.h"

namespace tileproof::sim {
namespace {

/// `steps` begin with an exchange. Returns what the superstep of its receivers may write.
ByteSet written_while_receiving(const Sram& sram, std::span<const Step> steps) {
  const auto ends_superstep = [](const Step& step) {
    return std::holds_alternative<Exchange>(step) || is_loop_marker(step);
  };
  std::vector<ByteRange> written;
  for (const Step& step : std::span(steps.begin(), std::ranges::find_if(steps.subspan(1), ends_superstep))) {
    for_each_named_buffer(step, [&](BufferId buffer, bool is_write) {
      if (is_write && (written.empty() || written.back() != sram.root_of(buffer)))
        written.push_back(sram.root_of(buffer));
    });
  }
  return ByteSet(std::move(written));
}

bool overlaps(const ByteSet& bytes, ByteRange range) {
  const auto next = std::ranges::upper_bound(bytes.ranges(), range.begin, {}, &ByteRange::end);
  return next != bytes.ranges().end() && next->begin < range.end;
}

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
  /// Where the receivers of a send find its rows.
  struct Source {
    const Send* send;
    Location first;
    Bytes pitch;
  };

  /// Sends start on cache lines of their own, so that threads do not write to the same one.
  static Bytes wire_bytes(const Send& send) { return round_up(send.from.rows * send.from.width, kCacheLineBytes); }

  /// Chooses the sends that go by wire. Makes the two wires, each as long as the longest exchange that will use it, and
  /// room for the calls.
  void reserve() {
    std::array<Bytes, 2> longest{};
    std::size_t calls = program_.steps.size();
    std::size_t wire = 0;
    for (std::size_t at = 0; at < program_.steps.size(); ++at) {
      const auto* exchange = std::get_if<Exchange>(&program_.steps[at]);
      if (exchange == nullptr) continue;
      const ByteSet written = written_while_receiving(sram_, std::span(program_.steps).subspan(at));
      Bytes total = 0;
      for (const Send& send : exchange->sends) {
        if (is_empty(send.from)) continue;
        sram_.locate(send.from, 1);  // A span inside its buffer has a size that cannot overflow.
        const bool wired = overlaps(written, sram_.root_of(send.from.buffer));
        wired_.push_back(wired);
        if (wired) total += wire_bytes(send);
        calls += send.to.size() + (wired ? 1 : 0);
      }
      longest[wire] = std::max(longest[wire], total);
      wire = 1 - wire;
    }
    schedule_.wires = HostMemory(longest[0] + longest[1]);
    // Like SRAM, the wires are mapped now, so that no run waits for the system to find pages.
    std::fill_n(schedule_.wires.data(), longest[0] + longest[1], 0);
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
    std::vector<Source> sources;
    sources.reserve(exchange.sends.size());
    Location wire{wires_[0]};
    for (const Send& send : exchange.sends) {
      const Span& from = send.from;
      if (is_empty(from)) continue;
      const Location first = sram_.locate(from, trips_);
      if (wired_[next_send_++]) {
        add(program_[from.buffer].tile, BoundCopy{wire, first, {from.width, from.rows, from.width, from.pitch}, true});
        sources.push_back({&send, wire, from.width});
        wire.first += wire_bytes(send);
      } else {
        sources.push_back({&send, first, from.pitch});
      }
    }
    close_superstep();
    for (const auto& [send, first, pitch] : sources) {
      for (const Span& to : send->to) {
        if (to.rows != send->from.rows || to.width != send->from.width) {
          throw InternalError("the simulator cannot bind a send whose spans differ in shape");
        }
        add(program_[to.buffer].tile, BoundCopy{sram_.locate(to, trips_), first, {to.width, to.rows, to.pitch, pitch}});
      }
    }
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
  std::vector<bool> wired_;               ///< For each send of the program that is not empty.
  std::size_t next_send_ = 0;
  std::vector<BoundCall> pending_;
  std::vector<std::pair<Tile, std::size_t>> order_;
  std::vector<std::size_t> open_loops_;
  std::int64_t trips_ = 1;  ///< Of the outermost open loop.
};

}  // namespace

Schedule make_schedule(const TileProgram& program, const Sram& sram) { return Scheduler(program, sram).schedule(); }

}  // namespace tileproof::sim
