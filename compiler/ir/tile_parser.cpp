#include <fmt/format.h>

#include <array>
#include <limits>

#include "compiler/ir/common_syntax.h"
#include "compiler/ir/formula.h"
#include "compiler/ir/limits.h"
#include "compiler/ir/name_table.h"
#include "compiler/ir/pattern.h"

namespace tileproof {
namespace {

using namespace std::string_view_literals;
using Site = Defect::Site;

/// The statements' words: those of the enumeration, then the kernels'.
enum class Statement {
  Machine,
  Kernel,
  Assume,
  Buffer,
  View,
  Input,
  Param,
  Output,
  Keep,
  Fill,
  Copy,
  Exchange,
  Repeat,
  Opaque,
  FirstKernel
};

const std::vector<std::string_view>& statement_words() {
  static const std::vector<std::string_view> words = [] {
    std::vector all{"machine"sv, "kernel"sv, "assume"sv, "buffer"sv, "view"sv,     "input"sv,  "param"sv,
                    "output"sv,  "keep"sv,   "fill"sv,   "copy"sv,   "exchange"sv, "repeat"sv, "call"sv};
    for (const KernelSyntax& syntax : kernel_syntax()) all.push_back(syntax.word);
    return all;
  }();
  return words;
}

class TileParser {
 public:
  TileParser(std::string_view text, std::string_view file) : in_(text, file), map_{std::string(file)} {
    // A guess that spares a small program the moves of growing.
    const std::size_t room = std::min<std::size_t>(text.size() / 64, 1024);
    program_.buffers.reserve(room);
    program_.steps.reserve(room);
  }

  /// It may have a defect.
  const TileProgram& read() {
    program_.name = parse_heading(in_, "program");
    while (in_.next_statement()) statement();
    return program_;
  }

  TileProgram parse(SourceMap* map) {
    finish_parse(find_defect(read()), map_, map);
    return std::move(program_);
  }

 private:
  void statement() {
    start_ = in_.position();
    if (in_.accept("}")) {
      if (depth_-- == 0) in_.fail(start_, "this '}' closes nothing");
      return add_step(End{});
    }
    if (in_.accept_word("send")) in_.fail(start_, "a send must stand inside 'exchange {'");
    const std::size_t word = in_.one_of(statement_words(), "a statement");
    if (depth_ > 0 && word < static_cast<std::size_t>(Statement::Fill)) {
      in_.fail(start_, fmt::format("{} cannot stand inside a loop", statement_words()[word]));
    }
    switch (static_cast<Statement>(word)) {
      case Statement::Machine: return machine();
      case Statement::Kernel: return parse_kernel(in_, program_.machine);
      case Statement::Assume: return parse_assumption(in_, program_.assumptions);
      case Statement::Buffer: return buffer(false);
      case Statement::View: return buffer(true);
      case Statement::Input: return port(Role::Input);
      case Statement::Param: return port(Role::Param);
      case Statement::Output: return port(Role::Output);
      case Statement::Keep: return program_.kept.push_back(span());
      case Statement::Fill: return fill();
      case Statement::Opaque: return opaque();
      case Statement::Copy: {
        const Span to = span();
        in_.expect("<-");
        return add_step(Copy{to, span()});
      }
      case Statement::Exchange: return exchange();
      case Statement::Repeat:
        add_step(Repeat{in_.integer()});
        if (const auto cause = loop_limit_defect(1, 1, depth_++)) in_.fail(start_, *cause);
        return in_.expect("{");
      default: return call(kernel_syntax()[word - static_cast<std::size_t>(Statement::FirstKernel)].kernel);
    }
  }

  void add_step(Step step) {
    program_.steps.push_back(std::move(step));
    map_.positions[Site::Step].push_back(start_);
  }

  void machine() {
    if (map_.positions.contains(Site::Machine)) in_.fail(start_, "the machine is described twice");
    if (!program_.machine.kernels.empty()) in_.fail(start_, "the machine line comes before the kernels");
    map_.positions[Site::Machine].push_back(start_);
    program_.machine = parse_machine(in_);
  }

  BufferId known_buffer(std::string_view name, Position where) {
    if (const BufferId* found = buffers_.find(name)) return *found;
    const auto names = map_each<std::string_view>(program_.buffers, &Buffer::name);
    in_.fail(where, fmt::format("no buffer is named '{}'{}", name, suggestion(name, names)));
  }

  BufferId buffer_name() {
    const Position where = in_.position();
    return known_buffer(in_.name("a buffer's name"), where);
  }

  void buffer_option(std::string_view key, Buffer& buffer, ViewOf& view) {
    if (key == "tile") {
      buffer.tile = static_cast<Tile>(in_.integer_in(0, std::numeric_limits<Tile>::max(), "tile="));
    } else if (key == "at") {
      buffer.address = in_.integer();
    } else if (key == "pad") {
      buffer.storage.physical = in_.integers();
    } else if (key == "scale") {
      buffer.storage.element.scale = parse_scale(in_);
    } else if (key == "of") {
      view.parent = buffer_name();
    } else if (!parse_order_option(in_, key, buffer.storage.order)) {
      (key == "offset" ? view.offset : view.step) = in_.integer();
    }
  }

