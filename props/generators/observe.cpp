#include <algorithm>

#include "compiler/analysis/footprint.h"
#include "compiler/ir/pattern.h"
#include "compiler/ir/step_queries.h"
#include "compiler/kernels/steps.h"
#include "compiler/kernels/strides.h"
#include "props/generators/draw.h"
#include "props/generators/edits/slices.h"
#include "props/generators/tile_programs.h"

namespace tileproof {
namespace {

/// What a byte is sure to be. It errs toward junk. From Zero up, it is that very number.
enum class Sure : std::int16_t { Junk = -2, Data = -1, Zero = 0 };

class Knowledge {
 public:
  explicit Knowledge(const TileProgram& program)
      : program_(program), origin_(is_placed(program) ? program.machine.sram_begin : 0) {
    for (const Port& port : program.inputs) {
      const BufferId buffer = port.shards[0].buffer;
      if (padding_of(port)) fill(whole_span(program, buffer), port.pattern);
      for (const Span& span : logical_spans(buffer)) set(span, Sure::Data);
    }
    for (const Span& span : program.kept) set(span, Sure::Zero);
    for_each_executed(program, [&](std::size_t step, std::int64_t trip) {
      trip_ = trip;
      run(program.steps[step]);
      return true;
    });
    trip_ = 0;
  }

  bool is_clean(const Span& span) { return std::ranges::count(get(span), Sure::Junk) == 0; }

  bool has_clean_elements(BufferId buffer) {
    return std::ranges::all_of(logical_spans(buffer), [&](const Span& span) { return is_clean(span); });
  }

  /// What all of the padding holds, if there is any and that is sure.
  std::optional<Pattern> sure_padding(BufferId buffer) {
    const Storage& storage = program_[buffer].storage;
    const ByteSet padding = padding_bytes(storage);
    if (padding.empty()) return std::nullopt;
    const std::vector<Sure> bytes = get(whole_span(program_, buffer));
    std::uint32_t bits = 0;
    for (Bytes byte = element_bytes(storage.element); byte-- > 0;) {
      bits = bits << 8 | static_cast<std::uint8_t>(bytes[padding.ranges().front().begin + byte]);
    }
    const Pattern pattern = pattern_of(bits, storage.element);
    for (const ByteRange& range : padding.ranges()) {
      for (Bytes byte = range.begin; byte < range.end; ++byte) {
        if (bytes[byte] != Sure{pattern.byte_at(byte)}) return std::nullopt;
      }
    }
    return pattern;
  }

 private:
  std::vector<Span> logical_spans(BufferId buffer, const Shape* extents = nullptr) const {
    const Storage& storage = program_[buffer].storage;
    std::vector<Span> spans = box_spans(storage, extents != nullptr ? *extents : storage.logical);
    for (Span& span : spans) span.buffer = buffer;
    return spans;
  }

  template <typename Visit>
  void for_each_byte(const Span& span, const Visit& visit) {
    if (is_empty(span)) return;
    const Footprint where = footprint(program_, span);
    std::vector<Sure>& memory = memories_[where.memory];
    memory.resize(std::max<std::size_t>(memory.size(), where.limit - origin_), Sure::Junk);
    for (std::int64_t row = 0; row < span.rows; ++row) {
      const Bytes begin = where.span.offset + trip_ * where.step + row * span.pitch - origin_;
      for (Bytes byte = begin; byte < begin + span.width; ++byte) visit(memory[byte]);
    }
  }

  std::vector<Sure> get(const Span& span) {
    std::vector<Sure> bytes;
    for_each_byte(span, [&](Sure byte) { bytes.push_back(byte); });
    return bytes;
  }

  void set(const Span& span, Sure value) {
    for_each_byte(span, [&](Sure& byte) { byte = value; });
  }

  void fill(const Span& span, Pattern value) {
    Bytes at = 0;
    for_each_byte(span, [&](Sure& byte) { byte = Sure{value.byte_at(at++)}; });
  }

  void copy(const Span& to, const Span& from) {
    const std::vector<Sure> bytes = get(from);
    auto next = bytes.begin();
    for_each_byte(to, [&](Sure& byte) { byte = *next++; });
  }

