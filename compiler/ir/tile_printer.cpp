#include <fmt/compile.h>

#include "compiler/ir/common_syntax.h"
#include "compiler/ir/pattern.h"

namespace tileproof {
namespace {

void print_span(std::string& out, const TileProgram& program, const Span& span) {
  out += program[span.buffer].name;
  print_integer(out += '[', span.offset);
  // An unsafe span may hold any numbers, and must still print.
  print_integer(out += ':',
                static_cast<Bytes>(static_cast<std::uint64_t>(span.offset) + static_cast<std::uint64_t>(span.width)));
  if (span.rows != 1 || span.pitch != span.width) {
    print_option(out, ", rows=", span.rows);
    print_option(out, ", pitch=", span.pitch);
  }
  out += ']';
}

void print_buffer(std::string& out, const TileProgram& program, const Buffer& buffer) {
  out += buffer.view ? "view " : "buffer ";
  out += buffer.name;
  if (const auto& view = buffer.view) {
    out += " of=";
    out += program[view->parent].name;
    print_option(out, " offset=", view->offset);
    if (view->step != 0) print_option(out, " step=", view->step);
  } else {
    print_option(out, " tile=", buffer.tile);
  }
  const Storage& storage = buffer.storage;
  out += ' ';
  print_type(out, storage.element, storage.logical);
  if (storage.physical != storage.logical) print_integers(out, " pad=", storage.physical);
  print_order(out, storage.order);
  if (buffer.address) out += fmt::format(FMT_COMPILE(" at={:#x}"), *buffer.address);
  out += '\n';
}

void print_port(std::string& out, const TileProgram& program, const Port& port) {
  const bool whole = port.shards.size() == 1 && program[port.shards[0].buffer].name == port.name &&
                     program[port.shards[0].buffer].storage.logical == port.type.shape;
  out += port.role == Role::Input ? "input " : (port.role == Role::Param ? "param " : "output ");
  out += port.name;
  if (!whole) print_type(out += ' ', port.type.element, port.type.shape);
  if (port.zero_padding) out += " padding=zero";
  if (!port.pattern.is_zero()) out += " padding=" + to_text(port.pattern, port.type.element);
  print_source(out, port.source);
  if (!whole) {
    out += " {\n";
    for (const Shard& shard : port.shards) {
      out += "  ";
      out += program[shard.buffer].name;
      print_integers(out, " origin=", shard.origin);
      out += '\n';
    }
    out += '}';
  }
  out += '\n';
}

void print_exchange(std::string& out, const TileProgram& program, const Exchange& exchange, std::size_t indent) {
  out += " {\n";
  for (const Send& send : exchange.sends) {
    out.append(indent + 2, ' ');
    for (std::size_t index = 0; index < send.to.size(); ++index) {
      out += index == 0 ? "send " : ", ";
      print_span(out, program, send.to[index]);
    }
    out += " <- ";
    print_span(out, program, send.from);
    out += '\n';
  }
  out.append(indent, ' ');
  out += '}';
}

void print_operands(std::string& out, const TileProgram& program, const std::vector<Span>& spans,
                    std::string_view lead) {
  for (const Span& span : spans) {
    out += &span == spans.data() ? lead : ", ";
    if (span == whole_span(program, span.buffer)) {
      out += program[span.buffer].name;
    } else {
      print_span(out, program, span);
    }
  }
}

void print_step(std::string& out, const TileProgram& program, const Step& step, std::size_t indent) {
  out.append(indent, ' ');
  out += step_word(step);
  if (const auto* fill = std::get_if<Fill>(&step)) {
    out += ' ';
    print_span(out, program, fill->span);
    if (!fill->value.is_zero()) out += " value=" + to_text(fill->value, program[fill->span.buffer].storage.element);
  } else if (const auto* opaque = std::get_if<Opaque>(&step)) {
    out += ' ' + opaque->name;
    print_operands(out, program, opaque->to, " ");
    print_operands(out, program, opaque->from, " <- ");
  } else if (const auto* copy = std::get_if<Copy>(&step)) {
    out += ' ';
    print_span(out, program, copy->to);
    out += " <- ";
    print_span(out, program, copy->from);
  } else if (const auto* exchange = std::get_if<Exchange>(&step)) {
    print_exchange(out, program, *exchange, indent);
  } else if (const auto* call = std::get_if<Call>(&step)) {
    out += ' ';
    out += program[call->result].name;
    for (std::size_t index = 0; index < call->operands.size(); ++index) {
      out += index == 0 ? " <- " : ", ";
      out += program[call->operands[index]].name;
    }
    if (call->accumulate) out += " accumulate";
    if (call->epsilon != kUsualEpsilon) out += fmt::format(" epsilon={}", call->epsilon);
    if (call->scale != 1) out += fmt::format(" scale={}", call->scale);
  } else if (const auto* repeat = std::get_if<Repeat>(&step)) {
    print_option(out, " ", repeat->trips);
    out += " {";
  }
}

}  // namespace

std::string to_text(const TileProgram& program, const Span& span) {
  std::string out;
  print_span(out, program, span);
  return out;
}

std::string to_text(const TileProgram& program, const Step& step) {
  std::string out;
  print_step(out, program, step, 0);
  return out;
}

std::string to_text(const TileProgram& program) {
  std::string out = print_heading("program", program.name, program.machine);
  constexpr std::size_t kShortLine = 48;
  out.reserve(kShortLine * (program.buffers.size() + program.steps.size()));
  for (const std::string& assumption : assumption_names(program.assumptions)) out += "assume " + assumption + '\n';
  for (const Buffer& buffer : program.buffers) print_buffer(out, program, buffer);
  for (const Port& port : program.inputs) print_port(out, program, port);
  for (const Span& span : program.kept) out += "keep " + to_text(program, span) + '\n';
  std::size_t indent = 0;
  for (const Step& step : program.steps) {
    if (std::holds_alternative<End>(step) && indent > 0) indent -= 2;
    print_step(out, program, step, indent);
    out += '\n';
    if (std::holds_alternative<Repeat>(step)) indent += 2;
  }
  for (const Port& port : program.outputs) print_port(out, program, port);
  return out;
}

}  // namespace tileproof
