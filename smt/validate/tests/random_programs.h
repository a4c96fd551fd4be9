// Small tile programs drawn with no care for sense: any types, orders, views, addresses and loops. A campaign's
// families are safe by construction, and so cannot show that the validator refuses what it must. No call draws in two
// of its arguments, since compilers evaluate those in different orders.
#pragma once

#include <algorithm>
#include <array>
#include <ranges>

#include "compiler/kernels/steps.h"
#include "props/generators/draw.h"
#include "props/generators/shrinkable.h"
#include "testing/properties.h"

namespace tileproof::smt {

class RandomPrograms {
 public:
  /// Well formed, with no outputs. Some steps break a static rule.
  TileProgram draw() {
    program_ = {.name = "drawn"};
    program_.assumptions.finite_scratch = one_in(4);
    if (!one_in(8)) program_.machine.banks.reset();
    is_placed_ = one_in(3);
    next_address_ = 0x90000;
    const std::int64_t count = 2 + below(7);
    const std::int64_t loop_at = one_in(4) ? below(count) : count;
    for (std::int64_t step = 0; step < count; ++step) {
      if (step == loop_at) program_.steps.emplace_back(Repeat{2});
      one_in(2) || program_.buffers.empty() ? add_call() : add_move();
    }
    if (loop_at < count) program_.steps.emplace_back(End{});
    return program_;
  }

  /// One edit, which may or may not change what the program does.
  TileProgram mutate(TileProgram program) {
    std::vector<Step>& steps = program.steps;
    if (steps.empty()) return program;
    const std::int64_t at = below(std::ssize(steps));
    const Step step = steps[at];
    if (std::holds_alternative<Repeat>(step) || std::holds_alternative<End>(step)) return program;
    switch (below(7)) {
      case 0: steps.erase(steps.begin() + at); break;
      case 1: steps.insert(steps.begin() + below(std::ssize(steps)), step); break;
      case 2: std::swap(steps[at], steps[std::max<std::int64_t>(at - 1, 0)]); break;
      case 3: edit(program.buffers[below(std::ssize(program.buffers))]); break;
      default: std::visit([&](auto& form) { edit(form); }, steps[at]);
    }
    return program;
  }

 private:
  Bytes nudge() { return (one_in(2) ? 1 : -1) * (Bytes{2} << below(5)); }
  void edit(Repeat& /*repeat*/) {}
  void edit(End& /*end*/) {}
  void edit(Fill& fill) { edit({&fill.span}); }
  void edit(Copy& copy) { edit({&copy.to, &copy.from}); }
  void edit(Opaque& call) { edit({&call.to.front()}); }
  void edit(Exchange& exchange) {
    if (exchange.sends.empty()) return;
    Send& send = exchange.sends[below(std::ssize(exchange.sends))];
    edit({&send.to[below(std::ssize(send.to))], &send.from});
  }
  void edit(Call& call) {
    if (call.kernel == Kernel::Gemm) call.accumulate = !call.accumulate;
    if (call.kernel != Kernel::Gemm) std::ranges::reverse(call.operands | std::views::drop(below(2)));
    if (call.kernel == Kernel::Gelu && one_in(2)) call.kernel = Kernel::Softmax;
    if (call.kernel == Kernel::LayerNorm && one_in(3)) call.epsilon = 0.5F;
    if ((call.kernel == Kernel::BlockSoftmax || call.kernel == Kernel::Merge) && one_in(2)) call.scale = 0.5F;
  }
  void edit(Buffer& buffer) {
    Storage& stored = buffer.storage;
    if (stored.element.format == Format::F8 && one_in(2)) {
      stored.element.scale += one_in(2) ? 1 : -1;
      return;
    }
    if (one_in(3)) stored.logical.back() += one_in(2) ? 4 : (one_in(2) ? 1 : -1);
    if (buffer.address) *buffer.address += 4 * nudge();
    if (buffer.view) (one_in(2) ? buffer.view->offset : buffer.view->step) += 4 << below(3);
  }
  void edit(std::vector<Span*> spans) {
    const Bytes change = nudge();
    Span& one = *spans[below(std::ssize(spans))];
    const std::int64_t kind = below(4);
    if (kind < 2) (kind == 0 ? one.offset : one.pitch) += change;
    for (Span* span : spans) {
      if (kind == 2) span->rows += change > 0 ? 1 : -1;
      if (kind == 3) span->width += change;
      if (kind == 3 && span->rows == 1) span->pitch = span->width;
    }
  }