  void run(const Step& step) {
    if (const auto* filled = std::get_if<Fill>(&step)) fill(filled->span, filled->value);
    if (const auto* opaque = std::get_if<Opaque>(&step)) {
      const bool clean = std::ranges::all_of(opaque->from, [&](const Span& span) { return is_clean(span); });
      for (const Span& to : opaque->to) set(to, clean ? Sure::Data : Sure::Junk);
    }
    if (const auto* move = std::get_if<Copy>(&step)) copy(move->to, move->from);
    for (const Send& send : sends_of(step)) {
      for (const Span& to : send.to) copy(to, send.from);
    }
    if (const auto* call = std::get_if<Call>(&step)) run(*call);
  }

  /// A GEMM's rows do not reach each other. For the rest, any junk spoils the whole result.
  void run(const Call& call) {
    std::vector<Span> reads = accesses(program_, call).reads;
    const bool all_clean = std::ranges::all_of(reads, [&](const Span& span) { return is_clean(span); });
    if (call.kernel == Kernel::Gemm) {
      Shape logical_rows = operand_storage(program_, call, 0).logical;
      logical_rows[0] = std::max(logical_rows[0], program_[call.result].storage.logical[0]);
      logical_rows.back() = operand_storage(program_, call, 0).physical.back();
      reads = logical_spans(call.operands[0], &logical_rows);
      reads.push_back(whole_span(program_, call.operands[1]));
    }
    const bool clean = std::ranges::all_of(reads, [&](const Span& span) { return is_clean(span); }) &&
                       (!call.accumulate || has_clean_elements(call.result));
    const bool zeroes_padding = !family_of(call.kernel).reads_padding(program_, call);
    set(whole_span(program_, call.result), zeroes_padding ? Sure::Zero : (all_clean ? Sure::Data : Sure::Junk));
    for (const Span& span : logical_spans(call.result)) set(span, clean ? Sure::Data : Sure::Junk);
  }

  const TileProgram& program_;
  Bytes origin_;
  std::int64_t trip_ = 0;
  std::map<MemoryId, std::vector<Sure>> memories_;
};

/// The runs of whole words of a buffer that hold no junk, as views.
std::vector<Buffer> clean_views(const TileProgram& program, BufferId buffer, Knowledge& knowledge) {
  constexpr Bytes kWord = 8;
  std::vector<Buffer> views;
  const Bytes size = allocated_bytes(program[buffer].storage);
  for (Bytes begin = 0, end = 0; begin < size && views.size() < 4; begin = end + kWord) {
    for (end = begin; end < size && knowledge.is_clean(plain_span(buffer, end, kWord));) end += kWord;
    if (end == begin) continue;
    views.push_back({program[buffer].name + "_" + std::to_string(begin),
                     program[buffer].tile,
                     dense_storage(kF16, {(end - begin) / 2}),
                     {},
                     ViewOf{buffer, begin}});
  }
  return views;
}

}  // namespace

void add_outputs(TileProgram& program) {
  Knowledge knowledge(program);
  const std::set<BufferId> written = written_roots(program, program.steps);
  const std::size_t buffers = program.buffers.size();
  std::vector<bool> read_by_kernel(buffers);
  for (const Call* call : all_steps<Call>(program)) {
    for (const Span& span : accesses(program, *call).reads) read_by_kernel[index_of(span.buffer)] = true;
  }
  // What stays unobserved may die early, and lend its memory or lose its clears.
  const int chance = draw::one_of({50, 90, 100});
  for (std::size_t index = 0; index < buffers; ++index) {
    const BufferId buffer = buffer_id(index);
    if (program[buffer].view || !draw::percent(!written.contains(buffer) || read_by_kernel[index] ? 15 : chance))
      continue;
    if (knowledge.has_clean_elements(buffer)) {
      program.outputs.push_back(whole_port(program, Role::Output, buffer));
      if (const auto padding = knowledge.sure_padding(buffer); padding && draw::percent(80)) {
        program.outputs.back().zero_padding = padding->is_zero();
        program.outputs.back().pattern = *padding;
      }
      continue;
    }
    for (Buffer& view : clean_views(program, buffer, knowledge)) {
      program.outputs.push_back(whole_port(program, Role::Output, add_buffer(program, std::move(view))));
    }
  }
  for (std::size_t index = buffers; program.outputs.empty() && index-- > 0;) {
    if (knowledge.has_clean_elements(buffer_id(index)))
      program.outputs.push_back(whole_port(program, Role::Output, buffer_id(index)));
  }
  if (!program.outputs.empty()) return;
  // Junk has got everywhere.
  program.steps.emplace_back(Fill{plain_span(buffer_id(0), 0, allocated_bytes(program.buffers[0].storage))});
  program.outputs.push_back(whole_port(program, Role::Output, buffer_id(0)));
}

}  // namespace tileproof
