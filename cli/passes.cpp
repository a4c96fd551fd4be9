#include <fmt/format.h>

#include "cli/shared/output.h"
#include "compiler/passes/source/restructuring.h"

namespace tileproof::cli {

Exit passes_command(bool json) {
  Json rows = Json::array();
  std::string table = fmt::format("{:<21}{:<7}{:<7}{:<11}{}\n", "pass", "takes", "from", "values", "what it does");
  for (const Pass& pass : builtin_passes()) {
    const std::string_view form = takes_graph(pass.stage) ? "graph" : "tile";
    rows.push_back({{"name", pass.name}, {"form", form}, TILEPROOF_MEMBERS(pass, level, may_round, summary)});
    table += fmt::format("{:<21}{:<7}{:<7}{:<11}{}\n", pass.name, form,
                         restructures(pass) ? "ONNX" : fmt::format("-O{}", pass.level),
                         pass.may_round ? "may round" : "exact", pass.summary);
  }
  print_answer(json, {{"passes", rows}}, table);
  return Exit::Holds;
}

}  // namespace tileproof::cli
