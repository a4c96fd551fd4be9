#include "props/cases/case_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "compiler/driver/pipeline.h"
#include "compiler/io/file_names.h"
#include "compiler/io/files.h"
#include "compiler/ir/common_syntax.h"
#include "compiler/ir/limits.h"
#include "props/cases/random.h"
#include "props/findings/lines.h"

namespace tileproof {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view kHeaderMark = "#!";
constexpr std::string_view kMlirMark = "//!";
constexpr std::string_view kTargetMark = "#>";
constexpr std::array kKeys{"passes"sv,    "allow"sv, "seed"sv, "validate"sv, "levels"sv, "expect"sv,
                           "signature"sv, "known"sv, "note"sv, "draws"sv,    "may"sv};

/// The lines that begin with `mark`, with it and every other line blanked, so that positions stay as they were.
std::string marked_lines(std::string_view text, std::string_view mark) {
  if (text.find(mark) == std::string_view::npos) return {};
  std::string kept;
  for (const std::string_view line : lines_of(without_byte_order_mark(text))) {
    const std::size_t indent = std::min(line.find_first_not_of(" \t"), line.size());
    if (line.substr(indent).starts_with(mark))
      kept.append(indent + mark.size(), ' ').append(line.substr(indent + mark.size()));
    kept += '\n';
  }
  return kept;
}

std::uint64_t parse_seed(Scanner& in) {
  const Position where = in.position();
  const std::string_view digits = in.token("a seed");
  std::uint64_t seed = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), seed);
  if (error != std::errc{} || end != digits.end()) in.fail(where, "a seed is a decimal number below 2^64");
  return seed;
}

/// Moves past the version to where the keys begin, and says whether there is a header. One with no version is of
/// the current one. Other `#!` comments may come before a version, but only a shebang before a key: if a mistyped key
/// were ignored, the file would pass without what it asks for being checked.
bool find_header(Scanner& in, std::int64_t& version) {
  std::optional<Scanner> start;
  for (Scanner before = in; in.next_statement(); in.rest_of_line(), before = in) {
    if (!start && in.peek() != '/') start = before;
    if (in.accept_word("case")) {
      const Position where = in.position();
      version = in.integer();
      if (version < 1 || version > kCaseVersion)
        in.fail(where,
                fmt::format("this is case format {}, and this tileproof reads formats 1 to {}", version, kCaseVersion));
      return true;
    }
    if (start && std::ranges::any_of(kKeys, [&](std::string_view key) {
          return in.accept_word(key) && (key != "may" || in.accept_word("round"));
        })) {
      in = *start;
      return true;
    }
  }
  return false;
}

/// With no space at either end, where reading would drop it.
std::string on_one_line(std::string_view given) {
  std::string text(given);
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' '; }, ' ');
  text.erase(text.find_last_not_of(' ') + 1);
  return text.erase(0, text.find_first_not_of(' '));
}

/// A rule's name may hold a comma, but none is a list of built-in passes.
std::string parse_pass_name(Scanner& in) {
  const Position where = in.position();
  const std::string_view name = in.token("a pass");
  const std::string_view first = name.substr(0, name.find(','));
  if (first != name &&
      (first.empty() || name.ends_with(',') || std::ranges::count(builtin_passes(), first, &Pass::name) > 0))
    in.fail(where, "the passes of a case are separated by spaces, with no comma");
  return std::string(name);
}

void parse_keys(Scanner& in, CaseFile& file) {
  while (in.next_statement()) {
    const Position where = in.position();
    if (in.accept_word("case")) in.fail(where, "the version of a case comes once, before its keys");
    const std::string_view key = kKeys[in.one_of(kKeys, "a key of a case")];
    while (key == "passes" && !in.at_statement_end()) file.content.passes.push_back(parse_pass_name(in));
    if (key == "allow") parse_assumption(in, file.content.allowed);
    if (key == "seed") file.content.seed = parse_seed(in);
    if (key == "validate") file.content.validate = true;
    if (key == "may") file.content.may_round = in.one_of(std::array{"round"sv}, "a freedom") == 0;
    if (key == "levels") file.content.compare_levels = true;
    if (key == "draws") file.content.periodic_draws = in.one_of(std::array{"periodic"sv}, "a kind of draws") == 0;
    if (key == "expect") file.expect_pass = in.one_of(std::array{"pass"sv, "fail"sv}, "a verdict") == 0;
    if (key == "signature") file.signature = in.token("a signature");
    if (key == "known") file.known = on_one_line(in.rest_of_line());
    if (key == "note") file.note = on_one_line(in.rest_of_line());
  }
}

std::optional<Program> parse_target(std::string_view text, std::string_view name) {
  const std::string lines = marked_lines(text, kTargetMark);
  return Scanner(lines, name).next_statement() ? std::optional(parse_program(lines, name)) : std::nullopt;
}

bool has_more_than_a_shebang(Scanner header) {
  for (; header.next_statement(); header.rest_of_line()) {
    if (header.peek() != '/') return true;
  }
  return false;
}

