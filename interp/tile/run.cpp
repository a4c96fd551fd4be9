#include "interp/tile/run.h"

#include <cmath>

#include "interp/host.h"
#include "interp/numbers/arithmetic.h"
#include "interp/numbers/numbers.h"
#include "interp/offset_table.h"

namespace tileproof::interp {
namespace {

/// Clears the top exponent bit of each half that is Inf or NaN.
JunkPattern made_finite(JunkPattern junk) {
  for (int shift = 0; shift < 64; shift += 16) {
    if (!is_finite_f16(static_cast<std::uint16_t>(junk >> shift))) junk &= ~(JunkPattern{1} << (shift + 14));
  }
  return junk;
}

/// Calls `visit` with the offset of each byte of the span, row by row.
void for_each_byte(const Span& span, const auto& visit) {
  for (std::int64_t row = 0; row < span.rows && span.width > 0; ++row) {
    for (Bytes column = 0; column < span.width; ++column) visit(span.offset + row * span.pitch + column);
  }
}

/// The offset of the byte that has this place in the span.
Bytes byte_of(const Span& span, Bytes place) {
  return span.offset + place / span.width * span.pitch + place % span.width;
}

bool is_finite(ElementType type, const std::uint8_t* element) {
  return type == kF16 ? is_finite_f16(load16(element)) : std::isfinite(decode(type, element));
}

bool are_finite(ElementType type, std::span<const std::uint8_t> bytes) {
  for (Bytes at = 0; at < std::ssize(bytes); at += element_bytes(type)) {
    if (!is_finite(type, &bytes[at])) return false;
  }
  return true;
}

/// An element that is junk is no value, so that whether the assumption holds never depends on what junk happens to be.
bool has_finite_values(const Operand& result) {
  bool finite = true;
  for_each_offset(logical_offsets(result), [&](Bytes at) {
    finite = finite && (is_finite(result.storage->element, result.bytes + at) || is_junk(result, at));
  });
  return finite;
}

/// Whether the buffer holds all of a tensor, just as the host does.
bool is_as_on_host(const Storage& storage, const TensorType& type) {
  return is_dense(storage) && storage.logical == type.shape;
}

}  // namespace

Run::Run(const TileProgram& program, const AddressMap& map, const Tensors& inputs, JunkPattern junk)
    : program_(program), map_(map), bytes_(map.size()), junk_(map.size(), 1) {
  frame_.finite_scratch = program.assumptions.finite_scratch;
  if (frame_.finite_scratch) junk = made_finite(junk);
  std::uint8_t* const end = bytes_.data() + bytes_.size();
  for (std::uint8_t* word = bytes_.data(); word != end; word += sizeof junk) std::memcpy(word, &junk, sizeof junk);
  for (const Port& port : program.inputs) load(port, fed_tensor(inputs, port.name, port.type));
  for (const Span& span : program.kept) fill(span, {}, 0);
}

void Run::execute(const Step& step, std::int64_t trip) {
  // No transfer of an exchange touches a byte that another writes, so one at a time is the same as all at once.
  const auto exchange = [&](const Exchange& all) {
    for (const Send& send : all.sends) {
      for (const Span& to : send.to) move(to, send.from, trip);
    }
  };
  std::visit(Overloaded{[&](const Fill& filled) { fill(filled.span, filled.value, trip); },
                        [&](const Opaque& opaque) {
                          const Formula* formula = formula_of(program_.machine, opaque.name);
                          formula != nullptr ? compute(opaque, *formula, trip) : mix(opaque, trip);
                        },
                        [&](const Copy& copy) { move(copy.to, copy.from, trip); }, exchange,
                        [&](const Call& kernel) { call(kernel, trip); }, [](const Repeat&) {}, [](const End&) {}},
             step);
}

Operand Run::operand(BufferId buffer, std::int64_t trip) {
  const Bytes position = map_.position(buffer, trip);
  return {&program_[buffer].storage, &bytes_[position], &junk_[position]};
}

HostTensor Run::output(const Port& port) {
  HostTensor tensor = zero_tensor(port.type);
  for (const Shard& shard : port.shards) {
    const Operand from = operand(shard.buffer);
    if (is_as_on_host(*from.storage, port.type)) {
      std::copy_n(from.bytes, tensor.bytes.size(), tensor.bytes.begin());
      continue;
    }
    const Shape& extents = from.storage->logical;
    copy_elements(port.type.element, tensor.bytes.data(), host_offsets(port.type, shard.origin, extents), from.bytes,
                  storage_offsets(*from.storage, extents));
  }
  return tensor;
}

const Frame& Run::bind(const Call& call, std::int64_t trip) {
  frame_.result = operand(call.result, trip);
  frame_.operands.clear();
  for (const BufferId buffer : call.operands) frame_.operands.push_back(operand(buffer, trip));
  frame_.accumulate = call.accumulate;
  frame_.epsilon = call.epsilon;
  frame_.scale = call.scale;
  return frame_;
}

void Run::load(const Port& port, const HostTensor& tensor) {
  if (program_.assumptions != Assumptions{} && !are_finite(port.type.element, tensor.bytes)) broke_assumption_ = true;
  for (const Shard& shard : port.shards) {
    const Operand to = operand(shard.buffer);
    const Storage& storage = *to.storage;
    if (padding_of(port) || storage.logical == storage.physical) {
      fill(whole_span(program_, shard.buffer), port.pattern, 0);
    } else {
      const Bytes size = element_bytes(storage.element);
      for_each_offset(storage_offsets(storage, storage.logical), [&](Bytes at) { std::fill_n(to.junk + at, size, 0); });
    }
    write_shard(tensor, shard.origin, storage, to.bytes);
  }
}

void Run::fill(const Span& span, Pattern value, std::int64_t trip) {
  if (is_empty(span)) return;
  const Operand to = operand(span.buffer, trip);
  for (std::int64_t row = 0; row < span.rows; ++row) {
    std::memset(to.bytes + span.offset + row * span.pitch, 0, span.width);
    std::memset(to.junk + span.offset + row * span.pitch, 0, span.width);
  }
  if (!value.is_zero()) for_each_byte(span, [&](Bytes byte) { to.bytes[byte] = value.byte_at(byte); });
}

std::optional<Place> Run::junk_source(const Opaque& call, std::int64_t trip, std::int64_t element) const {
  const bool is_opaque = formula_of(program_.machine, call.name) == nullptr;
  for (const Span& span : call.from) {
    const Bytes share = span.rows * span.width / (is_opaque ? 1 : elements_in(program_, call.to[0]));
    for (Bytes place = 0; place < share; ++place) {
      const Bytes byte = byte_of(span, (is_opaque ? 0 : element * share) + place);
      if (junk_[map_.position(span.buffer, trip) + byte] != 0) return Place{span.buffer, byte};
    }
  }
  return std::nullopt;
}

void Run::compute(const Opaque& call, const Formula& formula, std::int64_t trip) {
  std::vector<std::vector<float>> operands;
  for (const Span& span : call.from) {
    const ElementType type = program_[span.buffer].storage.element;
    std::vector<float>& values = operands.emplace_back(elements_in(program_, span));
    for (std::int64_t at = 0; at < std::ssize(values); ++at)
      values[at] =
          decode_float(type, &bytes_[map_.position(span.buffer, trip) + byte_of(span, at * element_bytes(type))]);
  }
  const Span& to = call.to[0];
  const ElementType type = program_[to.buffer].storage.element;
  const std::vector<float> results = formula_values(formula, operands, elements_in(program_, to));
  for (std::int64_t at = 0; at < std::ssize(results); ++at) {
    const Bytes position = map_.position(to.buffer, trip) + byte_of(to, at * element_bytes(type));
    std::fill_n(&junk_[position], element_bytes(type), junk_source(call, trip, at) ? 1 : 0);
    encode(type, results[at], &bytes_[position]);
    if (frame_.finite_scratch && !is_finite(type, &bytes_[position])) broke_assumption_ = true;
  }
}

/// The hash that both engines run for any opaque kernel. Its bytes are finite in every type, at any alignment.
void Run::mix(const Opaque& call, std::int64_t trip) {
  std::uint64_t state = 0;
  const auto absorb = [&](std::uint64_t number) {
    state = (state ^ number) * 0x9E3779B97F4A7C15;
    state ^= state >> 32;
  };
  absorb(call.name.size());
  for (const char letter : call.name) absorb(static_cast<unsigned char>(letter));
  absorb(call.to.size());
  for (const Span& span : call.to) absorb(span.rows * span.width);
  for (const Span& span : call.from) {
    absorb(span.rows * span.width);
    for_each_byte(span, [&](Bytes byte) { absorb(bytes_[map_.position(span.buffer, trip) + byte]); });
  }
  const bool reads_junk = junk_source(call, trip).has_value();
  for (const Span& span : call.to) {
    for_each_byte(span, [&](Bytes byte) {
      const Bytes position = map_.position(span.buffer, trip) + byte;
      absorb(1);
      bytes_[position] = static_cast<std::uint8_t>((state >> 56 & 0xBF) | 1);
      junk_[position] = reads_junk ? 1 : 0;
    });
  }
}

void Run::move(const Span& to, const Span& from, std::int64_t trip) {
  if (is_empty(to)) return;
  const Operand target = operand(to.buffer, trip);
  const Operand source = operand(from.buffer, trip);
  for (std::int64_t row = 0; row < to.rows; ++row) {
    const Bytes written = to.offset + row * to.pitch;
    const Bytes read = from.offset + row * from.pitch;
    std::memcpy(target.bytes + written, source.bytes + read, to.width);
    std::memcpy(target.junk + written, source.junk + read, to.width);
  }
}

void Run::call(const Call& call, std::int64_t trip) {
  const Frame& frame = bind(call, trip);
  saturated_ += kernel_model(program_, call).run(frame);
  const std::uint8_t* result = frame.result.bytes;
  const Storage& storage = *frame.result.storage;
  if (frame.finite_scratch && !are_finite(storage.element, {result, result + physical_bytes(storage)}))
    broke_assumption_ = true;
  // A pack only moves bits, which may be anything, and so makes no value.
  if (program_.assumptions.finite_values && call.kernel != Kernel::Pack && !has_finite_values(frame.result))
    broke_assumption_ = true;
}

Bytes run_host_bytes(const TileProgram& program, const AddressMap& map) {
  // A step holds at most this much for each element of one buffer: two offset tables and a dense copy, or three
  // matrices of floats.
  constexpr Bytes kWorkingBytesPerElement = 20;
  std::int64_t largest = 0;
  for (const Buffer& buffer : program.buffers) largest = std::max(largest, element_count(buffer.storage.physical));
  Bytes total = 2 * map.size() + kWorkingBytesPerElement * largest;
  for (const Port& port : program.outputs) total += host_bytes(port.type);
  return total;
}

void write_shard(const HostTensor& tensor, const Shape& origin, const Storage& storage, std::uint8_t* bytes) {
  if (is_as_on_host(storage, tensor.type)) return void(std::ranges::copy(tensor.bytes, bytes));
  copy_elements(storage.element, bytes, storage_offsets(storage, storage.logical), tensor.bytes.data(),
                host_offsets(tensor.type, origin, storage.logical));
}

}  // namespace tileproof::interp