  void buffer(bool is_view) {
    static constexpr std::array kBufferKeys{"tile"sv, "at"sv, "pad"sv, "order"sv, "block"sv, "scale"sv};
    static constexpr std::array kViewKeys{"of"sv, "offset"sv, "step"sv, "pad"sv, "order"sv, "block"sv, "scale"sv};
    const std::string_view name = in_.name("a name");
    Buffer buffer{std::string(name)};
    Storage& storage = buffer.storage;
    ViewOf view;
    Options options(in_, is_view ? std::span<const std::string_view>(kViewKeys) : kBufferKeys);
    while (true) {
      if (storage.logical.empty() && at_type(in_)) {
        TensorType type = parse_type(in_);
        storage.element.format = type.element.format;
        if (!options.seen("scale")) storage.element.scale = type.element.scale;
        storage.logical = std::move(type.shape);
      }
      const auto key = options.next();
      if (!key) break;
      buffer_option(*key, buffer, view);
    }
    if (storage.logical.empty()) in_.fail_expecting("a type such as f16[2,16]");
    if (!options.seen(is_view ? "of" : "tile")) in_.fail_expecting(is_view ? "of=BUFFER" : "tile=N");
    if (!options.seen("pad")) storage.physical = storage.logical;
    if (is_view) {
      buffer.view = view;
      buffer.tile = program_[view.parent].tile;
    }
    buffers_.add(name, add_buffer(program_, std::move(buffer)));
    map_.positions[Site::Buffer].push_back(start_);
  }

  void port(Role role) {
    static constexpr std::array kKeys{"padding"sv, "mean"sv, "sigma"sv, "data"sv};
    const Position where = in_.position();
    const std::string_view name = in_.name("a name");
    const bool sharded = at_type(in_);
    Port port = sharded ? Port{role, std::string(name), parse_type(in_)}
                        : whole_port(program_, role, known_buffer(name, where));
    Options options(in_, std::span(kKeys).first(role == Role::Output ? 1 : kKeys.size()));
    while (const auto key = options.next()) {
      if (parse_source_option(in_, *key, port.source)) continue;
      port.pattern = parse_pattern(in_, port.type.element);
      port.zero_padding = role != Role::Param && port.pattern.is_zero();
    }
    if (sharded) {
      parse_block(in_, start_, [&] {
        const BufferId buffer = buffer_name();
        in_.one_of(std::array{"origin"sv}, "an option of a shard");
        in_.expect("=");
        port.shards.push_back({buffer, in_.integers()});
      });
    }
    (role == Role::Output ? program_.outputs : program_.inputs).push_back(std::move(port));
    map_.positions[role == Role::Output ? Site::Output : Site::Input].push_back(start_);
  }

  Span span() {
    const BufferId buffer = buffer_name();
    in_.expect("[");
    const Position where = in_.position();
    const Bytes low = in_.integer();
    in_.expect(":");
    Bytes width = 0;
    if (__builtin_sub_overflow(in_.integer(), low, &width)) in_.fail(where, "this range is too long");
    Span span = plain_span(buffer, low, width);
    parse_stride(in_, where, [&](std::string_view key) { (key == "rows" ? span.rows : span.pitch) = in_.integer(); });
    return span;
  }

  void fill() {
    Fill fill{span()};
    if (in_.accept_word("value")) {
      in_.expect("=");
      fill.value = parse_pattern(in_, program_[fill.span.buffer].storage.element);
    }
    add_step(fill);
  }

  /// Spans, or whole buffers, with commas between them.
  std::vector<Span> operands() {
    std::vector<Span> spans;
    do {
      Scanner ahead = in_;
      ahead.name("a buffer's name");
      if (ahead.peek() == '[') {
        spans.push_back(span());
        continue;
      }
      const BufferId buffer = buffer_name();
      // A defective buffer has no size, and is reported when the parse ends.
      spans.push_back(storage_defect(program_[buffer].storage) ? Span{buffer} : whole_span(program_, buffer));
    } while (in_.accept(","));
    return spans;
  }

  void opaque() {
    Opaque call{std::string(in_.name("a kernel's name")), operands()};
    if (!in_.at_statement_end()) in_.expect("<-");
    if (!in_.at_statement_end()) call.from = operands();
    add_step(std::move(call));
  }

  void exchange() {
    Exchange exchange;
    parse_block(in_, start_, [&] {
      if (!in_.accept_word("send")) in_.fail_expecting("'send' or '}'");
      Send send;
      do {
        send.to.push_back(span());
      } while (in_.accept(","));
      in_.expect("<-");
      send.from = span();
      exchange.sends.push_back(std::move(send));
    });
    add_step(std::move(exchange));
  }

  void call(Kernel kernel) {
    Call call{kernel, buffer_name()};
    in_.expect("<-");
    do {
      // `gemm y <- a, w, accumulate` is as natural as the printed form, which has no second comma.
      if (Scanner ahead = in_; syntax_of(kernel).attribute == "accumulate" &&
                               call.operands.size() == syntax_of(kernel).operands && ahead.accept_word("accumulate"))
        break;
      call.operands.push_back(buffer_name());
    } while (in_.accept(","));
    call.accumulate = in_.accept_word("accumulate");
    refuse_missing_comma(in_, [&](std::string_view word) { return buffers_.find(word) != nullptr; });
    static constexpr std::array<std::string_view, 2> kKeys{"epsilon", "scale"};
    for (Options options(in_, kKeys); const auto key = options.next();)
      (key == "epsilon" ? call.epsilon : call.scale) = parse_factor(in_);
    add_step(std::move(call));
  }

  Scanner in_;
  SourceMap map_;
  TileProgram program_;
  NameTable<BufferId> buffers_;
  Position start_;
  std::size_t depth_ = 0;
};

}  // namespace

TileProgram parse_tile_program(std::string_view text, std::string_view file, SourceMap* map) {
  return TileParser(text, file).parse(map);
}

bool round_trips(const TileProgram& program) { return TileParser(to_text(program), "<text>").read() == program; }

}  // namespace tileproof
