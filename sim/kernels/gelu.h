#pragma once

#include <cstdint>

namespace tileproof::sim {

/// GeLU of `count` F16 elements. `y` may be `x`.
void gelu(std::uint8_t* y, const std::uint8_t* x, std::int64_t count);

}  // namespace tileproof::sim
