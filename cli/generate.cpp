#include <fmt/format.h>

#include <random>

#include "cli/shared/options.h"
#include "cli/shared/output.h"
#include "compiler/io/files.h"
#include "props/campaign/mlir_cases.h"
#include "props/cases/case_file.h"
#include "props/generators/families.h"

namespace tileproof::cli {

Exit generate_command(const GenerateOptions& options, bool json) {
  constexpr std::uint64_t kUsualCases = 100;
  check_family_names(options.families);
  const std::optional<Machine> machine = read_machine(options.machine);
  const std::uint64_t seed = options.seed ? *options.seed : std::random_device()();
  const std::uint64_t cases = options.cases.value_or(kUsualCases);
  std::function<Generated(std::uint64_t)> draw = [&](std::uint64_t index) {
    return generate_case(seed, index, options.families, machine);
  };
  if (options.mlir_opt)
    draw =
        mlir_cases({.seed = seed, .families = options.families, .machine = machine}, MlirOpt(*options.mlir_opt), false);
  make_folder(options.out);
  Json files = Json::array();
  std::uint64_t unsafe = 0;
  for (std::uint64_t index = 0; index < cases; ++index) {
    const Generated generated = draw(index);
    const bool is_safe = generated.safety != Safety::Unsafe;
    const bool is_graph = std::holds_alternative<Graph>(generated.content.program);
    const std::filesystem::path path =
        std::filesystem::path(options.out) / fmt::format("seed{}-{:06}-{}.{}", seed, index, generated.family,
                                                         options.mlir_opt ? "mlir" : (is_graph ? "graph" : "tile"));
    write_file(path, to_text(CaseFile{.content = generated.content,
                                      .expect_pass = is_safe,
                                      .note = fmt::format("seed {}, case {}, {}{}", seed, index, generated.family,
                                                          is_safe ? "" : ", unsafe on purpose")}));
    unsafe += is_safe ? 0 : 1;
    if (json) {
      files.push_back({{"case", path.string()}, {"index", index}, {"family", generated.family}, {"safe", is_safe}});
    }
  }
  print_answer(json, {{"seed", seed}, {"cases", cases}, {"files", files}},
               fmt::format("wrote {} of seed {} to {}{}\n", count_of(cases, "case"), seed, options.out,
                           unsafe == 0 ? "" : fmt::format("; {} unsafe on purpose, and marked 'expect fail'", unsafe)));
  return Exit::Holds;
}

}  // namespace tileproof::cli
