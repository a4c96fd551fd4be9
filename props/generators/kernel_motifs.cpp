// Motifs that end in a kernel call.
#include <algorithm>

#include "compiler/kernels/family.h"
#include "compiler/kernels/strides.h"
#include "compiler/kernels/transfer.h"
#include "props/generators/draw.h"
#include "props/generators/edits/slices.h"
#include "props/generators/tensor_types.h"
#include "props/generators/tile_builder.h"

namespace tileproof {
namespace {

Role any_role() { return draw::percent(50) ? Role::Input : Role::Param; }

/// Clears the padding, widened to words: in a few ranges, or all of the buffer at once.
void clear_padding(const TileProgram& program, Motif& motif, BufferId buffer) {
  const ByteSet padding = padding_bytes(program[buffer].storage);
  if (padding.ranges().size() > 5 || draw::percent(15)) {
    motif.emplace_back(Fill{plain_span(buffer, 0, allocated_bytes(program[buffer].storage))});
    return;
  }
  for (const ByteRange& range : padding.ranges()) {
    motif.emplace_back(
        Fill{plain_span(buffer, round_down(range.begin, 8), round_up(range.end, 8) - round_down(range.begin, 8))});
  }
}

/// A buffer whose padding is cleared, and which then receives its logical elements from a dense source.
BufferId received(TileBuilder& builder, Motif& motif, Tile tile, const Storage& storage) {
  const BufferId to = builder.buffer(tile, storage, draw::percent(25));
  const Storage dense{storage.element, storage.logical, storage.logical};
  const Storage& from_storage =
      inner_axis(storage.order, storage.logical.size()) + 1 == storage.logical.size() ? dense : storage;
  const Shape origin(storage.logical.size(), 0);
  std::vector<Copy> copies = strided_copies(storage, from_storage, straight_mapping(origin, storage.logical, origin));
  const bool in_words = std::ranges::all_of(copies, [](const Copy& copy) { return is_aligned(copy, 4); });
  const Tile home = in_words ? builder.any_tile() : tile;
  const BufferId from = builder.source(any_role(), home, from_storage, false);
  clear_padding(builder.program, motif, to);
  for (Copy& copy : copies) {
    copy.to.buffer = to;
    copy.from.buffer = from;
    motif.push_back(transfer(builder.program, copy.to, copy.from));
  }
  return to;
}

/// An operand that holds no junk, by one route or another. It may be overwritten.
BufferId operand(TileBuilder& builder, Motif& motif, Tile tile, const Storage& storage) {
  if (draw::percent(50)) return received(builder, motif, tile, storage);
  const BufferId input = builder.source(Role::Input, tile, storage, draw::percent(50));
  builder.program.inputs.back().zero_padding = storage.logical != storage.physical;
  return input;
}

Storage draw_storage(ElementType element, const Shape& shape, const Machine& machine) {
  const Layout layout = draw_layout({element, shape}, machine);
  return part_storage(layout, element, shape);
}

/// Weights that are resident, copied whole, copied in part, dirtied afterwards, reinterpreted, or a mere input.
BufferId draw_weights(TileBuilder& builder, Motif& motif, Tile tile, const Storage& storage) {
  const TileProgram& program = builder.program;
  const std::int64_t pick = draw::between(0, 99);
  if (pick < 30) {
    const BufferId resident = builder.source(Role::Param, tile, storage, false);
    if (pick < 6) builder.program.inputs.back().pattern = draw_pattern(storage.element);
    return resident;
  }
  if (pick < 38) return received(builder, motif, tile, storage);
  Storage full = storage;
  full.logical = storage.physical;
  if (pick < 46) return builder.view(builder.source(Role::Param, tile, full, false), 0, storage);

  const Storage& stored = draw::percent(100 - builder.odds(15)) ? storage : full;
  const Tile home = builder.any_tile();
  const BufferId from = builder.source(draw::percent(90) ? Role::Param : Role::Input, home, stored, false);
  if (builder.program.inputs.back().role == Role::Input) builder.program.inputs.back().zero_padding = true;
  const bool in_part = draw::percent(15);
  const BufferId to = in_part ? builder.view(builder.source(Role::Input, tile, full, false), 0, storage)
                              : builder.buffer(tile, storage, draw::percent(20));
  const Bytes size = physical_bytes(storage) / (in_part ? 2 : 1);
  motif.push_back(transfer(program, plain_span(to, 0, size), plain_span(from, 0, size)));
  if (draw::percent(20)) {
    const Bytes tail = axis_offset(storage, 0, storage.physical[0] - 2);
    motif.push_back(transfer(program, plain_span(to, tail, 4), plain_span(from, 0, 4)));
  }
  return to;
}

}  // namespace

Motif draw_gemm(TileBuilder& builder) {
  const Tile tile = builder.any_tile();
  const std::int64_t rows = draw::between(1, 3);
  const std::int64_t physical_rows = rows + (draw::percent(20) ? 1 : 0);
  const std::int64_t physical_k = draw::one_of({16, 16, 32});
  const auto draw_k = [&] { return physical_k - draw::one_of({0, 1, 4, 4, 8, 8, 12, physical_k > 16 ? 16 : 6}); };
  const std::int64_t k = draw_k();
  const std::int64_t columns = draw::percent(70) ? 16 : draw::between(1, 16);
  const ElementOrder left{OrderKind::AmpLeft};

  Motif motif;
  const BufferId activation = received(builder, motif, tile, {kF16, {rows, k}, {physical_rows, physical_k}, left});
  const BufferId weights = draw_weights(builder, motif, tile,
                                        {kF16,
                                         {draw::percent(builder.near_miss ? 60 : 75) ? k : draw_k(), columns},
                                         {physical_k, 16},
                                         {OrderKind::AmpRight}});
  // Weights with fewer rows than the activation has columns, and a clear of the columns that they do not reach.
  if (const std::int64_t reached = round_up(builder.program[weights].storage.logical[0], 4);
      reached < k && draw::percent(40)) {
    const Bytes offset = axis_offset(builder.program[activation].storage, 1, reached);
    motif.emplace_back(Fill{{activation, offset, kPanelRowBytes - offset % kPanelRowBytes, rows, kPanelRowBytes}});
  }
  const Storage product{kF16, {draw::percent(50) ? rows : physical_rows, columns}, {physical_rows, 16}, left};
  const bool accumulate = draw::percent(20);
  const BufferId result =
      accumulate ? operand(builder, motif, tile, product) : builder.buffer(tile, product, draw::percent(30));
  motif.emplace_back(Call{Kernel::Gemm, result, {activation, weights}, accumulate});
  return motif;
}

Motif draw_row_kernel(TileBuilder& builder) {
  const Tile tile = builder.any_tile();
  const Kernel kernel =
      draw::one_of({Kernel::Gelu, Kernel::BiasGelu, Kernel::LayerNorm, Kernel::Softmax, Kernel::Cast});
  const bool to_f8 =
      kernel == Kernel::Gelu || kernel == Kernel::Cast || (kernel != Kernel::Softmax && draw::percent(50));
  const std::int64_t granule = to_f8 ? 4 : (kernel == Kernel::BiasGelu ? 2 : 1);
  const Shape shape{draw::one_of({1, 3}), round_up(draw_extent(36), granule)};
  const auto padded = [&](ElementType element, bool panels) {
    const std::int64_t columns = round_up(shape[1], panels ? panel_lanes(element) : draw::one_of({1, 4, 16}));
    return Storage{element,
                   shape,
                   {shape[0] + draw::one_of({0, 0, 1}), columns},
                   {panels ? OrderKind::AmpLeft : OrderKind::Linear}};
  };
  const bool from_panels = (kernel == Kernel::Softmax || kernel == Kernel::Cast) && draw::percent(50);
  const Storage from = padded(kF16, from_panels);
  Motif motif;
  Call call{.kernel = kernel, .operands = {operand(builder, motif, tile, from)}};
  while (call.operands.size() < syntax_of(kernel).operands) {
    call.operands.push_back(
        operand(builder, motif, tile, {kF16, {shape[1]}, {round_up(shape[1], draw::one_of({1, 8}))}}));
  }
  const bool to_panels = to_f8 ? kernel == Kernel::Cast || draw::percent(50) : from_panels;
  const Storage to = padded(to_f8 ? draw_f8() : kF16, to_panels);
  call.result = !to_f8 && draw::percent(30) ? call.operands[0] : builder.buffer(tile, to, draw::percent(40));
  motif.emplace_back(std::move(call));
  return motif;
}

Motif draw_reshaping_kernel(TileBuilder& builder) {
  const Tile tile = builder.any_tile();
  const Machine& machine = builder.program.machine;
  Shape shape{draw::between(1, 3), draw_extent(20)};
  Motif motif;
  Call call{.kernel = draw::one_of({Kernel::BlockSoftmax, Kernel::Merge, Kernel::ReducePack})};
  const auto read = [&](const Storage& storage) { call.operands.push_back(operand(builder, motif, tile, storage)); };
  const auto in_panels = [&] { return Storage{kF16, shape, {shape[0], round_up(shape[1], 16)}, {OrderKind::AmpLeft}}; };
  Storage result =
      draw_storage(call.kernel == Kernel::ReducePack && draw::percent(50) ? draw_f8() : kF16, shape, machine);
  if (call.kernel == Kernel::BlockSoftmax) {
    read(in_panels());
    shape[1] = round_up(shape[1], 16) + kRowStatistics;
    result = in_panels();
  } else if (call.kernel == Kernel::Merge) {
    const std::int64_t blocks = draw::between(1, 3);
    read(draw_storage(kF16, {blocks, shape[0], shape[1]}, machine));
    read(dense_storage(kF16, {blocks, shape[0], kRowStatistics}));
  } else {
    read(in_panels());
    read(dense_storage(kF16, {draw::between(1, 3), element_count(in_panels().physical)}));
  }
  if (call.kernel != Kernel::ReducePack) call.scale = draw::one_of({1.0F, 0.125F, 0.3F});
  call.result = builder.buffer(tile, result, draw::percent(40));
  motif.emplace_back(std::move(call));
  return motif;
}

Motif draw_converted_reduce(TileBuilder& builder) {
  const Tile tile = builder.any_tile();
  const Shape shape{draw::between(1, 3), draw::one_of<std::int64_t>({4, 16, 20, 32})};
  const Storage summed{kF16, shape, {shape[0], round_up(shape[1], 16)}, {OrderKind::AmpLeft}};
  const Storage flat = dense_storage(kF16, {element_count(summed.physical)});
  Motif motif;
  const BufferId seed = operand(builder, motif, tile, draw::percent(50) ? summed : flat);
  const BufferId stack = operand(builder, motif, tile, dense_storage(kF16, {draw::between(1, 2), flat.logical[0]}));
  const BufferId sum = builder.buffer(tile, summed, draw::percent(builder.odds(15)));
  const bool casts = draw::percent(50);
  const Storage converted =
      casts ? Storage{draw_f8(), shape, {shape[0], 32}, summed.order} : dense_storage(kF16, shape);
  const BufferId result = draw::percent(builder.odds(10))
                              ? builder.view(stack, 0, converted)
                              : (draw::percent(60) ? builder.source(Role::Input, tile, converted, true)
                                                   : builder.buffer(tile, converted, true));
  motif.emplace_back(Call{Kernel::Reduce, sum, {seed, stack}});
  motif.emplace_back(Call{casts ? Kernel::Cast : Kernel::Pack, result, {sum}});
  if (draw::percent(builder.odds(35)))
    obstruct(builder, motif, motif.end() - 1, plain_span(draw::percent(70) ? result : sum, 0, 8));
  return motif;
}

Motif draw_staged_reduce(TileBuilder& builder) {
  const TileProgram& program = builder.program;
  const BufferId partial = draw::one_of(builder.pool);
  const Tile tile = program[partial].tile;
  const BufferId other = draw::one_of(builder.pool);
  const BufferId result = program[other].tile == tile ? other : partial;
  constexpr Bytes kSize = 16;
  const Storage array = dense_storage(kF16, {kSize / 2});
  const BufferId seed = builder.buffer(tile, array, draw::percent(25));
  const BufferId sum = draw::percent(15) ? seed : builder.buffer(tile, array, draw::percent(25));
  const auto room = [&](BufferId buffer) { return allocated_bytes(program[buffer].storage); };
  // Mostly one aligned range. Otherwise a misaligned one, two fragments, or half of the array.
  const auto copy_with = [&](BufferId own, BufferId pooled) {
    const std::int64_t pick = draw::between(0, 99);
    const std::int64_t rows = pick < 12 && room(pooled) >= 24 ? 2 : 1;
    const Bytes width = rows == 2 || pick < 22 || room(pooled) < kSize ? kSize / 2 : kSize;
    const Bytes word = draw::percent(85) ? 8 : 2;
    const Bytes offset = word * draw::between(0, (room(pooled) - (rows == 2 ? 24 : width)) / word);
    return std::pair(Span{own, 0, width, rows, width}, Span{pooled, offset, width, rows, rows == 2 ? kSize : width});
  };
  Motif motif;
  const BufferId stack =
      room(result) >= kSize && draw::percent(25) ? builder.view(result, 0, array)
      : draw::percent(8) && sum != seed
          ? seed
          : builder.source(Role::Input, tile, dense_storage(kF16, {draw::between(1, 2), kSize / 2}), false);
  const auto [staged, from] = copy_with(seed, partial);
  if (staged.rows * staged.width < kSize) motif.emplace_back(Fill{whole_span(program, seed)});
  motif.emplace_back(Copy{staged, from});
  motif.emplace_back(Call{Kernel::Reduce, sum, {seed, stack}});
  const auto [summed, to] = copy_with(sum, result);
  motif.emplace_back(Copy{to, summed});
  if (builder.near_miss && draw::percent(70)) {
    const bool late = draw::percent(60);
    obstruct(builder, motif, motif.end() - (late ? 1 : 2), late ? to : from);
  }
  return motif;
}

Motif draw_kernel(TileBuilder& builder) {
  const Tile tile = builder.any_tile();
  const Machine& machine = builder.program.machine;
  const Kernel kernel = draw::percent(10) ? draw::one_of({Kernel::Sub, Kernel::Div})
                                          : draw::one_of({Kernel::Reduce, Kernel::Add, Kernel::Mul, Kernel::Gelu,
                                                          Kernel::Cast, Kernel::Pack, Kernel::Pack});
  const Shape shape{draw::between(1, 3), draw_extent(20)};
  Storage storage{kF16, shape, {shape[0], round_up(shape[1], kernel == Kernel::Reduce ? 8 : draw::one_of({2, 4, 16}))}};
  if (kernel == Kernel::Pack) storage = draw_storage(draw::percent(80) ? kF16 : kF32, shape, machine);
  if (kernel == Kernel::Cast && draw::percent(50)) storage.element = kF32;

  Motif motif;
  Call call{.kernel = kernel, .operands = {operand(builder, motif, tile, storage)}};
  if (kernel == Kernel::Reduce) {
    call.operands.push_back(
        operand(builder, motif, tile, dense_storage(kF16, {draw::between(1, 3), element_count(storage.physical)})));
  } else if (&family_of(kernel) == &family_of(Kernel::Add)) {
    const Storage row{kF16, {shape[1]}, {storage.physical[1]}};
    call.operands.push_back(draw::percent(15) ? call.operands[0]
                                              : operand(builder, motif, tile, draw::percent(50) ? storage : row));
  }
  if (kernel == Kernel::Pack) storage = draw_storage(storage.element, shape, machine);
  if (kernel == Kernel::Cast) storage.element = storage.element == kF16 ? kF32 : kF16;
  const bool in_place = kernel != Kernel::Pack && kernel != Kernel::Cast && draw::percent(35);
  call.result = in_place ? call.operands[0] : builder.buffer(tile, storage, draw::percent(50));
  const Span result = plain_span(call.result, 0, 8);
  motif.emplace_back(std::move(call));
  // The result has a life of its own before the call.
  if (draw::percent(builder.odds(15))) obstruct(builder, motif, motif.end() - 1, result);
  return motif;
}

}  // namespace tileproof
