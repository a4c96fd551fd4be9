// The families of generated cases. Each is valid by construction.
#pragma once

#include <string_view>

#include "props/cases/case.h"

namespace tileproof {

struct Generated {
  Case content{};
  std::string_view family{};
  bool is_safe = true;  ///< False only for a fill that is invalid on purpose, which binding must refuse.
};

std::vector<std::string_view> family_names();

/// Throws InputError for an unknown one.
void check_family_names(const std::vector<std::string>& names);

/// Case `index` of the campaign `seed`. It depends on nothing but the arguments. With no `families`, it draws from all.
Generated generate_case(std::uint64_t seed, std::uint64_t index, const std::vector<std::string>& families = {});

}  // namespace tileproof
