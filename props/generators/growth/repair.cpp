// Makes an edited tile program safe again, with as little further change as it can.
#include <cstring>
#include <ranges>

#include "compiler/ir/pattern.h"
#include "compiler/kernels/strides.h"
#include "compiler/passes/tile/place.h"
#include "compiler/target/loopback.h"
#include "interp/exact/reals.h"
#include "interp/host.h"
#include "interp/numbers/numbers.h"
#include "interp/offset_table.h"
#include "interp/tile/run.h"
#include "props/generators/draw.h"
#include "props/generators/edits/slices.h"
#include "props/generators/growth/tile_editor.h"

namespace tileproof {
namespace {

constexpr Bytes kWord = 8;
constexpr std::size_t kMostSteps = 320;

class Fitter {
 public:
  explicit Fitter(TileProgram& program)
      : program_(program), is_operand_(program.buffers.size()), trips_(program.buffers.size(), 1) {}

  /// Spans get their step's words and room in their buffers, and views room in their parents.
  bool fit() && {
    const std::vector<std::int64_t> trips = outermost_trips(program_);
    for (std::size_t index = 0; index < program_.steps.size(); ++index) {
      Step& step = program_.steps[index];
      for_each_mention(step, [&](const BufferId& id) {
        trips_[index_of(id)] = std::max(trips_[index_of(id)], trips[index]);
        if (std::holds_alternative<Call>(step)) is_operand_[index_of(id)] = true;
      });
    }
    for (Step& step : program_.steps) fit(step);
    for (std::size_t index = program_.buffers.size(); index-- > 0;) {
      Buffer& buffer = program_.buffers[index];
      if (!buffer.view) continue;
      std::int64_t& outer = trips_[index_of(buffer.view->parent)];
      outer = std::max(outer, trips_[index]);
      const Bytes reach = buffer.view->step * (trips_[index] - 1) + allocated_bytes(buffer.storage);
      make_room(buffer.view->parent, buffer.view->offset, reach);
    }
    return fits_;
  }

 private:
  void fit(Step& step) {
    if (const auto* copy = std::get_if<Copy>(&step)) step = transfer(program_, copy->to, copy->from);
    if (const auto sends = sends_of(step); sends.size() == 1 && sends[0].to.size() == 1)
      step = transfer(program_, sends[0].to[0], sends[0].from);
    for (Send& send : sends_of(step)) {
      fit(send.from, 4);
      for (Span& to : send.to) fit(to, 4);
    }
    if (auto* fill = std::get_if<Fill>(&step)) {
      fit(fill->span, kWord);
      if (!is_uniform(fill->value, program_[fill->span.buffer].storage.element)) fill->value = {};
    } else if (!std::holds_alternative<Exchange>(step)) {
      for (Span* span : spans_by_transfer(step) | std::views::join)
        fit(*span, std::holds_alternative<Copy>(step) ? 2 : 1);
    }
  }

  void fit(Span& span, Bytes word) {
    span.offset = round_down(span.offset, word);
    span.width = round_up(span.width, word);
    span.pitch = span.rows == 1 ? span.width : std::max(span.width, round_up(span.pitch, word));
    make_room(span.buffer, span.offset, is_empty(span) ? 0 : end_of(span) - span.offset);
  }

  /// A kernel's operand keeps its shape, so what does not fit in one moves down.
  void make_room(BufferId id, Bytes& offset, Bytes length) {
    Buffer& buffer = program_[id];
    const Bytes size = allocated_bytes(buffer.storage);
    if (offset + length <= size) return;
    if (is_operand_[index_of(id)] || offset + length > kMostGrownBytes) {
      fits_ = fits_ && length <= size;
      offset = round_down(std::max<Bytes>(0, size - length), kWord);
      return;
    }
    const ElementType element = buffer.storage.element;
    buffer.storage = dense_storage(element, {ceil_div(offset + length, element_bytes(element))});
    buffer.address.reset();
  }

