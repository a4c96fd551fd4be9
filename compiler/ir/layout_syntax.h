// The options that spell a layout in a graph.
#pragma once

#include <array>

#include "compiler/ir/common_syntax.h"

namespace tileproof {

constexpr std::array<std::string_view, 7> kLayoutKeys{"order", "block", "split", "parts", "align", "replicas", "tiles"};

/// Gathers a statement's layout options, and gives those left out their defaults once the type is known.
class LayoutOptions {
 public:
  /// Takes the value of a layout option. False for any other key.
  bool parse(Scanner& scanner, std::string_view key);

  /// Nothing if no option was given. Throws InputError with the cause.
  std::optional<Layout> finish(const TensorType& type, const Machine& machine) &&;

 private:
  bool given_ = false;
  Layout layout_;
  Shape split_;
};

void print_layout(std::string& out, const Layout& layout, ElementType element);

/// Lists of small numbers, with ranges: `[7,0:6:2]` is 7, 0, 2, 4.
Shape parse_ranges(Scanner& scanner);
void print_ranges(std::string& out, std::string_view prefix, const Shape& values);

}  // namespace tileproof
