// The families of generated cases. Each is valid by construction.
#pragma once

#include <string_view>

#include "compiler/passes/pass.h"
#include "props/cases/case.h"

namespace tileproof {

enum class Safety {
  Safe,
  Unsafe,    ///< It has a fill that is invalid on purpose, which the interpreter and binding must both refuse.
  NotKnown,  ///< It was enumerated or edited, and is left out if it is unsafe.
  IllTyped,  ///< It was enumerated, and is no program.
};

struct Generated {
  Case content{};
  std::string_view family{};
  Safety safety = Safety::Safe;
};

/// The family of the passes that restructure exported models. It is drawn only where it is named.
constexpr std::string_view kExportsFamily = "exports";

std::vector<std::string_view> family_names();

/// Throws InputError for an unknown one.
void check_family_names(const std::vector<std::string>& names);

/// For a pass that takes graphs: `names`, or with none, every family of graphs. Throws InputError if one of them draws
/// tile programs.
std::vector<std::string> graph_families(std::vector<std::string> names);

/// The same for this pass, which takes graphs. One that restructures has a family of its own.
std::vector<std::string> families_for(const Pass& pass, std::vector<std::string> names = {});

/// Case `index` of the campaign `seed`. It depends on nothing but the arguments. With no `families`, it draws from all.
/// With no `machine`, it draws one for each case.
Generated generate_case(std::uint64_t seed, std::uint64_t index, const std::vector<std::string>& families = {},
                        const std::optional<Machine>& machine = {});

// Every program of a small scope, by index. Some are ill typed or unsafe, and are then left out.

std::uint64_t small_scope_size(bool of_graphs);

/// Nothing if the program of that index is ill typed.
std::optional<Program> small_scope_program(bool of_graphs, std::uint64_t index);

/// The bounds, in plain words.
std::string small_scope_bounds(bool of_graphs);

}  // namespace tileproof