  TileProgram& program_;
  std::vector<bool> is_operand_;
  std::vector<std::int64_t> trips_;
  bool fits_ = true;
};

/// A buffer that has none goes behind the others of its tile.
void give_addresses(TileProgram& program) {
  const Bytes align = std::max(program.machine.align, program.machine.gemm_align);
  std::map<Tile, Bytes> ends;
  for (const bool has_one : {true, false}) {
    for (Buffer& buffer : program.buffers) {
      if (buffer.view || buffer.address.has_value() != has_one) continue;
      Bytes& end = ends.emplace(buffer.tile, program.machine.sram_begin).first->second;
      if (!has_one) buffer.address = round_up(end, align);
      end = std::max(end, *buffer.address + allocated_bytes(buffer.storage));
    }
  }
}

/// Ports follow their buffers, and a parameter that is written becomes an input.
void fit_ports(TileProgram& program) {
  refit_ports(program);
  const std::set<BufferId> written = written_roots(program, program.steps);
  for (auto* ports : {&program.inputs, &program.outputs}) {
    for (Port& port : *ports) {
      if (!is_uniform(port.pattern, port.type.element)) port.pattern = {};
      if (port.role != Role::Param || !written.contains(resolve(program, port.shards[0].buffer).root)) continue;
      port.role = Role::Input;
      port.zero_padding = port.pattern.is_zero();
    }
  }
}

/// What a run leaves. Its inputs are all NaN, so padding that ends as zero hardly depends on them.
class Ending {
 public:
  explicit Ending(const TileProgram& program)
      : program_(program), map_(program), run_(program, map_, nans(program), 0) {
    for_each_executed(program, [&](std::size_t step, std::int64_t trip) {
      run_.execute(program.steps[step], trip);
      return true;
    });
  }

  bool has_clean_elements(BufferId buffer) {
    const interp::Operand bytes = run_.operand(buffer);
    bool is_clean = true;
    if (!interp::holds_junk(bytes)) return true;
    interp::for_each_offset(interp::storage_offsets(*bytes.storage, bytes.storage->logical),
                            [&](Bytes offset) { is_clean = is_clean && !interp::is_junk(bytes, offset); });
    return is_clean;
  }

  bool holds(BufferId buffer, const ByteSet& where, Pattern pattern) {
    const interp::Operand bytes = run_.operand(buffer);
    return std::ranges::all_of(where.ranges(), [&](const ByteRange& range) {
      for (Bytes byte = range.begin; byte < range.end; ++byte) {
        if (bytes.junk[byte] != 0 || bytes.bytes[byte] != pattern.byte_at(byte)) return false;
      }
      return true;
    });
  }

  /// The first few runs of whole words that hold no junk.
  std::vector<ByteRange> clean_ranges(BufferId buffer) {
    const interp::Operand bytes = run_.operand(buffer);
    std::vector<ByteRange> ranges;
    for (Bytes at = 0; at < allocated_bytes(program_[buffer].storage) && ranges.size() <= 4; at += kWord) {
      if (std::memchr(bytes.junk + at, 1, kWord) != nullptr) continue;
      if (ranges.empty() || ranges.back().end != at) ranges.push_back({at, at});
      ranges.back().end += kWord;
    }
    return ranges;
  }

 private:
  static Tensors nans(const TileProgram& program) {
    Tensors inputs;
    for (const Port& port : program.inputs) {
      const std::uint8_t byte = port.type.element.format == Format::F8 ? interp::kF8Nan : 0xFF;
      inputs[port.name] = {port.type, std::vector(interp::host_bytes(port.type), byte)};
    }
    return inputs;
  }

