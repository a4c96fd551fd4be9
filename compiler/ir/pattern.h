// Patterns as values of an element type, and as text.
#pragma once

#include "compiler/ir/scanner.h"

namespace tileproof {

/// The pattern in which every element has these bits.
Pattern pattern_of(std::uint32_t bits, ElementType type);

/// Whether the pattern gives all elements of the type the same bits.
bool is_uniform(Pattern pattern, ElementType type);

/// Whether the pattern, read as F16, holds an Inf or NaN.
bool is_non_finite_f16(Pattern pattern);

/// Whether a fill, or the padding of a port, has such a pattern. The program then cannot assume finite scratch.
bool names_non_finite_f16(const TileProgram& program);

/// `zero`, `inf`, `-inf`, `nan`, a number that the type holds exactly, or the `0x` bits of one element.
Pattern parse_pattern(Scanner& scanner, ElementType type);
std::string to_text(Pattern pattern, ElementType type);

}  // namespace tileproof
