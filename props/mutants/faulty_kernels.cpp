// Faults that real kernels have had. Each engine is the interpreter with one kind of step done wrongly.
#include <bit>
#include <cmath>

#include "compiler/ir/step_queries.h"
#include "interp/numbers/numbers.h"
#include "interp/numbers/row_arithmetic.h"
#include "interp/orders.h"
#include "interp/tile/run.h"
#include "props/mutants/mutants.h"

namespace tileproof {
namespace {

using interp::Frame;
using interp::Operand;

/// One step on one trip. A fault runs it itself, rightly or not.
struct Moment {
  const TileProgram& program;
  interp::Run& run;
  const Step& step;
  std::int64_t trip;

  void execute() const { run.execute(step, trip); }
  Operand operand(BufferId buffer) const { return run.operand(buffer, trip); }

  /// A write that may leave its buffer. It shows only if it lands in another.
  void scribble(BufferId buffer, Bytes offset, std::uint8_t value) const {
    const Alias alias = resolve(program, buffer);
    const Buffer& root = program[alias.root];
    const Bytes address = *root.address + alias.offset + trip * alias.step + offset;
    for (std::size_t index = 0; index < program.buffers.size(); ++index) {
      const Buffer& hit = program.buffers[index];
      if (!hit.view && hit.tile == root.tile && address >= *hit.address &&
          address < *hit.address + allocated_bytes(hit.storage))
        run.operand(buffer_id(index)).bytes[address - *hit.address] = value;
    }
  }
};

using Fault = std::function<void(const Moment&)>;

interp::Execution run_with(const Fault& fault, const TileProgram& program, const TrialData& data) {
  const interp::AddressMap map(program);
  interp::Run run(program, map, data.inputs, data.junk);
  for_each_executed(program, [&](std::size_t step, std::int64_t trip) {
    fault({program, run, program.steps[step], trip});
    return true;
  });
  interp::Execution execution{.saturated = run.saturated()};
  for (std::size_t index = 0; index < program.buffers.size(); ++index) {
    const std::uint8_t* bytes = run.operand(buffer_id(index)).bytes;
    execution.final_bytes.emplace_back(bytes, bytes + allocated_bytes(program.buffers[index].storage));
  }
  for (const Port& port : program.outputs) execution.outputs[port.name] = run.output(port);
  return execution;
}

Mutant kernel(const std::string& name, std::string summary, Fault fault) {
  return {.name = "sim/" + name,
          .pass = Blame(Party::Simulator).name(),
          .summary = std::move(summary),
          .engine = std::bind_front(run_with, std::move(fault))};
}

/// Runs the step, then gives `redo` each logical element of a cast's operand and of its result.
Fault on_cast(std::function<void(ElementType, const std::uint8_t*, ElementType, std::uint8_t*)> redo) {
  return [redo = std::move(redo)](const Moment& now) {
    now.execute();
    const Call* cast = call_of(now.step, {Kernel::Cast});
    if (cast == nullptr) return;
    const Operand from = now.operand(cast->operands[0]);
    const Operand to = now.operand(cast->result);
    Shape at(to.storage->logical.size());
    do {
      redo(from.storage->element, from.bytes + interp::element_offset(*from.storage, at), to.storage->element,
           to.bytes + interp::element_offset(*to.storage, at));
    } while (advance(at, to.storage->logical));
  };
}

/// `convert` takes a value in units of the result's scale, and its right code.
Fault on_cast_to_f8(int (*convert)(double value, std::uint8_t code)) {
  return on_cast([convert](ElementType from_type, const std::uint8_t* from, ElementType type, std::uint8_t* to) {
    if (type.format == Format::F8)
      *to = static_cast<std::uint8_t>(convert(std::ldexp(interp::decode(from_type, from), -type.scale), *to));
  });
}

int keep_sign_of_zero(double value, std::uint8_t code) { return code == 0 && std::signbit(value) ? 0x80 : code; }
int round_ties_away(double value, std::uint8_t /*code*/) { return interp::round_to_f8(value * (1 + 0x1p-40), 0); }
int overflow_to_nan(double value, std::uint8_t code) { return std::fabs(value) >= interp::kF8Overflow ? 0x80 : code; }

int round_twice(double value, std::uint8_t /*code*/) {
  return interp::round_to_f8(interp::f16_to_float(interp::round_to_f16(value)), 0);
}

int lose_carry(double value, std::uint8_t code) {
  const bool carried = code % 8 == 0 && code % 128 > 8 && std::fabs(value) < std::fabs(interp::f8_to_float(code, 0));
  return carried ? code - 8 : code;
}

void decode_nan_as_zero(ElementType from_type, const std::uint8_t* from, ElementType type, std::uint8_t* to) {
  if (from_type.format == Format::F8 && *from == interp::kF8Nan) interp::encode(type, 0, to);
}

void extend_last_sign(const Moment& now) {
  now.execute();
  const Call* cast = call_of(now.step, {Kernel::Cast});
  if (cast == nullptr) return;
  const Operand to = now.operand(cast->result);
  const Bytes size = physical_bytes(*to.storage);
  if (to.storage->element.format != Format::F8 || to.bytes[size - 1] < interp::kF8Sign) return;
  std::fill(to.bytes + size, to.bytes + round_up(size, 4), 0xFF);
}

void overrun_short_loops(const Moment& now) {
  now.execute();
  const Call* call = call_of(now.step, {Kernel::Add, Kernel::Mul});
  const Bytes size = call != nullptr ? physical_bytes(now.program[call->result].storage) : 0;
  for (Bytes byte = size; size > 0 && size <= 4 && byte < size + 8; ++byte) now.scribble(call->result, byte, 0);
}

/// Three workers share the words, and a fixed-point reciprocal gives each its count. That is exact below 32,768.
void overrun_large_counts(const Moment& now) {
  now.execute();
  const Call* call = call_of(now.step, {Kernel::Add, Kernel::Mul});
  if (call == nullptr || call->result != call->operands[0]) return;
  const std::int64_t words = physical_bytes(now.program[call->result].storage) / 8;
  for (Bytes byte = 8 * words; byte < (words * 0x5556 >> 16) * 3 * 8; ++byte) now.scribble(call->result, byte, 0);
}

void lose_half_word_patterns(const Moment& now) {
  Step step = now.step;
  if (auto* fill = std::get_if<Fill>(&step); fill != nullptr && now.program[fill->span.buffer].storage.element == kF16)
    fill->value = {};
  now.run.execute(step, now.trip);
}

/// Runs the step, then gives `redo` each row of a softmax: its operand as it was, and where each of its columns begins
/// in the result, padding included.
Fault on_softmax(void (*redo)(const std::vector<float>& row, const std::vector<std::uint8_t*>& result)) {
  return [redo](const Moment& now) {
    const Call* softmax = call_of(now.step, {Kernel::Softmax});
    if (softmax == nullptr) return now.execute();
    const Operand from = now.operand(softmax->operands[0]);
    const Operand to = now.operand(softmax->result);
    const std::vector<std::uint8_t> old(from.bytes, from.bytes + physical_bytes(*from.storage));
    now.execute();
    Shape rows = to.storage->logical;
    rows.back() = 1;
    Shape at(rows.size());
    do {
      std::vector<float> row;
      std::vector<std::uint8_t*> result;
      for (Shape in = at; in.back() < to.storage->physical.back(); ++in.back()) {
        result.push_back(to.bytes + interp::element_offset(*to.storage, in));
        if (interp::is_logical(*from.storage, in))
          row.push_back(interp::f16_to_float(interp::load16(&old[interp::element_offset(*from.storage, in)])));
      }
      redo(row, result);
    } while (advance(at, rows));
  };
}

void keep_maximum_in_padding(const std::vector<float>& row, const std::vector<std::uint8_t*>& result) {
  if (result.size() < row.size() + 2) return;
  const auto bits = std::bit_cast<std::uint32_t>(std::ranges::max(row));
  interp::store16(result[row.size()], static_cast<std::uint16_t>(bits));
  interp::store16(result[row.size() + 1], static_cast<std::uint16_t>(bits >> 16));
}

void seed_maximum_with_zero(const std::vector<float>& row, const std::vector<std::uint8_t*>& result) {
  if (!std::ranges::all_of(row, [](float value) { return value < 0; })) return;
  const auto power = [](float value) { return interp::f16_to_float(interp::exp_f16(value)); };
  float sum = 0;
  for (const float value : row) sum += power(value);
  for (std::size_t column = 0; column < row.size(); ++column)
    interp::store16(result[column], interp::round_to_f16(power(row[column]) / sum));
}

void copy_whole_words(const Moment& now) {
  now.execute();
  const auto* copy = std::get_if<Copy>(&now.step);
  if (copy == nullptr || is_empty(copy->to) || end_of(copy->to) % 4 == 0) return;
  for (const Bytes byte : {0, 1}) now.scribble(copy->to.buffer, end_of(copy->to) + byte, 0);
}

void skip_last_fill_row(const Moment& now) {
  Step step = now.step;
  if (auto* fill = std::get_if<Fill>(&step); fill != nullptr && fill->span.rows > 1) --fill->span.rows;
  now.run.execute(step, now.trip);
}

void never_accumulate(const Moment& now) {
  Step step = now.step;
  if (auto* call = std::get_if<Call>(&step)) call->accumulate = false;
  now.run.execute(step, now.trip);
}

/// The kernel runs as if its first operand and its result were stored in another way.
Fault misreading(Kernel kernel, void (*edit)(Storage& operand, Storage& result)) {
  return [=](const Moment& now) {
    const Call* call = call_of(now.step, {kernel});
    if (call == nullptr || now.program[call->result].storage.element != kF16) return now.execute();
    Frame frame = now.run.bind(*call, now.trip);
    Storage operand = *frame.operands[0].storage;
    Storage result = *frame.result.storage;
    edit(operand, result);
    frame.operands[0].storage = &operand;
    frame.result.storage = &result;
    interp::kernel_model(now.program, *call).run(frame);
  };
}

void index_by_rows(Storage& operand, Storage& /*result*/) {
  if (operand.order.kind == OrderKind::AmpLeft) operand.order = {};
}

void unmask(Storage& operand, Storage& result) {
  operand.logical.back() = result.logical.back() = std::min(operand.physical.back(), result.physical.back());
}

bool is_before_statistics(const Storage& storage, const Shape& at) {
  return at.back() == storage.logical.back() - kRowStatistics - 1;
}

/// The kernel leaves as they were those bytes of its result whose coordinates `skips` picks.
Fault skipping(Kernel kernel, bool (*skips)(const Storage&, const Shape&)) {
  return [=](const Moment& now) {
    const Call* call = call_of(now.step, {kernel});
    if (call == nullptr) return now.execute();
    const Operand to = now.operand(call->result);
    const std::vector<std::uint8_t> old(to.bytes, to.bytes + physical_bytes(*to.storage));
    now.execute();
    for (Bytes byte = 0; byte < std::ssize(old); ++byte) {
      if (skips(*to.storage, *interp::coordinates_at(*to.storage, byte))) to.bytes[byte] = old[byte];
    }
  };
}

bool is_padding(const Storage& storage, const Shape& at) { return !interp::is_logical(storage, at); }

bool is_last_column(const Storage& storage, const Shape& at) { return at.back() == storage.logical.back() - 1; }

bool is_fourth_of_four_rows(const Storage& storage, const Shape& at) {
  return at.size() == 2 && storage.physical[0] == 4 && at[0] == 3;
}

void flush_subnormal_products(const Moment& now) {
  now.execute();
  const Call* mul = call_of(now.step, {Kernel::Mul});
  if (mul == nullptr) return;
  const Operand to = now.operand(mul->result);
  for (std::uint8_t* at = to.bytes; at < to.bytes + physical_bytes(*to.storage); at += 2) {
    if ((interp::load16(at) & interp::kF16Infinity) == 0) interp::store16(at, interp::load16(at) & interp::kF16Sign);
  }
}

}  // namespace

// "Reported" marks a mutant that restates, for this machine, a miscompile reported against another compiler.
std::vector<Mutant> faulty_kernels() {
  std::vector<Mutant> mutants{
      // Reported: a negative underflow becomes NaN.
      kernel("fp8-negative-underflow-nan", "a negative value that rounds to zero keeps its sign",
             on_cast_to_f8(keep_sign_of_zero)),
      // Reported: a cast rounds twice.
      kernel("fp8-double-rounding", "a cast to FP8 goes through F16", on_cast_to_f8(round_twice)),
      // Reported: ties do not go to even.
      kernel("fp8-tie-not-even", "a cast to FP8 rounds ties away from zero", on_cast_to_f8(round_ties_away)),
      // Reported: rounding loses its carry.
      kernel("fp8-rounding-carry-lost", "a mantissa's carry misses the exponent", on_cast_to_f8(lose_carry)),
      kernel("fp8-overflow-nan", "a cast to FP8 does not saturate", on_cast_to_f8(overflow_to_nan)),
      // Reported: the NaN is decoded as a number.
      kernel("fp8-nan-decoded-finite", "the FP8 NaN is read as zero", on_cast(decode_nan_as_zero)),
      // Reported: the tail of a cast scribbles on its word.
      kernel("fp8-cast-tail-scribble", "the last byte's sign fills the rest of its word", extend_last_sign),
      // Reported: a short loop overruns.
      kernel("short-loop-overrun", "an add or mul of one or two elements writes past them", overrun_short_loops),
      // Reported: a large count overruns.
      kernel("large-count-overrun", "an add or mul in place of 32,768 words or more may write past them",
             overrun_large_counts),
      // Reported: a fill writes zeros for one width of pattern.
      kernel("fill-pattern-width", "a fill with an F16 pattern writes zeros", lose_half_word_patterns),
      // Reported: a softmax's statistics are read as zero padding.
      kernel("metadata-in-padding", "a softmax keeps an F32 statistic where its zero padding should be",
             on_softmax(keep_maximum_in_padding)),
      // Reported: a maximum is seeded with zero. The only maximum here is the softmax's.
      kernel("zero-seed-for-max", "a softmax's maximum starts from zero", on_softmax(seed_maximum_with_zero)),
      // Reported: the mask at the edge of a word is wrong. Here it is in a copy, since fills are whole words.
      kernel("subword-edge-mask", "a copy that ends inside a word clears the rest of it", copy_whole_words),
      kernel("fill-skips-last-row", "a strided fill stops a row early", skip_last_fill_row),
      // Reported: an empty reduction clobbers its accumulator. No extent here can be empty, so it is any GEMM.
      kernel("accumulator-clobbered", "a GEMM ignores `accumulate`", never_accumulate),
      // Reported: panels are indexed as rows.
      kernel("panel-major-index", "a pack reads panels as rows", misreading(Kernel::Pack, index_by_rows)),
      // Reported: padding is the wrong identity for a reduction.
      kernel("softmax-wrong-identity", "a softmax counts its padding", misreading(Kernel::Softmax, unmask)),
      kernel("masked-keys-unwritten", "a block_softmax leaves the weights of its masked keys as they were",
             skipping(Kernel::BlockSoftmax, is_before_statistics)),
      kernel("reduce-keeps-order", "a reduce_pack reads its partials as if they lay in rows",
             misreading(Kernel::ReducePack, index_by_rows)),
      kernel("pack-padding-unwritten", "a pack leaves its padding as it was", skipping(Kernel::Pack, is_padding)),
      // Reported: an uneven part of a tensor gets the smaller kernel.
      kernel("uneven-shard-kernel", "a GEMM of four rows runs the kernel for three",
             skipping(Kernel::Gemm, is_fourth_of_four_rows)),
      kernel("subnormals-flushed", "a mul flushes subnormal results to zero", flush_subnormal_products),
  };
  // Every kernel gets one, which survives if no generator calls it where its result is seen.
  for (const KernelSyntax& syntax : kKernelSyntax) {
    mutants.push_back(kernel(std::string(syntax.word) + "-stops-short", "the kernel leaves its last column as it was",
                             skipping(syntax.kernel, is_last_column)));
  }
  return mutants;
}

}  // namespace tileproof
