#include <gtest/gtest.h>

#include <algorithm>

#include "compiler/ir/text.h"
#include "interp/offset_table.h"
#include "interp/orders.h"
#include "interp/tile/collisions.h"
#include "testing/properties.h"

namespace tileproof::interp {
namespace {

constexpr ElementType kF8{Format::F8};
constexpr ElementOrder kLinear{};
constexpr ElementOrder kLeft{OrderKind::AmpLeft};
constexpr ElementOrder kRight{OrderKind::AmpRight};
constexpr ElementOrder kBlocks{OrderKind::BlockMajor, 64, 16};

TEST(Orders, GiveThePublishedOffsets) {
  const auto offsets = [](ElementOrder order, const Shape& extents, const std::vector<Shape>& elements) {
    Shape found;
    for (const Shape& element : elements) {
      for (const ElementType type : {kF16, kF8})
        found.push_back(element_offset({type, extents, extents, order}, element));
    }
    return found;
  };
  const std::vector<Shape> rc{{0, 16}, {1, 17}, {2, 42}};
  const std::vector<Shape> kn{{0, 1}, {17, 3}, {17, 20}};
  EXPECT_EQ(offsets(kLinear, {3, 64}, rc), (Shape{32, 16, 162, 81, 340, 170}));
  EXPECT_EQ(offsets(kLeft, {3, 64}, rc), (Shape{96, 16, 130, 49, 276, 170}));
  EXPECT_EQ(offsets(kRight, {128, 32}, kn), (Shape{32, 32, 610, 113, 4738, 2193}));
  EXPECT_EQ(offsets(kBlocks, {128, 32}, kn), (Shape{32, 32, 610, 113, 2690, 1169}));
}

TEST(Orders, AreBijectionsThatTheInverseAndTheTablesAgreeWith) {
  for (const ElementType type : {kF8, kF16, kF32}) {
    const std::int64_t m = panel_lanes(type);
    const ElementOrder blocks{OrderKind::BlockMajor, 2 * m, 3};
    const std::vector<std::pair<ElementOrder, Shape>> cases{
        {kLinear, {7}},        {kLinear, {2, 3, 2, 5}},     {kLeft, {3, 2 * m}},  {kLeft, {2, 3, 3 * m}},
        {kRight, {2 * m, 48}}, {kRight, {2, 2, 2 * m, 32}}, {blocks, {4 * m, 9}}, {blocks, {3, 4 * m, 6}}};
    for (const auto& [order, extents] : cases) {
      const Storage storage{type, extents, extents, order};
      Shape element(extents.size(), 0);
      for_each_offset(storage_offsets(storage, extents), [&](Bytes offset) {
        ASSERT_EQ(element_offset(storage, element), offset);
        ASSERT_EQ(coordinates_at(storage, offset), element);
        ASSERT_EQ(coordinates_at(storage, offset + element_bytes(type) - 1), element);
        advance(element, extents);
      });
      EXPECT_EQ(element, Shape(extents.size(), 0));
    }
  }
}

TEST(Orders, TellLogicalElementsFromPaddingAndSlack) {
  const Storage storage{kF16, {1, 2}, {1, 3}, kLinear};
  EXPECT_TRUE(is_logical(storage, *coordinates_at(storage, 3)));
  EXPECT_FALSE(is_logical(storage, *coordinates_at(storage, 4)));
  EXPECT_FALSE(coordinates_at(storage, 6));
  EXPECT_FALSE(coordinates_at(storage, -1));
}

TEST(Collisions, AreExactlyThoseThatMarkingEveryByteFinds) {
  const TileProgram program = parse_tile_program(R"(program p
    buffer a tile=0 f16[128] at=0x90000
    buffer b tile=0 f16[128] at=0x90020
    buffer c tile=1 f16[128] at=0x90000
    buffer d tile=0 f16[128] at=0x90120
    view e of=b offset=8 step=8 f16[100])");
  const std::vector<Bytes> real_start{0, 32, 1000, 288, 48};  // On trip 1.
  const AddressMap map(program);
  int collisions = 0;
  constexpr int kCases = 7500;
  check_property(kCases, [&] {
    std::vector<Span> spans(2 + below(5));
    std::vector<Access> accesses;
    std::map<Bytes, std::pair<int, int>> writes_and_uses;
    // The sweep ends early if all have one pitch.
    const Bytes common_pitch = below(3) == 0 ? 5 + below(16) : 0;
    for (Span& span : spans) {
      span = {buffer_id(below(5)), below(64), below(6), below(8)};
      span.pitch = common_pitch > 0 ? common_pitch : span.width + below(16);
      accesses.push_back({&span, below(2) == 0});
      for (Bytes n = 0; n < span.rows * span.width; ++n) {
        const Bytes byte = span.offset + n / span.width * span.pitch + n % span.width;
        auto& [writes, uses] = writes_and_uses[real_start[index_of(span.buffer)] + byte];
        writes += accesses.back().writes ? 1 : 0;
        ++uses;
      }
    }
    const auto expected = std::ranges::find_if(
        writes_and_uses, [](const auto& byte) { return byte.second.first > 0 && byte.second.second > 1; });
    const auto found = find_collision(map, accesses, 1);
    RC_ASSERT(found.has_value() == (expected != writes_and_uses.end()));
    if (!found) return;
    ++collisions;
    RC_ASSERT((real_start[index_of(found->writer.span->buffer)] + found->writer_byte) == expected->first);
    RC_ASSERT((real_start[index_of(found->other.span->buffer)] + found->other_byte) == expected->first);
  });
  EXPECT_GT(collisions, kCases / 10);
  EXPECT_LT(collisions, kCases * 9 / 10);
}

}  // namespace
}  // namespace tileproof::interp
