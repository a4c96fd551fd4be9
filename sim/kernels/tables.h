// Functions of each of `count` F16 elements. `y` may be `x`.
#pragma once

#include <cstdint>

namespace tileproof::sim {

void gelu(std::uint8_t* y, const std::uint8_t* x, std::int64_t count);

/// GeLU with the MIX polynomial.
void mix_gelu(std::uint8_t* y, const std::uint8_t* x, std::int64_t count);

void exponential(std::uint8_t* y, const std::uint8_t* x, std::int64_t count);

}  // namespace tileproof::sim
