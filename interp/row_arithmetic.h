// BiasGeLU, LayerNorm and softmax as docs/machine.md gives them, in place on dense rows of F16 codes.
#pragma once

#include <cstdint>

namespace tileproof::interp {

/// Correctly rounded, if `x` is an F16 value.
std::uint16_t exp_f16(float x);

/// 1/sqrt(x), correctly rounded.
float inverse_sqrt(float x);

/// `count` rows of `width` elements, with no gaps.
struct Rows {
  std::uint8_t* bytes = nullptr;
  std::int64_t count = 0;
  std::int64_t width = 0;
};

// A row parameter is `width` F16 elements.
void bias_gelu_f16(Rows rows, const std::uint8_t* bias);
void layernorm_f16(Rows rows, const std::uint8_t* scale, const std::uint8_t* shift);
void softmax_f16(Rows rows);

}  // namespace tileproof::interp