  const TileProgram& program_;
  interp::AddressMap map_;
  interp::Run run_;
};

void fit_outputs(TileEditor& editor) {
  TileProgram& program = editor.program;
  std::vector<std::pair<BufferId, ByteRange>> windows;
  {
    Ending ending(program);
    std::erase_if(program.kept, [&](const Span& span) { return !ending.holds(span.buffer, bytes_of(span), {}); });
    for (const Port& port : program.outputs) {
      const BufferId buffer = port.shards[0].buffer;
      if (!ending.has_clean_elements(buffer)) editor.to_observe.insert(resolve(program, buffer).root);
    }
    std::set<BufferId> promised;
    std::erase_if(program.outputs, [&](const Port& port) {
      const BufferId root = resolve(program, port.shards[0].buffer).root;
      if (port.zero_padding) promised.insert(root);
      return editor.to_observe.contains(root);
    });
    for (const BufferId root : editor.to_observe) {
      if (ending.has_clean_elements(root)) {
        program.outputs.push_back(whole_port(program, Role::Output, root));
        const Storage& storage = program[root].storage;
        program.outputs.back().zero_padding =
            storage.logical != storage.physical && (promised.contains(root) || draw::percent(50));
      } else {
        for (const ByteRange& range : ending.clean_ranges(root)) windows.emplace_back(root, range);
      }
    }
    for (Port& port : program.outputs) {
      const BufferId buffer = port.shards[0].buffer;
      if (!padding_of(port) || ending.holds(buffer, padding_bytes(program[buffer].storage), port.pattern)) continue;
      port.zero_padding = false;
      port.pattern = {};
    }
  }
  for (const auto& [root, range] : windows) {
    const BufferId window = editor.view(root, range.begin, dense_storage(kF16, {(range.end - range.begin) / 2}));
    program.outputs.push_back(whole_port(program, Role::Output, window));
  }
  editor.to_observe.clear();
}

/// The usual reason is that the site writes what it also touches otherwise.
bool mend(TileEditor& editor, const interp::Fault& fault) {
  TileProgram& program = editor.program;
  if (editor.placed && (!fault.step || fault.kind == interp::FaultKind::Memory)) {
    unplace(program);
    editor.placed = editor.stays_placed;
    if (interp::find_static_fault(program)) return false;
    if (editor.placed) program = place(std::move(program));
    return true;
  }
  if (fault.kind != interp::FaultKind::Overlap || !fault.step) return false;
  editor.site = *fault.step;
  if (auto* call = std::get_if<Call>(&editor.step())) {
    call->result = editor.fresh_like(call->result);
  } else if (const std::vector<Span*> spans = editor.spans(); !spans.empty()) {
    *spans[0] = editor.fresh_like(*spans[0], program[spans[0]->buffer].tile);
  }
  editor.observe_site();
  return true;
}

bool has_small_spans(TileEditor& editor) {
  return std::ranges::all_of(editor.spans(), [](const Span* span) {
    return std::max({span->rows, span->width, span->pitch, span->offset}) <= kMostGrownBytes;
  });
}

}  // namespace

bool repair(TileEditor& editor) {
  TileProgram& program = editor.program;
  if (program.steps.empty() || count_steps(program) > kMostSteps || !has_small_spans(editor)) return false;
  for (int tries = 0;; ++tries) {
    if (!Fitter(program).fit()) return false;
    fit_ports(program);
    editor.placed ? give_addresses(program) : unplace(program);
    if (find_defect(program)) return false;
    double executed = 1;
    for (const Repeat* repeat : all_steps<Repeat>(program)) executed *= static_cast<double>(repeat->trips);
    if (executed > editor.most_work) return false;
    const interp::RealWork work = interp::real_work(program);
    if (work.products + 16 * work.numbers > editor.most_work) return false;
    const std::optional<interp::Fault> fault = interp::find_static_fault(program);
    if (!fault) break;
    if (tries == 2 || !mend(editor, *fault)) return false;
  }
  fit_outputs(editor);
  return !program.outputs.empty();
}

}  // namespace tileproof
