// Verifiers with a fault planted in one pass.
#pragma once

#include "props/mutants/mutants.h"

namespace tileproof {

inline Verifier waiving(const std::string& pass, const std::string& condition, Verifier verifier = {}) {
  return planted(find_mutants(pass + '/' + condition).at(0), std::move(verifier));
}

/// `edit` changes what the pass has made.
template <typename Form>
Verifier editing(const std::string& pass, const std::function<void(Form&)>& edit) {
  return planted({.pass = pass, .run = [edit](const Pass& real, Program program, const PassContext& context) {
                    program = real.run(std::move(program), context);
                    edit(std::get<Form>(program));
                    return program;
                  }});
}

inline bool is_fill(const Step& step) { return std::holds_alternative<Fill>(step); }

inline Verifier dropping_every_clear() {
  return editing<TileProgram>("drop-clears", [](TileProgram& program) { std::erase_if(program.steps, is_fill); });
}

}  // namespace tileproof
