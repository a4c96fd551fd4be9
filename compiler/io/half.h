// F16 numbers, one at a time: in the files that we read, and in the simulator's tables.
#pragma once

#include <cstdint>

namespace tileproof {

/// The least magnitude that F16 rounds to an infinity, and the least that it holds with all its digits.
constexpr double kF16Overflow = 65520;
constexpr double kLeastNormalF16 = 0x1p-14;

/// To nearest, ties to even.
std::uint16_t half_bits(double number);
double half_value(std::uint16_t bits);

}  // namespace tileproof
