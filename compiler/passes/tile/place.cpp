#include "compiler/passes/tile/place.h"

#include <fmt/format.h>

#include <span>

#include "compiler/analysis/lifetimes.h"
#include "compiler/analysis/occupancy.h"
#include "compiler/cost/exchange_tables.h"
#include "compiler/ir/step_queries.h"
#include "compiler/target/loopback.h"

namespace tileproof {
namespace {

struct Request {
  BufferId buffer{};
  Bytes size = 0;
  Lifetime lifetime{};
  Bytes align = 0;
  Bytes tail = 0;
  bool needs_region1 = false;
  bool prefers_region1 = false;
  std::vector<BufferId> apart_from{};  ///< Shares no memory element with these.
  std::vector<BufferId> loops_with{};  ///< Nor with these, if that can be had.
};

/// What placement has to work with.
struct Site {
  TileProgram& program;
  Bytes floor = 0;  ///< The lowest address for a buffer.
};

Site site_of(TileProgram& program, Bytes tables) {
  return {program, program.machine.sram_begin + table_excess(tables)};
}

void add_loopback_rules(const TileProgram& program, const Exchange& exchange, std::vector<Request>& requests) {
  for (const Send& send : exchange.sends) {
    for (const Span& to : send.to) {
      if (!is_bound_loopback(program, to, send.from)) continue;
      Request& written = requests[index_of(resolve(program, to.buffer).root)];
      Request& read = requests[index_of(resolve(program, send.from.buffer).root)];
      if (written.buffer == read.buffer) continue;
      written.loops_with.push_back(read.buffer);
      read.loops_with.push_back(written.buffer);
    }
  }
}

void add_gemm_rules(const TileProgram& program, const Call& gemm, std::vector<Request>& requests,
                    const PassContext& context) {
  const auto request_of = [&](BufferId buffer) -> Request& {
    return requests[index_of(resolve(program, buffer).root)];
  };
  Request& output = request_of(gemm.result);
  Request& left = request_of(gemm.operands[0]);
  Request& right = request_of(gemm.operands[1]);
  if (!context.holds("no-gemm-alignment", false)) {
    for (Request* operand : {&output, &left, &right})
      operand->align = std::max(operand->align, program.machine.gemm_align);
  }
  if (!context.holds("no-access-tail", false)) left.tail = gemm_access_tail(program[gemm.operands[0]].storage.element);
  if (!program.machine.banks) return;
  right.prefers_region1 = true;
  if (!context.holds("any-region", !gemm_output_needs_region1(program, gemm))) output.needs_region1 = true;
  if (output.buffer == left.buffer) {
    throw DoesNotFit(
        fmt::format("a gemm's output and left operand are both views of {}, so they cannot be placed in "
                    "different memory elements",
                    program[left.buffer].name));
  }
  if (context.holds("any-element", false)) return;
  output.apart_from.push_back(left.buffer);
  left.apart_from.push_back(output.buffer);
}

/// The requests of each tile, in the order of their buffers.
std::vector<std::vector<Request>> gather_requests(const TileProgram& program, const PassContext& context) {
  const std::vector<Lifetime> lifetimes = find_lifetimes(program, context);
  std::vector<Request> requests;
  requests.reserve(program.buffers.size());
  for (std::size_t index = 0; index < program.buffers.size(); ++index) {
    requests.push_back(
        {buffer_id(index), allocated_bytes(program.buffers[index].storage), lifetimes[index], program.machine.align});
  }
  for (const Step& step : program.steps) {
    if (const Call* gemm = call_of(step, {Kernel::Gemm})) add_gemm_rules(program, *gemm, requests, context);
    if (const auto* exchange = std::get_if<Exchange>(&step)) add_loopback_rules(program, *exchange, requests);
  }
  std::vector<std::size_t> counts;
  for (const Buffer& buffer : program.buffers) {
    counts.resize(std::max<std::size_t>(counts.size(), buffer.tile + 1));
    counts[buffer.tile] += buffer.view ? 0 : 1;
  }
  std::vector<std::vector<Request>> by_tile(counts.size());
  for (std::size_t tile = 0; tile < counts.size(); ++tile) by_tile[tile].reserve(counts[tile]);
  for (Request& request : requests) {
    std::ranges::sort(request.loops_with);
    request.loops_with.erase(std::ranges::unique(request.loops_with).begin(), request.loops_with.end());
    if (!request.loops_with.empty() && context.holds("any-loopback", false)) request.loops_with.clear();
    if (const Buffer& buffer = program[request.buffer]; !buffer.view)
      by_tile[buffer.tile].push_back(std::move(request));
  }
  return by_tile;
}

/// The lowest address from `floor` at which the request meets none of the sorted ranges.
std::optional<Bytes> first_fit(const Request& request, const std::vector<AddressRange>& taken, Bytes floor,
                               Bytes ceiling) {
  Bytes address = round_up(floor, request.align);
  for (const AddressRange& range : taken) {
    if (address + request.size <= range.begin) break;
    address = std::max(address, round_up(range.end, request.align));
  }
  return address + request.size + request.tail <= ceiling ? std::optional(address) : std::nullopt;
}

bool place_in_order(const Site& site, const std::vector<Request>& requests, bool heed_preferences) {
  TileProgram& program = site.program;
  const Machine& machine = program.machine;
  const Bytes region1 = machine.banks ? std::max(machine.banks->region1, site.floor) : site.floor;
  std::vector<AddressRange> taken;
  taken.reserve(requests.size());
  Occupancy occupancy(map_each(requests, [](const Request& request) { return request.lifetime.first; }));
  for (const Request& request : requests) program[request.buffer].address.reset();
  for (const Request& request : requests) {
    taken.clear();
    occupancy.collect(request.lifetime, taken);
    for (const auto* others : {&request.apart_from, &request.loops_with}) {
      for (const BufferId id : *others) {
        if (const Buffer& other = program[id]; other.address && other.tile == program[request.buffer].tile)
          taken.push_back(
              elements_of(*machine.banks, {*other.address, *other.address + allocated_bytes(other.storage)}));
      }
    }
    std::ranges::sort(taken, {}, &AddressRange::begin);
    std::optional<Bytes>& address = program[request.buffer].address;
    if (request.needs_region1 || (heed_preferences && request.prefers_region1)) {
      address = first_fit(request, taken, region1, machine.sram_end);
    }
    if (!address && !request.needs_region1) address = first_fit(request, taken, site.floor, machine.sram_end);
    if (!address) return false;
    // No buffer can begin before the next aligned address, and so neighbours join into one range.
    occupancy.add(request.lifetime, {*address, round_up(*address + request.size, machine.align)});
  }
  return true;
}

/// Largest first packs best as a rule. Where it fails, the buffers with the least freedom go first, then the
/// longest-lived.
bool place_tile(const Site& site, std::vector<Request>& requests) {
  std::ranges::stable_sort(requests, std::ranges::greater{}, &Request::size);
  if (place_in_order(site, requests, true) || place_in_order(site, requests, false)) return true;
  std::ranges::stable_sort(requests, std::ranges::greater{}, [](const Request& request) {
    return std::pair(request.needs_region1, request.apart_from.size() + request.loops_with.size());
  });
  if (place_in_order(site, requests, false)) return true;
  std::ranges::stable_sort(requests, {},
                           [](const Request& request) { return request.lifetime.first - request.lifetime.last; });
  return place_in_order(site, requests, false);
}

/// Places the tile, and gives the weights that then lie outside region 1, in order. Nothing if it does not fit.
std::optional<std::vector<BufferId>> slow_weights(const Site& site, std::vector<Request> requests) {
  const TileProgram& program = site.program;
  if (!place_tile(site, requests)) return std::nullopt;
  std::vector<BufferId> slow;
  for (const Request& request : requests) {
    if (request.prefers_region1 && !in_region1(program.machine, *program[request.buffer].address))
      slow.push_back(request.buffer);
  }
  std::ranges::sort(slow);
  return slow;
}

/// How well a tile is placed.
struct Outcome {
  std::vector<BufferId> slow{};  ///< As `slow_weights` gives them.
  bool parts_loopbacks = true;