  /// Mostly scales at which drawn values neither vanish nor saturate. The others border on those that F16 holds
  /// exactly.
  ElementType f8_if(bool wanted) {
    constexpr std::array kRareScales{-32, -15, -14, 8, 9, 31};
    if (!wanted || program_.assumptions.finite_scratch) return kF16;
    return {Format::F8, one_in(12) ? kRareScales[below(std::ssize(kRareScales))] : -static_cast<int>(below(3))};
  }
  ElementType element() { return !program_.assumptions.finite_scratch && one_in(4) ? kF32 : f8_if(one_in(2)); }

  Storage storage(ElementType type, const Shape& logical, OrderKind kind) {
    const std::int64_t block = kind == OrderKind::BlockMajor ? 1 : 0;
    Storage made{type, logical, logical, {kind, block * panel_lanes(type) * (1 + below(2)), block * (1 + below(3))}};
    const Shape granules = order_granules(made.order, type, logical.size());
    for (std::size_t axis = 0; axis < logical.size(); ++axis) {
      made.physical[axis] = round_up(logical[axis] + (one_in(4) ? 1 : 0), granules[axis]);
    }
    return made;
  }

  /// A buffer that fits, a view of one, or a new one that may be an input, a parameter or cleared.
  BufferId buffer(const Storage& wanted, bool is_read) {
    const std::size_t count = program_.buffers.size();
    Buffer made{"b" + std::to_string(count), 0, wanted};
    for (std::size_t tries = 0; tries < count; ++tries) {
      const BufferId old = buffer_id(below(static_cast<std::int64_t>(count)));
      if (program_[old].tile != 0) continue;
      if (program_[old].storage == wanted && !one_in(3)) return old;
      const Bytes room = allocated_bytes(program_[old].storage) - allocated_bytes(wanted);
      if (room < 0 || !one_in(is_read ? 4 : 12)) continue;
      const Bytes word = wanted.order.kind == OrderKind::Linear ? 8 : 32;
      const Bytes offset = word * below(room / word + 1);
      made.view = ViewOf{old, offset, offset + word <= room && one_in(2) ? word : 0};
      return add_buffer(program_, made);
    }
    const BufferId id = add_root(made);
    if (is_read && one_in(8)) {
      program_.steps.emplace_back(Fill{plain_span(id, 0, allocated_bytes(wanted))});
    } else if (is_read) {
      Port port = whole_port(program_, one_in(2) ? Role::Param : Role::Input, id);
      port.zero_padding = port.role == Role::Input && !one_in(3);
      program_.inputs.push_back(port);
    }
    return id;
  }

  BufferId add_root(Buffer made) {
    if (is_placed_) {
      made.address = next_address_ - (one_in(6) ? 32 * below(4) : 0);
      next_address_ += round_up(allocated_bytes(made.storage), 32);
    }
    return add_buffer(program_, made);
  }

  /// The storage of a result, then those of its operands.
  using Signature = std::vector<Storage>;

  OrderKind any_order() { return static_cast<OrderKind>(one_in(2) ? 0 : below(4)); }
  OrderKind row_order() { return one_in(2) ? OrderKind::Linear : OrderKind::AmpLeft; }

