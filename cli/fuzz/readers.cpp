// libFuzzer targets for everything that reads a user's file. TILEPROOF_FUZZ names one; ci/sanitize runs them all.
// Any bytes must give a value or an InputError, and a value must survive being written and read again.
#include <fmt/format.h>

#include <cstdlib>
#include <map>

#include "compiler/io/npy.h"
#include "compiler/io/onnx/import.h"
#include "compiler/ir/attempt.h"
#include "compiler/ir/rule.h"
#include "props/campaign/pool.h"
#include "props/campaign/record.h"
#include "props/cases/case_file.h"
#include "props/oracles/mlir_pair.h"

namespace tileproof {
namespace {

void require(bool holds, std::string_view property, std::string_view shown = {}) {
  if (holds) return;
  fmt::print(stderr, "broken: {}\n{}", property, shown);
  std::abort();
}

/// A refusal of printed text escapes, and so is a crash with the parser's own message.
template <typename Value, typename Parse>
void check_round_trip(const Value& value, const Parse& parse) {
  const std::string text = to_text(value);
  const Value again = parse(text);
  require(to_text(again) == text, "printed text prints as itself", text);
  if constexpr (std::equality_comparable<Value>) require(again == value, "printed text gives the same value", text);
}

template <typename Parse>
void fuzz_text(std::string_view bytes, const Parse& parse) {
  if (const auto value = unless_refused([&] { return parse(bytes); })) check_round_trip(*value, parse);
}

Graph graph_of(std::string_view text) { return parse_graph(text); }
TileProgram tiles_of(std::string_view text) { return parse_tile_program(text); }
Rule rule_of(std::string_view text) { return parse_rule(text, "<text>"); }

void fuzz_case(std::string_view bytes) {
  fuzz_text(bytes, [](std::string_view text) { return parse_case(text, "<text>"); });
}

void fuzz_pool_programs(const Pool& pool) {
  require(pool.size() <= kPoolSize, "a pool keeps to its limit");
  for (const auto& entry : pool) {
    if (const auto program = unless_refused([&] { return pool_program(entry.second); }))
      check_round_trip(*program, pool_program);
  }
}

/// What one night hands on to the next: a `night.json` or a `campaign.json`, and the programs of its pool.
void fuzz_pool(std::string_view bytes) {
  if (const auto night = unless_refused([&] { return parse_inheritance(bytes, "<bytes>"); })) {
    const std::string text = inheritance_text(*night);
    require(inheritance_text(parse_inheritance(text, "<text>")) == text, "a night prints as itself", text);
    fuzz_pool_programs(night->pool);
  }
  if (const auto record = unless_refused([&] { return parse_record(bytes, "<bytes>"); })) {
    const std::string text = record_text(*record);
    require(kept_pool(parse_record(text, "<text>")) == kept_pool(*record), "a record keeps its pool", text);
    fuzz_pool_programs(kept_pool(*record));
  }
}

void fuzz_npy(std::string_view bytes) {
  if (const auto any = unless_refused([&] { return parse_any_npy(bytes, "<bytes>"); }))
    require(std::ssize(any->bytes) == element_count(any->shape) * (any->code[1] - '0'), "the bytes fill the shape");
  const auto array = unless_refused([&] { return parse_npy(bytes, "<bytes>"); });
  if (!array || (array->code != "f2" && array->code != "f4")) return;
  const ElementType element = array->code == "f2" ? kF16 : kF32;
  const NpyArray again = parse_npy(to_npy({{element, array->shape}, array->bytes}), "<bytes>");
  require(again.shape == array->shape && again.bytes == array->bytes, "a written array reads as itself");
}

void fuzz_onnx(std::string_view bytes) {
  const auto imported = unless_refused([&] { return onnx::import_bytes(bytes); });
  if (!imported) return;
  require(!find_defect(imported->graph), "an imported graph is well formed");
  check_round_trip(imported->graph, graph_of);
}

/// One module in the generic form, or two with a line of dashes between them.
void fuzz_mlir(std::string_view bytes) {
  constexpr std::string_view kBetween = "// -----\n";
  const std::size_t end = bytes.find(kBetween);
  const std::string_view before = bytes.substr(0, end);
  const std::string_view after = end == std::string_view::npos ? before : bytes.substr(end + kBetween.size());
  static const Verifier verifier;
  const Outcome outcome = check_mlir(before, after, {}, verifier);
  require(outcome.result != Result::InternalFault && outcome.result != Result::BadInput, "a pair has a verdict",
          outcome.reason);
  const bool blames_second = outcome.result == Result::Fail && outcome.finding.blame == Party::Target;
  require(before != after || !blames_second, "a module refines itself", outcome.finding.story);
}

using Target = void (*)(std::string_view);

Target chosen_target() {
  const std::map<std::string_view, Target> targets{
      {"graph", [](std::string_view bytes) { fuzz_text(bytes, graph_of); }},
      {"tile", [](std::string_view bytes) { fuzz_text(bytes, tiles_of); }},
      {"rule", [](std::string_view bytes) { fuzz_text(bytes, rule_of); }},
      {"case", fuzz_case},
      {"pool", fuzz_pool},
      {"mlir", fuzz_mlir},
      {"npy", fuzz_npy},
      {"onnx", fuzz_onnx}};
  const char* name = std::getenv("TILEPROOF_FUZZ");
  const auto found = targets.find(name == nullptr ? "" : name);
  require(found != targets.end(), "TILEPROOF_FUZZ is graph, tile, rule, case, pool, mlir, npy or onnx");
  return found->second;
}

}  // namespace
}  // namespace tileproof

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const tileproof::Target target = tileproof::chosen_target();
  target({reinterpret_cast<const char*>(data), size});
  return 0;
}
