// A tile program over the reals. Each byte of memory is a known one, or a part of some element's value.

#include "interp/kernels/kernels.h"
#include "interp/numbers/numbers.h"
#include "interp/offset_table.h"
#include "interp/tile/address_map.h"

namespace tileproof::interp {
namespace {

/// No output of a safe program depends on junk, so it may be any bytes that are finite in every type.
constexpr std::uint8_t kJunk = 0x35;

struct Cell {
  std::uint32_t element = 0;  ///< If 0, `byte` is the byte itself. If not, it says which of that element's this is.
  std::uint8_t byte = kJunk;
};

struct Element {
  Real value{};
  std::optional<ElementType> type{};  ///< None for a byte that an opaque call wrote.
};

/// Where each of some elements of a buffer begins.
struct Places {
  ElementType type{};
  std::vector<Bytes> positions{};
};

class RealRun {
 public:
  RealRun(const TileProgram& program, Reals& reals)
      : program_(program), reals_(reals), map_(program), cells_(map_.size()), elements_(1) {}

  RealOutputs run() && {
    for (const Port& port : program_.inputs) load(port);
    for (const Span& span : program_.kept) fill(span, {});
    for_each_executed(program_, [&](std::size_t step, std::int64_t trip) {
      trip_ = trip;
      execute(program_.steps[step]);
      return true;
    });
    trip_ = 0;
    RealOutputs outputs;
    for (const Port& port : program_.outputs) {
      RealRow& output = outputs[port.name] = RealRow(element_count(port.type.shape));
      for (const Shard& shard : port.shards) {
        const RealRow values = read(logical(shard.buffer));
        for_each_in(port, shard, [&](std::size_t in_shard, std::size_t at) { output[at] = values[in_shard]; });
      }
    }
    return outputs;
  }

 private:
  const Storage& storage(BufferId buffer) const { return program_[buffer].storage; }

  Places places(BufferId buffer, Elements which) const {
    if (which == Elements::InMemory) return within(whole_span(program_, buffer));
    const Shape& extents = which == Elements::Logical ? storage(buffer).logical : storage(buffer).physical;
    Places places{storage(buffer).element};
    places.positions.reserve(element_count(extents));
    for_each_offset(storage_offsets(storage(buffer), extents),
                    [&](Bytes offset) { places.positions.push_back(map_.position(buffer, trip_) + offset); });
    return places;
  }
  Places logical(BufferId buffer) const { return places(buffer, Elements::Logical); }

  /// In the order of memory.
  Places within(const Span& span, ElementType type) const {
    Places places{type};
    for (std::int64_t row = 0; row < span.rows && span.width > 0; ++row) {
      const Bytes first = map_.position(span.buffer, trip_) + span.offset + row * span.pitch;
      for (Bytes at = 0; at < span.width; at += element_bytes(type)) places.positions.push_back(first + at);
    }
    return places;
  }
  Places within(const Span& span) const { return within(span, storage(span.buffer).element); }
  std::vector<Bytes> bytes_of(const Span& span) const { return within(span, kF8).positions; }

  void for_each_in(const Port& port, const Shard& shard, const auto& visit) const {
    std::size_t in_shard = 0;
    for_each_offset(host_offsets(port.type, shard.origin, storage(shard.buffer).logical),
                    [&](Bytes offset) { visit(in_shard++, offset / element_bytes(port.type.element)); });
  }

  Real read(Bytes position, ElementType type) {
    const std::span<const Cell> cells(&cells_[position], element_bytes(type));
    std::array<std::uint8_t, 4> bytes{};
    bool is_of_one = true;
    bool is_in_order = true;
    for (std::size_t at = 0; at < cells.size(); ++at) {
      bytes.at(at) = cells[at].byte;
      is_of_one = is_of_one && cells[at].element == cells[0].element;
      is_in_order = is_in_order && cells[at].byte == at;
    }
    const Element& element = elements_[cells[0].element];
    if (is_of_one && is_in_order && element.type == type) return element.value;
    if (!is_of_one || cells[0].element != 0) return of_bytes(cells, scramble(cells.size(), type.scale));
    const double value = decode(type, bytes.data());
    return value == 0 ? Real{} : reals_.constant(value);
  }

  /// Bytes that are no one value of the type that they are read in.
  Real of_bytes(std::span<const Cell> cells, std::uint64_t key) {
    RealRow parts;
    for (const Cell cell : cells) {
      parts.push_back(elements_[cell.element].value);
      key = scramble(key, cell.byte);
    }
    return reals_.unknown_function(key, parts);
  }

  RealRow read(const Places& places) {
    return map_each(places.positions, [&](Bytes position) { return read(position, places.type); });
  }

  void write(Bytes position, Element element) {
    const auto number = static_cast<std::uint32_t>(elements_.size());
    for (Bytes at = 0; at < (element.type ? element_bytes(*element.type) : 1); ++at)
      cells_[position + at] = {number, static_cast<std::uint8_t>(at)};
    elements_.push_back(element);
  }

  void write(const Places& places, const RealRow& values) {
    for (std::size_t at = 0; at < values.size(); ++at)
      write(places.positions[at], {Reals::stored(values[at], places.type), places.type});
  }