  bool is_worse_than(const Outcome& other) const {
    return !std::ranges::includes(other.slow, slow) || (other.parts_loopbacks && !parts_loopbacks);
  }
};

/// To copy a tile's own share of a multicast costs less than weights outside region 1 do.
std::optional<Outcome> place_best(const Site& site, const std::vector<Request>& requests) {
  const auto parted = slow_weights(site, requests);
  const auto has_loopback = [](const Request& request) { return !request.loops_with.empty(); };
  if ((parted && parted->empty()) || std::ranges::none_of(requests, has_loopback))
    return parted ? std::optional(Outcome{*parted}) : std::nullopt;
  std::vector<Request> relaxed = requests;
  for (Request& request : relaxed) request.loops_with.clear();
  const auto joined = slow_weights(site, std::move(relaxed));
  if (joined && (!parted || joined->size() < parted->size())) return Outcome{*joined, false};
  if (!parted) return std::nullopt;
  return Outcome{*slow_weights(site, requests)};
}

[[noreturn]] void refuse(const Site& site, Tile tile, std::vector<Request> requests) {
  const TileProgram& program = site.program;
  constexpr std::size_t kListed = 5;
  std::ranges::stable_sort(requests, std::ranges::greater{}, &Request::size);
  std::vector<const Request*> fullest{&requests.front()};
  Bytes needed = requests.front().size;
  std::map<std::int64_t, Bytes> live_from;
  for (const Request& request : requests) {
    const Bytes size = request.lifetime.first <= request.lifetime.last ? request.size : 0;
    live_from[request.lifetime.first] += size;
    live_from[request.lifetime.last + 1] -= size;
  }
  for (Bytes live = 0; auto& [step, bytes] : live_from) bytes = live += bytes;
  std::optional<std::int64_t> peak;
  for (const Request& newcomer : requests) {
    if (const Bytes bytes = live_from[newcomer.lifetime.first]; bytes > needed)
      std::tie(peak, needed) = std::pair(newcomer.lifetime.first, bytes);
  }
  if (peak) fullest.clear();
  for (const Request& request : requests) {
    if (peak && overlap(request.lifetime, {*peak, *peak})) fullest.push_back(&request);
  }
  const Bytes capacity = std::max<Bytes>(program.machine.sram_end - site.floor, 0);
  std::string message =
      fmt::format("the program does not fit: tile {} needs {} bytes at once, and has {}", tile, needed, capacity);
  if (const Bytes excess = site.floor - program.machine.sram_begin; excess > 0)
    message += fmt::format(" once exchange tables have taken {} beyond their reservation", excess);
  if (needed <= capacity) message += ", but no placement was found that obeys the alignment, element and region rules";
  message += ". The largest buffers then are:";
  for (std::size_t index = 0; index < std::min(kListed, fullest.size()); ++index) {
    message += fmt::format("\n  {:>10} bytes  {}", fullest[index]->size, program[fullest[index]->buffer].name);
  }
  throw DoesNotFit(message);
}

void place_beside(Bytes tables, TileProgram& program, const PassContext& context) {
  const Site site = site_of(program, tables);
  std::vector<std::vector<Request>> by_tile = gather_requests(program, context);
  for (Tile tile = 0; tile < std::ssize(by_tile); ++tile) {
    std::vector<Request>& requests = by_tile[tile];
    if (!requests.empty() && !place_best(site, requests)) refuse(site, tile, std::move(requests));
  }
  if (!context.holds("any-loopback", false)) copy_refused_loopbacks(program);
}

}  // namespace

TileProgram place(TileProgram program, const PassContext& context) {
  if (!is_placed(program)) place_beside(table_bytes(program), program, context);
  return program;
}

TileProgram place_without_tables(TileProgram program) {
  if (!is_placed(program)) place_beside(0, program, {});
  return program;
}

std::set<BufferId> find_room_to_pin(TileProgram program, const std::vector<BufferId>& wanted) {
  std::map<Tile, std::vector<BufferId>> by_tile;
  for (const BufferId buffer : wanted) by_tile[program[buffer].tile].push_back(buffer);
  auto requests = gather_requests(program, {});
  const Site site = site_of(program, table_bytes(program));
  std::set<BufferId> pinned;
  for (const auto& [tile, buffers] : by_tile) {
    std::vector<Request>& settled = requests[tile];
    const auto before = place_best(site, settled);
    const auto try_to_pin = [&](std::span<const BufferId> some) {
      std::vector<Request> trial = settled;
      for (const BufferId buffer : some)
        std::ranges::lower_bound(trial, buffer, {}, &Request::buffer)->lifetime = {-1, std::ssize(program.steps)};
      const auto after = place_best(site, trial);
      if (!after || (before && after->is_worse_than(*before))) return false;
      settled = std::move(trial);
      pinned.insert(some.begin(), some.end());
      return true;
    };
    if (try_to_pin(buffers) || buffers.size() == 1) continue;
    // Each try places the whole tile again, so very many buffers are tried several at a time.
    constexpr std::size_t kMostTries = 64;
    const std::size_t at_once = (buffers.size() + kMostTries - 1) / kMostTries;
    for (std::size_t first = 0; first < buffers.size(); first += at_once)
      try_to_pin(std::span(buffers).subspan(first, std::min(at_once, buffers.size() - first)));
  }
  return pinned;
}

Pass place_pass() {
  return {.name = "place",
          .summary = "give buffers addresses, reusing SRAM by lifetime",
          .stage = Stage::Place,
          .level = 0,
          .run = on_form(place),
          .settles_memory = true,
          .conditions = {"not-kept", "no-gemm-alignment", "no-access-tail", "any-region", "any-element", "any-loopback",
                         "not-loaded-by-the-host", "not-an-output", "not-a-parameter", "only-inside-the-loop",
                         "not-carried-between-trips"}};
}

}  // namespace tileproof