  Signature gemm(const Shape& shape) {
    const ElementType type = f8_if(one_in(2));
    const std::int64_t k = panel_lanes(type) / 4 * (1 + below(9));
    const std::int64_t depth = round_up(k, panel_lanes(type));
    const Storage result = storage(kF16, shape, OrderKind::AmpLeft);
    Storage left = result;
    left.element = type;
    left.logical.back() = k;
    left.physical.back() = depth;
    return {
        result, left, {f8_if(type != kF16), {k, shape.back()}, {depth, result.physical.back()}, {OrderKind::AmpRight}}};
  }

  Signature cast(const Shape& shape) {
    if (const OrderKind kind = any_order(); kind != OrderKind::Linear) {
      return {storage(f8_if(true), shape, kind), storage(kF16, shape, one_in(3) ? OrderKind::Linear : kind)};
    }
    Signature both(2, storage(element(), shape, OrderKind::Linear));
    both.back().element = element();
    return both;
  }

  Signature producer(const Shape& shape, std::size_t row_parameters) {
    const ElementType type = f8_if(one_in(2));
    Signature all{storage(type, shape, type == kF16 ? OrderKind::Linear : row_order())};
    all.push_back(type == kF16 && one_in(2) ? all.front() : storage(kF16, shape, OrderKind::Linear));
    while (all.size() < 2 + row_parameters) {
      all.push_back(storage(kF16, one_in(4) ? Shape{1, shape.back()} : Shape{shape.back()}, OrderKind::Linear));
    }
    return all;
  }

  /// Mostly one that the kernel takes. A kernel that is not named here borrows one.
  Signature signature(Kernel kernel, const Shape& shape) {
    const Storage half = storage(kF16, shape, kernel == Kernel::Softmax ? row_order() : any_order());
    switch (kernel) {
      case Kernel::Gemm: return gemm(shape);
      case Kernel::Reduce: {
        const Storage sum = dense_storage(kF16, {8 * (1 + below(2))});
        return {sum, sum, dense_storage(kF16, {1 + below(3), sum.physical[0]})};
      }
      case Kernel::Add:
        if (half.order.kind != OrderKind::Linear || !one_in(3)) return {half, half, half};
        return {half, half, dense_storage(kF16, {one_in(4) ? 1 : half.physical.back()})};
      case Kernel::Gelu: return one_in(2) ? Signature{half, half} : producer(shape, 0);
      case Kernel::BiasGelu: return producer(shape, 1);
      case Kernel::LayerNorm: return producer(shape, 2);
      case Kernel::Softmax: return {half, storage(kF16, shape, half.order.kind)};
      case Kernel::BlockSoftmax: {
        Shape wider = shape;
        wider.back() = round_up(shape.back(), 16) + kRowStatistics;
        return {storage(kF16, wider, OrderKind::AmpLeft), storage(kF16, shape, OrderKind::AmpLeft)};
      }
      case Kernel::Merge: {
        const Shape partials{1 + below(2), element_count(shape) / shape.back(), shape.back()};
        return {half, storage(kF16, partials, row_order()),
                dense_storage(kF16, {partials[0], partials[1], kRowStatistics})};
      }
      case Kernel::ReducePack: {
        const Storage seed = storage(kF16, shape, OrderKind::AmpLeft);
        const OrderKind order = any_order();
        return {storage(one_in(2) ? kF16 : kF8, shape, order), seed,
                dense_storage(kF16, {1 + below(2), element_count(seed.physical)})};
      }
      case Kernel::Cast: return cast(shape);
      case Kernel::Pack: {
        const ElementType type = element();
        return {storage(type, shape, any_order()), storage(type, shape, any_order())};
      }
      default: return borrowed(kernel, shape);
    }
  }

