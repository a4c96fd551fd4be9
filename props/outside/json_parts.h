// What graphs and tile programs share in JSON. The library is slow to compile, so no header includes this.
#pragma once

#include "compiler/ir/common_syntax.h"
#include "compiler/ir/text.h"
#include "props/findings/stored_json.h"

namespace tileproof {

using PassJson = StoredJson;

inline PassJson machine_json(const Machine& machine) {
  PassJson json{TILEPROOF_MEMBERS(machine, tiles, sram_begin, sram_end, align, gemm_align, any_loopback),
                {"banks", nullptr},
                {"kernels", PassJson::object()}};
  if (machine.banks) json["banks"] = {TILEPROOF_MEMBERS(*machine.banks, region1, standard_bytes, interleaved_bytes)};
  for (const FormulaKernel& kernel : machine.kernels) json["kernels"][kernel.name] = kernel.definition;
  return json;
}

/// The keys that every request has.
inline PassJson request_json(std::string_view form, std::string header, const Machine& machine, Assumptions allowed) {
  constexpr int kFormatVersion = 1;
  return {{"version", kFormatVersion},
          {"form", form},
          {"allowed", assumption_names(allowed)},
          {"header", std::move(header)},
          {"machine", machine_json(machine)}};
}

}  // namespace tileproof
