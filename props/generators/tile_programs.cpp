#include "props/generators/tile_programs.h"

#include <algorithm>

#include "props/generators/draw.h"
#include "props/generators/tile_builder.h"

namespace tileproof {
namespace {

std::string free_name(const TileProgram& program, const char* prefix) {
  for (std::size_t number = program.buffers.size();; ++number) {
    std::string name = prefix + std::to_string(number);
    if (std::ranges::count(program.buffers, name, &Buffer::name) == 0) return name;
  }
}

/// Inputs lie apart, as they must. The other buffers lie anywhere among them. If SRAM is too small for
/// that, none gets an address.
void give_addresses(TileProgram& program) {
  const Machine& machine = program.machine;
  const Bytes first = round_up(machine.sram_begin, machine.align);
  Bytes end = first;
  for (const Port& port : program.inputs) {
    Buffer& buffer = program[port.shards[0].buffer];
    buffer.address = end;
    end = round_up(end + allocated_bytes(buffer.storage), machine.align);
  }
  for (Buffer& buffer : program.buffers) {
    if (!buffer.address) buffer.address = first + machine.align * draw::between(0, (end - first) / machine.align);
  }
  const auto fits = [&](const Buffer& buffer) {
    return *buffer.address + allocated_bytes(buffer.storage) <= machine.sram_end;
  };
  if (std::ranges::all_of(program.buffers, fits)) return;
  for (Buffer& buffer : program.buffers) buffer.address.reset();
}

/// A GEMM whose left operand is its smallest buffer, and so the likeliest to be placed last. The clear of its K tail
/// runs on through the padded rows, and meets weights that are zero there, are not, or only seem to be.
Motif draw_wide_gemm(TileBuilder& builder) {
  const Tile tile = builder.any_tile();
  const std::int64_t rows = draw::one_of({1, 1, 2});
  const std::int64_t k = draw::one_of({4, 8, 12});
  const std::int64_t columns = draw::one_of({32, 48});
  const ElementOrder left{OrderKind::AmpLeft};
  const BufferId activation = builder.source(Role::Input, tile, {kF16, {1, k}, {rows, 16}, left}, false);
  const auto weights_of = [&](std::int64_t depth) {
    return Storage{kF16, {depth, columns}, {16, columns}, {OrderKind::AmpRight}};
  };
  BufferId weights = builder.source(Role::Param, tile, weights_of(draw::percent(40) ? k : 16), false);
  if (draw::percent(40)) weights = builder.view(weights, 0, weights_of(k));
  const BufferId result = builder.buffer(tile, {kF16, {1, columns}, {rows, columns}, left}, false);
  return {Fill{{activation, 2 * k, kPanelRowBytes - 2 * k, rows, kPanelRowBytes}},
          Call{Kernel::Gemm, result, {activation, weights}}};
}

void add_view(TileBuilder& builder, bool stepping) {
  const BufferId parent = draw::one_of(builder.pool);
  const std::int64_t words = allocated_bytes(builder.program[parent].storage) / 8;
  const std::int64_t step = stepping && words >= 6 ? draw::between(1, words / 6) : 0;
  const std::int64_t room = words - (kMostTrips - 1) * step;
  const std::int64_t size = draw::between(ceil_div(room, 2), room);
  builder.pool.push_back(
      builder.view(parent, 8 * draw::between(0, room - size), dense_storage(kF16, {4 * size}), 8 * step));
}

/// Merges the motifs, keeping the order within each.
std::vector<Step> interleave(std::vector<Motif> motifs) {
  const int stay = draw::one_of({30, 70, 100});
  std::vector<Step> steps;
  std::erase_if(motifs, [](const Motif& motif) { return motif.empty(); });
  for (std::int64_t current = 0; !motifs.empty();) {
    if (current >= std::ssize(motifs) || !draw::percent(stay)) current = draw::between(0, std::ssize(motifs) - 1);
    Motif& motif = motifs[current];
    steps.push_back(std::move(motif.front()));
    motif.erase(motif.begin());
    if (motif.empty()) motifs.erase(motifs.begin() + current);
  }
  return steps;
}

/// Puts a loop around some steps, and perhaps others inside it and after it.
void add_loops(std::vector<Step>& steps, std::int64_t first, std::int64_t end, int depth) {
  const std::int64_t begin = draw::between(first, end);
  const std::int64_t stop = draw::between(std::min(begin + 1, end), end);
  if (stop < end && draw::percent(15)) add_loops(steps, stop, end, depth);
  steps.insert(steps.begin() + stop, End{});
  if (depth == 0 && draw::percent(15)) add_loops(steps, begin, stop, 1);
  steps.insert(steps.begin() + begin, Repeat{draw::one_of<std::int64_t>({1, 2, 2, kMostTrips})});
}

}  // namespace

BufferId TileBuilder::buffer(Tile tile, Storage storage, bool shared) {
  const BufferId id = add_buffer(program, {free_name(program, "b"), tile, std::move(storage)});
  if (shared) pool.push_back(id);
  return id;
}

BufferId TileBuilder::source(Role role, Tile tile, Storage storage, bool shared) {
  const BufferId id = buffer(tile, std::move(storage), shared);
  program.inputs.push_back(whole_port(program, role, id));
  return id;
}

BufferId TileBuilder::view(BufferId parent, Bytes offset, Storage storage, Bytes step) {
  return add_buffer(
      program, {free_name(program, "v"), program[parent].tile, std::move(storage), {}, ViewOf{parent, offset, step}});
}

Tile TileBuilder::any_tile() const {
  const Tile second = std::min(1, program.machine.tiles - 1);
  return static_cast<Tile>(draw::one_of({0, 0, 0, second, second, program.machine.tiles - 1}));
}

void tighten_sram(TileProgram& program) {
  std::map<Tile, Bytes> needs;
  Bytes most = 0;
  for (const Buffer& buffer : program.buffers) {
    if (!buffer.view && draw::percent(90)) most = std::max(most, needs[buffer.tile] += allocated_bytes(buffer.storage));
  }
  Machine& machine = program.machine;
  machine.align = machine.gemm_align = 8;
  machine.banks.reset();
  machine.sram_end = machine.sram_begin + std::max<Bytes>(most, 8) + 8 * draw::between(0, 2);
}

TileProgram draw_near_miss(const Machine& machine) {
  TileBuilder builder{.program = {"near_miss", machine}, .near_miss = true};
  for (std::int64_t motifs = draw::between(2, 3); motifs > 0; --motifs) {
    builder.pool.clear();
    for (std::int64_t buffers = draw::one_of({1, 2, 2, 2}); buffers > 0; --buffers)
      builder.source(Role::Input, 0, dense_storage(kF16, {draw::one_of({16, 64, 96})}), true);
    const auto kind = draw::one_of({draw_fills, draw_transfers, draw_transfers, draw_transfers, draw_transfers,
                                    draw_staged_reduce, draw_staged_reduce, draw_gemm, draw_gemm});
    std::ranges::move(kind(builder), std::back_inserter(builder.program.steps));
  }
  if (draw::percent(50)) {
    const auto kind =
        draw::one_of({draw_valued_fills, draw_valued_fills, draw_converted_reduce, draw_converted_reduce, draw_kernel});
    std::ranges::move(kind(builder), std::back_inserter(builder.program.steps));
  }
  add_outputs(builder.program);
  return std::move(builder.program);
}

TileProgram draw_stale_bytes(const Machine& machine) {
  TileBuilder builder{{"stale", machine}};
  std::vector<Motif> motifs(draw::between(1, 2));
  for (Motif& motif : motifs) motif = draw_reused_gemm(builder);
  if (draw::percent(40)) motifs.push_back(draw_kept_span(builder));
  TileProgram& program = builder.program;
  program.steps = interleave(std::move(motifs));
  if (draw::percent(30)) add_loops(program.steps, 0, std::ssize(program.steps), 0);
  add_outputs(program);
  return std::move(program);
}

TileProgram draw_tile_program(const Machine& machine) {
  TileBuilder builder{{"raw", machine}};
  const bool placed = draw::percent(12);
  const bool loops = draw::percent(30);
  for (std::int64_t count = draw::between(1, 4), index = 0; index < count; ++index) {
    const Shape shape{draw::between(16, 72)};
    const Storage storage = dense_storage(draw::percent(93) ? kF16 : kF32, shape);
    if (index == 0 || draw::percent(50)) {
      builder.source(Role::Input, builder.any_tile(), storage, true);
    } else {
      builder.buffer(builder.any_tile(), storage, true);
    }
  }
  if (placed) give_addresses(builder.program);
  for (std::int64_t views = draw::one_of({0, 0, 1, 2}); views > 0; --views)
    add_view(builder, loops && draw::percent(50));

  std::vector kinds{draw_fills, draw_transfers, draw_transfers};
  if (!placed)
    kinds.insert(kinds.end(), {draw_kernel, draw_gemm, draw_row_kernel, draw_reshaping_kernel, draw_staged_reduce,
                               draw_staged_reduce, draw_converted_reduce, draw_converted_reduce});
  draw::shuffle(kinds);
  kinds.resize(draw::between(1, std::ssize(kinds)));
  std::vector<Motif> motifs(draw::between(1, 5));
  for (Motif& motif : motifs) motif = draw::one_of(kinds)(builder);
  if (draw::percent(builder.odds(20))) motifs.push_back(draw_valued_fills(builder));
  if (draw::percent(20)) motifs.push_back(draw_opaque_call(builder));
  while (!placed && !machine.kernels.empty() && draw::percent(60)) motifs.push_back(draw_formula_call(builder));
  if (!placed && draw::percent(12)) motifs.push_back(draw_padded_call(builder));
  if (!placed && draw::percent(12)) motifs.push_back(draw_relay(builder));
  if (!placed && draw::percent(20)) motifs.push_back(draw_kept_span(builder));
  if (draw::percent(placed ? 60 : 12)) motifs.push_back(draw_loopback(builder));
  const bool tight = !placed && draw::percent(10);
  if (tight) motifs.push_back(draw_wide_gemm(builder));

  TileProgram& program = builder.program;
  program.steps = interleave(std::move(motifs));
  if (loops) add_loops(program.steps, 0, std::ssize(program.steps), 0);
  add_outputs(program);
  if (tight) tighten_sram(program);
  return std::move(program);
}

}  // namespace tileproof