  /// The signature of another kernel, if one is found that this one takes.
  Signature borrowed(Kernel kernel, const Shape& shape) {
    constexpr std::array kLenders{Kernel::Add,       Kernel::Add,     Kernel::Gelu,
                                  Kernel::LayerNorm, Kernel::Softmax, Kernel::Reduce};
    for (int tries = 1;; ++tries) {
      Signature storages = signature(kLenders[below(std::ssize(kLenders))], shape);
      storages.resize(1 + syntax_of(kernel).operands, Storage(storages.back()));
      TileProgram trial;
      Call call{kernel, add_buffer(trial, {.storage = storages.front()})};
      for (const Storage& operand : storages | std::views::drop(1))
        call.operands.push_back(add_buffer(trial, {.storage = operand}));
      if (tries == 50 || !call_refusal(trial, call)) return storages;
    }
  }

  void add_call() {
    auto kernel = static_cast<Kernel>(below(std::ssize(kernel_syntax())));
    // These divide by whatever they are given, zeros included, and then no run could keep the assumption.
    if (program_.assumptions.finite_scratch && (kernel == Kernel::Div || kernel == Kernel::Merge)) kernel = Kernel::Sub;
    // Calls of one shape can feed one another.
    if (program_.buffers.empty() || one_in(2)) {
      shape_ = one_in(5) ? Shape{2, 2, 4} : Shape{1 + below(3), 4 * (1 + below(one_in(4) ? 10 : 4))};
      if (one_in(5)) --shape_.back();
    }
    const Signature storages = signature(kernel, shape_);
    Call call{kernel, {}, {}, kernel == Kernel::Gemm && one_in(3)};
    for (const Storage& operand : storages | std::views::drop(1)) call.operands.push_back(buffer(operand, true));
    call.result = buffer(storages.front(), call.accumulate);
    program_.steps.emplace_back(call);
  }

  Span span(BufferId id, Bytes word, Bytes width, std::int64_t rows) {
    const Bytes room = std::max<Bytes>(0, allocated_bytes(program_[id].storage) - rows * width) / word;
    const Bytes gap = rows > 1 ? below(room / (rows - 1) + 1) : 0;
    return {id, word * below(room - gap * (rows - 1) + 1), width, rows, width + word * gap};
  }

  void add_move() {
    const auto any = [&] { return buffer_id(below(std::ssize(program_.buffers))); };
    const auto some = [&](BufferId id, Bytes word) {
      const std::int64_t rows = one_in(2) ? 1 : below(4);
      return span(id, word, word * (one_in(30) ? 0 : 1 + below(4)), rows);
    };
    const auto like = [&](BufferId id, const Span& other, Bytes word) {
      return span(id, word, other.width, other.rows);
    };
    if (one_in(3)) {
      program_.steps.emplace_back(Fill{some(any(), 8)});
    } else if (!one_in(3)) {
      const Span from = some(any(), 2);
      program_.steps.emplace_back(Copy{like(any(), from, 2), from});
    } else {
      const ElementType type = element();
      const Buffer remote{"r" + std::to_string(program_.buffers.size()), 1, storage(type, {2, 5}, OrderKind::Linear)};
      Exchange exchange;
      const BufferId to = one_in(3) ? any() : add_root(remote);
      if (one_in(2)) program_.steps.emplace_back(Fill{plain_span(to, 0, allocated_bytes(program_[to].storage))});
      do {
        const Span from = some(any(), 4);
        exchange.sends.push_back({{like(to, from, 4)}, from});
        if (one_in(4)) exchange.sends.back().to.push_back(like(any(), from, 4));
      } while (one_in(3));
      program_.steps.emplace_back(exchange);
    }
  }

  TileProgram program_;
  Shape shape_;
  bool is_placed_ = false;
  Bytes next_address_ = 0;
};

/// They shrink by the edits of a campaign.
inline rc::Gen<TileProgram> careless_programs() {
  return tile_programs_of(generator_of([] {
    const rc::Random random(draw::between(0, std::int64_t{1} << 62));
    return Generated{{rc::gen::exec([] { return RandomPrograms().draw(); })(random, rc::kNominalSize).value()}};
  }));
}

}  // namespace tileproof::smt