  void fill(const Span& span, Pattern value) {
    for (const Bytes position : bytes_of(span))
      cells_[position] = {0, value.byte_at(position - map_.position(span.buffer, trip_))};
  }

  void move(const std::vector<Bytes>& to, const std::vector<Bytes>& from, Bytes size = 1) {
    for (std::size_t at = 0; at < to.size(); ++at) std::copy_n(&cells_[from[at]], size, &cells_[to[at]]);
  }

  void load(const Port& port) {
    const RealRow tensor = reals_.input(port.name, port.type);
    for (const Shard& shard : port.shards) {
      if (padding_of(port)) fill(whole_span(program_, shard.buffer), port.pattern);
      const Places places = logical(shard.buffer);
      for_each_in(port, shard, [&](std::size_t in_shard, std::size_t at) {
        write(places.positions[in_shard], {tensor[at], places.type});
      });
    }
  }

  void execute(const Step& step) {
    const auto exchange = [&](const Exchange& all) {
      for (const Send& send : all.sends) {
        for (const Span& to : send.to) move(bytes_of(to), bytes_of(send.from));
      }
    };
    std::visit(Overloaded{[&](const Fill& filled) { fill(filled.span, filled.value); },
                          [&](const Copy& copy) { move(bytes_of(copy.to), bytes_of(copy.from)); }, exchange,
                          [&](const Opaque& opaque) { call(opaque); }, [&](const Call& kernel) { call(kernel); },
                          [](const Repeat&) {}, [](const End&) {}},
               step);
  }

  void call(const Opaque& call) {
    if (const Formula* formula = formula_of(program_.machine, call.name)) {
      const auto operands = map_each(call.from, [&](const Span& span) { return read(within(span)); });
      return write(within(call.to[0]), reals_.formula(*formula, operands, elements_in(program_, call.to[0])));
    }
    std::uint64_t key = 0;
    for (const char letter : call.name) key = scramble(key, letter);
    for (const Span& span : call.to) key = scramble(key, span.rows * span.width);
    // By bytes, since the call knows nothing of types. A byte of zero is the same however it was made.
    RealRow arguments;
    for (const Span& span : call.from) {
      key = scramble(key, span.rows * span.width);
      for (const Bytes position : bytes_of(span)) {
        const Cell cell = cells_[position];
        arguments.push_back(cell.element == 0
                                ? reals_.constant(cell.byte)
                                : reals_.mul(elements_[cell.element].value, reals_.constant(1 + cell.byte)));
      }
    }
    const Real state = reals_.unknown_function(key, arguments);
    for (const Span& span : call.to) {
      for (const Bytes position : bytes_of(span)) write(position, {reals_.unknown_function(++key, {&state, 1})});
    }
  }

  void call(const Call& call) {
    const RealModel& model = kernel_model(program_, call).over_reals;
    RealFrame frame{reals_, program_, call};
    const Places result = places(call.result, model.writes);
    if (model.values != nullptr) {
      for (const BufferId operand : call.operands) frame.operands.push_back(read(places(operand, model.reads)));
    }
    if (call.accumulate) frame.operands.push_back(read(result));
    if (model.writes == Elements::Logical) fill(whole_span(program_, call.result), {});
    if (model.values != nullptr) return write(result, model.values(frame));
    move(result.positions, places(call.operands[0], model.reads).positions, element_bytes(result.type));
  }

  const TileProgram& program_;
  Reals& reals_;
  AddressMap map_;
  std::vector<Cell> cells_;  ///< By position.
  std::vector<Element> elements_;
  std::int64_t trip_ = 0;
};

}  // namespace

RealOutputs real_outputs(const TileProgram& program, Reals& reals) { return RealRun(program, reals).run(); }

RealWork real_work(const TileProgram& program) {
  constexpr double kBytesForANumber = 8;
  const auto elements = [&](BufferId id) { return static_cast<double>(element_count(program[id].storage.physical)); };
  const auto bytes = [](const Span& span) { return static_cast<double>(span.rows * span.width); };
  RealWork work{.numbers = static_cast<double>(AddressMap(program).size()) / kBytesForANumber};
  for (const Port& port : program.inputs) work.numbers += static_cast<double>(element_count(port.type.shape));
  const auto add = Overloaded{
      [&](const Call& call) {
        work.numbers += elements(call.kernel == Kernel::Reduce ? call.operands[1] : call.result);
        if (call.kernel != Kernel::Gemm) return;
        work.products += elements(call.result) * static_cast<double>(program[call.operands[0]].storage.physical.back());
      },
      [&](const Opaque& call) {
        for (const auto* spans : {&call.to, &call.from}) {
          for (const Span& span : *spans) work.numbers += bytes(span);
        }
      },
      [&](const Exchange& exchange) {
        for (const Send& send : exchange.sends) work.products += bytes(send.from) * static_cast<double>(send.to.size());
      },
      [&](const Copy& copy) { work.products += bytes(copy.to); },
      [&](const Fill& fill) { work.products += bytes(fill.span); },
      [](const auto&) {}};
  for_each_executed(program, [&](std::size_t index, std::int64_t /*trip*/) {
    std::visit(add, program.steps[index]);
    return true;
  });
  return work;
}

}  // namespace tileproof::interp
