#include "props/search/evidence.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tileproof {
namespace {

constexpr std::size_t kMostShapes = 256;

void note_shape(Evidence& evidence, const std::string& name, std::uint64_t case_index) {
  std::uint64_t& first = evidence.shapes.emplace(name, case_index).first->second;
  first = std::min(first, case_index);
  if (evidence.shapes.size() > kMostShapes) evidence.shapes.erase(std::prev(evidence.shapes.end()));
}

}  // namespace

void add(Evidence& sum, const Evidence& more) {
  sum.tried += more.tried;
  sum.undecided += more.undecided;
  for (const auto& [name, first] : more.shapes) note_shape(sum, name, first);
  extend(sum.reach, more.reach);
}

void note_rewrite(Evidence& evidence, const Rewrite& rewrite, std::uint64_t case_index) {
  for (const std::uint64_t shape : rewrite.shapes) note_shape(evidence, shape_name(shape), case_index);
  extend(evidence.reach, rewrite.reach);
}

std::string shape_name(std::uint64_t shape) { return fmt::format("{:016x}", shape); }

ShapeCount count_shapes(const Evidence& evidence, std::uint64_t indices) {
  const bool is_sample = evidence.shapes.size() >= kMostShapes;
  // The hashes are spread evenly, so the largest that is kept says what share of all shapes the sample is.
  const double times = is_sample ? 0x1p64 / std::max(1.0, static_cast<double>(std::strtoull(
                                                              evidence.shapes.rbegin()->first.c_str(), nullptr, 16)))
                                 : 1;
  const auto scaled = [&](auto count) {
    return static_cast<std::uint64_t>(std::llround(times * static_cast<double>(count)));
  };
  const auto is_late = [&](const auto& shape) { return shape.second >= indices - indices / 4; };
  return {scaled(evidence.shapes.size()), scaled(std::ranges::count_if(evidence.shapes, is_late)), is_sample};
}

}  // namespace tileproof
