#include "compiler/ir/common_syntax.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <limits>

#include "compiler/ir/formula.h"
#include "compiler/ir/limits.h"
#include "compiler/ir/tile_program.h"

namespace tileproof {
namespace {

using namespace std::string_view_literals;

constexpr std::int64_t kTextVersion = 1;
constexpr std::array kFormatWords{"f16"sv, "f32"sv, "f8"sv};
constexpr std::array kOrderWords{"linear"sv, "amp_left"sv, "amp_right"sv, "block_major"sv};

void print_token(std::string& out, const std::string& text) {
  out += text.find_first_of(" #") == std::string::npos ? text : '"' + text + '"';
}

void print_machine(std::string& out, const Machine& machine) {
  const Machine usual;
  if (hardware_of(machine) == usual) return;
  print_option(out, "machine tiles=", machine.tiles);
  if (machine.sram_begin != usual.sram_begin || machine.sram_end != usual.sram_end) {
    out += fmt::format(" sram={:#x}:{:#x}", machine.sram_begin, machine.sram_end);
  }
  if (machine.align != usual.align) print_option(out, " align=", machine.align);
  if (machine.gemm_align != usual.gemm_align) print_option(out, " gemm_align=", machine.gemm_align);
  if (!machine.banks) {
    out += " banks=none";
  } else if (machine.banks != usual.banks) {
    out += fmt::format(" banks={}:{} region1={:#x}", machine.banks->standard_bytes, machine.banks->interleaved_bytes,
                       machine.banks->region1);
  }
  if (machine.any_loopback) out += " loopback=any";
  out += '\n';
}

}  // namespace

std::optional<std::string_view> Options::next() {
  if (scanner_.at_statement_end() || scanner_.peek() == '{') return std::nullopt;
  if (keys_.empty()) scanner_.fail_expecting("the end of the line");
  const Position where = scanner_.position();
  const std::size_t index = scanner_.one_of(keys_, "an option of this statement");
  if ((seen_ >> index & 1U) != 0) scanner_.fail(where, fmt::format("{}= is given twice", keys_[index]));
  seen_ |= 1U << index;
  scanner_.expect("=");
  return keys_[index];
}

bool Options::seen(std::string_view key) const {
  for (std::uint32_t left = seen_; left != 0; left &= left - 1) {
    if (is_same_word(keys_[std::countr_zero(left)], key)) return true;
  }
  return false;
}

void Options::require_first(std::size_t count) const {
  const std::size_t missing = std::countr_one(seen_);
  if (missing < count) scanner_.fail_expecting(fmt::format("{}=", keys_[missing]));
}

void refuse_missing_comma(Scanner scanner, const std::function<bool(std::string_view)>& is_known) {
  if (!is_name_start(scanner.peek())) return;
  const Position where = scanner.position();
  if (const std::string_view name = scanner.name(""); scanner.peek() != '=' && is_known(name))
    scanner.fail(where, fmt::format("a comma is missing before '{}'; operands are separated by ','", name));
}

void skip_version(Scanner& scanner) {
  if (!scanner.next_statement()) scanner.fail(scanner.position(), "the file holds no statement");
  if (!scanner.accept_word("version")) return;
  const Position where = scanner.position();
  if (const std::int64_t version = scanner.integer(); version != kTextVersion) {
    scanner.fail(where,
                 fmt::format("this is format version {}, and this tileproof reads version {}", version, kTextVersion));
  }
  scanner.next_statement();
}

std::string parse_heading(Scanner& scanner, std::string_view word) {
  skip_version(scanner);
  if (!scanner.accept_word(word)) scanner.fail_expecting(fmt::format("'{} NAME'", word));
  return std::string(scanner.token("a name"));
}

std::string print_heading(std::string_view word, const std::string& name, const Machine& machine) {
  std::string out(word);
  out += ' ';
  print_token(out, name);
  out += '\n';
  print_machine(out, machine);
  for (const FormulaKernel& kernel : machine.kernels) out += "kernel " + kernel.name + kernel.definition + '\n';
  return out;
}

Machine parse_machine(Scanner& scanner) {
  static constexpr std::array kKeys{"tiles"sv, "sram"sv,    "align"sv,   "gemm_align"sv,
                                    "banks"sv, "region1"sv, "loopback"sv};
  const Position where = scanner.position();
  Machine machine;
  Banks banks;
  bool has_banks = true;
  Options options(scanner, kKeys);
  while (const auto key = options.next()) {
    if (key == "tiles") {
      machine.tiles = static_cast<Tile>(scanner.integer_in(1, std::numeric_limits<Tile>::max(), "tiles="));
    } else if (key == "sram") {
      machine.sram_begin = scanner.integer();
      scanner.expect(":");
      machine.sram_end = scanner.integer();
    } else if (key == "align") {
      machine.align = scanner.integer();
    } else if (key == "gemm_align") {
      machine.gemm_align = scanner.integer();
    } else if (key == "region1") {
      banks.region1 = scanner.integer();
    } else if (key == "loopback") {
      machine.any_loopback = scanner.one_of(std::array{"apart"sv, "any"sv}, "a loopback rule") == 1;
    } else if (scanner.accept_word("none")) {
      has_banks = false;
    } else {
      banks.standard_bytes = scanner.integer();
      scanner.expect(":");
      banks.interleaved_bytes = scanner.integer();
    }
  }
  if (!has_banks && options.seen("region1")) scanner.fail(where, "a machine with banks=none has no region1=");
  machine.banks = has_banks ? std::optional(banks) : std::nullopt;
  if (auto cause = machine_defect(machine)) scanner.fail(where, *cause);
  return machine;
}

void parse_assumption(Scanner& scanner, Assumptions& assumptions) {
  constexpr std::array<std::string_view, 2> kNames{"finite_scratch", "finite_values"};
  (scanner.one_of(kNames, "an assumption") == 0 ? assumptions.finite_scratch : assumptions.finite_values) = true;
}

bool at_type(Scanner scanner) {
  if (!is_name_start(scanner.peek())) return false;
  scanner.name("");
  return scanner.peek() == '[';
}

Format parse_format(Scanner& scanner) {
  if (scanner.accept_word("F16")) return Format::F16;
  if (scanner.accept_word("F32")) return Format::F32;
  if (scanner.accept_word("F8")) return Format::F8;
  return static_cast<Format>(scanner.one_of(kFormatWords, "an element type"));
}

int parse_scale(Scanner& scanner) { return static_cast<int>(scanner.integer_in(-32, 31, "scale=")); }

TensorType parse_type(Scanner& scanner) {
  const Position where = scanner.position();
  TensorType type;
  type.element.format = parse_format(scanner);
  type.shape = scanner.integers();
  if (scanner.accept_word("scale")) {
    scanner.expect("=");
    type.element.scale = parse_scale(scanner);
  }
  if (auto cause = type_defect(type)) scanner.fail(where, *cause);
  return type;
}

std::string to_text(ElementType element) {
  std::string out(kFormatWords[static_cast<std::size_t>(element.format)]);
  return element.scale == 0 ? out : fmt::format("{} scale={}", out, element.scale);
}

std::string to_text(const TensorType& type) {
  std::string out;
  print_type(out, type.element, type.shape);
  return out;
}

void print_type(std::string& out, ElementType element, const Shape& shape) {
  print_integers(out, kFormatWords[static_cast<std::size_t>(element.format)], shape);
  if (element.scale != 0) print_option(out, " scale=", element.scale);
}

bool parse_order_option(Scanner& scanner, std::string_view key, ElementOrder& order) {
  if (key == "order") {
    order.kind = static_cast<OrderKind>(scanner.one_of(kOrderWords, "an element order"));
    return true;
  }
  if (key != "block") return false;
  const Position where = scanner.position();
  const Shape block = scanner.integers();
  if (block.size() != 2) scanner.fail(where, "expected block=[ROWS,COLUMNS]");
  order.block_rows = block[0];
  order.block_columns = block[1];
  return true;
}

std::string_view order_word(OrderKind kind) { return kOrderWords[static_cast<std::size_t>(kind)]; }

void print_order(std::string& out, ElementOrder order) {
  if (order.kind == OrderKind::Linear) return;
  out += " order=";
  out += order_word(order.kind);
  if (order.kind == OrderKind::BlockMajor) print_integers(out, " block=", {order.block_rows, order.block_columns});
}

float parse_factor(Scanner& scanner) {
  const Position where = scanner.position();
  const auto value = static_cast<float>(scanner.real());
  if (!is_factor(value)) scanner.fail(where, "this must be positive, and within the range of f32");
  return value;
}

bool parse_op_option(Scanner& scanner, std::string_view key, Op& op) {
  if (key == "heads") {
    op.heads = scanner.integer_in(1, kMaxElements, "heads=");
  } else if (key == "epsilon") {
    op.epsilon = parse_factor(scanner);
  } else if (key == "axis") {
    op.axis = scanner.integer();
  } else if (key == "to") {
    op.type.element.format = parse_format(scanner);
  } else if (key == "scale") {
    op.type.element.scale = parse_scale(scanner);
  } else if (key == "perm") {
    op.perm = scanner.integers();
  } else {
    return false;
  }
  return true;
}

bool parse_source_option(Scanner& scanner, std::string_view key, ValueSource& source) {
  if (key == "data") {
    source.data = scanner.token("a file name");
    return true;
  }
  if (key == "mean") {
    source.mean = scanner.real();
    return true;
  }
  if (key != "sigma") return false;
  const Position where = scanner.position();
  source.sigma = scanner.real();
  if (*source.sigma < 0) scanner.fail(where, "sigma= cannot be negative");
  return true;
}

void print_source(std::string& out, const ValueSource& source) {
  if (source.mean != 0) out += fmt::format(" mean={}", source.mean);
  if (source.sigma) out += fmt::format(" sigma={}", *source.sigma);
  if (source.data.empty()) return;
  out += " data=";
  print_token(out, source.data);
}

void print_integer(std::string& out, std::int64_t value) {
  if (value >= 0 && value < 10) return out.push_back(static_cast<char>('0' + value));
  const fmt::format_int digits(value);
  out.append(digits.data(), digits.size());
}

void print_option(std::string& out, std::string_view key, std::int64_t value) {
  out += key;
  print_integer(out, value);
}

void print_integers(std::string& out, std::string_view prefix, const Shape& values) {
  out += prefix;
  out += '[';
  for (std::size_t index = 0; index < values.size(); ++index) {
    if (index > 0) out += ',';
    print_integer(out, values[index]);
  }
  out += ']';
}

std::string SourceMap::locate(Defect::Site site, std::size_t index) const {
  const auto found = positions.find(site);
  const Position where = found != positions.end() && index < found->second.size() ? found->second[index] : Position{};
  return fmt::format("{}:{}:{}", file, where.line, where.column);
}

void finish_parse(const std::optional<Defect>& defect, SourceMap& map, SourceMap* wanted) {
  if (defect) throw InputError(fmt::format("{}: {}", map.locate(defect->site, defect->index), defect->cause));
  if (wanted != nullptr) *wanted = std::move(map);
}

Program parse_program(std::string_view text, std::string_view file, SourceMap* map) {
  Scanner scanner(text, file);
  skip_version(scanner);
  if (scanner.accept_word("graph")) return parse_graph(text, file, map);
  if (scanner.accept_word("program")) return parse_tile_program(text, file, map);
  if (const Position where = scanner.position(); scanner.accept_word("rule"))
    scanner.fail(where, "this is a rule, not a program; 'prove' takes a rule, and so does the option --rule");
  scanner.fail_expecting("'graph NAME' or 'program NAME'");
}

std::string to_text(const Program& program) {
  return std::visit([](const auto& form) { return to_text(form); }, program);
}

}  // namespace tileproof