/// In a bare program any comment is legal, so marked lines that make no second program only get a warning.
void take_bare_target(CaseFile& file, std::string_view text, std::string_view name) {
  try {
    std::optional<Program> target = parse_target(text, name);
    if (target && std::holds_alternative<Graph>(*target) && std::holds_alternative<TileProgram>(file.content.program))
      throw InputError(fmt::format("{}: a graph cannot refine a tile program", name));
    file.content.target = std::move(target);
  } catch (const InputError& error) {
    file.warnings.push_back(
        fmt::format("the '#>' lines are taken for comments, and not checked as a second program: {}", error.what()));
  }
}

/// Its keys come last, so that they do not move the lines of the function. They name no passes: only the user does.
CaseFile parse_mlir_case(std::string_view text, std::size_t keys, std::string_view name) {
  CaseFile file{.content = {.mlir = MlirSource{std::string(text.substr(0, keys))}}, .has_header = true};
  if (!file.content.mlir->text.ends_with('\n')) file.content.mlir->text += '\n';
  if (keys == std::string_view::npos) return file;
  const std::string header =
      std::string(std::ranges::count(file.content.mlir->text, '\n'), '\n') + marked_lines(text.substr(keys), kMlirMark);
  Scanner in(header, name);
  find_header(in, file.version);
  parse_keys(in, file);
  if (!file.content.passes.empty())
    throw InputError(fmt::format("{}: an MLIR case gets its passes from --mlir-opt", name));
  return file;
}

std::string with_each_line_marked(std::string_view text, std::string_view mark, std::size_t unmarked = 0) {
  std::string out;
  for (const std::string& line : lines_of(text))
    out += fmt::format("{}{}{}\n", mark, unmarked > 0 ? "" : " ", line.substr(unmarked));
  return out;
}

}  // namespace

void lift_loopback_rule(Case& content) {
  const auto lift = [](auto& form) { form.machine.any_loopback = true; };
  std::visit(lift, content.program);
  if (content.target) std::visit(lift, *content.target);
}

CaseFile parse_case(std::string_view text, std::string_view name) {
  const std::size_t keys = text.find(fmt::format("\n{} case ", kMlirMark));
  if (keys != std::string_view::npos) return parse_mlir_case(text, keys + 1, name);
  if (has_extension(name, ".mlir")) return parse_mlir_case(text, keys, name);
  CaseFile file;
  const std::string header = marked_lines(text, kHeaderMark);
  Scanner in(header, name);
  // The version comes first, since it explains a program that does not parse.
  file.has_header = find_header(in, file.version);
  file.content.program = parse_program(text, name, &file.map);
  if (!file.has_header) {
    if (has_more_than_a_shebang(Scanner(header, name)))
      file.warnings.push_back(
          fmt::format("the '#!' lines of {} have no key of a case, and are taken for comments", name));
    take_bare_target(file, text, name);
    return file;
  }
  parse_keys(in, file);
  file.content.target = parse_target(text, name);
  if (file.version == 1) {
    file.content.periodic_draws = true;
    lift_loopback_rule(file.content);
  }
  // A graph is never unsafe, so with neither passes nor a target it would claim nothing.
  if (std::holds_alternative<Graph>(file.content.program) && file.content.passes.empty() && !file.content.target)
    file.has_header = false;
  return file;
}

CaseFile read_case(const std::filesystem::path& path) {
  return parse_case(read_file(path, FileKind::Text), path.string());
}

std::string to_text(const CaseFile& file) {
  const Case& content = file.content;
  std::string out = fmt::format("#! case {}\n", kCaseVersion);
  if (!file.note.empty()) out += fmt::format("#! note {}\n", on_one_line(file.note));
  if (!content.passes.empty()) out += fmt::format("#! passes {}\n", fmt::join(content.passes, " "));
  for (const std::string& assumption : assumption_names(content.allowed))
    out += fmt::format("#! allow {}\n", assumption);
  if (content.may_round) out += "#! may round\n";
  if (content.validate) out += "#! validate\n";
  if (content.compare_levels) out += "#! levels\n";
  if (content.periodic_draws) out += "#! draws periodic\n";
  out += fmt::format("#! seed {}\n#! expect {}\n", content.seed, file.expect_pass ? "pass" : "fail");
  if (!file.signature.empty()) out += fmt::format("#! signature {}\n", file.signature);
  if (!file.known.empty()) out += fmt::format("#! known {}\n", on_one_line(file.known));
  if (content.mlir) return content.mlir->text + with_each_line_marked(out, kMlirMark, kHeaderMark.size());
  return out + to_text(content.program) +
         (content.target ? with_each_line_marked(to_text(*content.target), kTargetMark) : "");
}

std::string case_file_name(const CaseFile& file, std::string_view unique) {
  // The pass and the kind are the signature's first two fields.
  std::string stem = file.signature.substr(0, file.signature.find(':', file.signature.find(':') + 1));
  std::ranges::replace_if(stem, [](char c) { return !is_name_char(c) || c == '.'; }, '-');
  const char* form = std::holds_alternative<Graph>(file.content.program) ? "graph" : "tile";
  return fmt::format("{}-{:06x}.{}", stem.empty() ? "case" : stem, hash_text(unique) >> 40,
                     file.content.mlir ? "mlir" : form);
}

}  // namespace tileproof
