// Direct cases of the row kernels and casts: one call each, on views with guard bytes on both sides.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <bit>

#include "compiler/ir/text.h"
#include "sim/kernels/rows.h"
#include "sim/tests/agreement.h"

namespace tileproof::sim {
namespace {

/// At the first most values saturate, at the second a few, and at the last many vanish.
constexpr int kScales[] = {-12, -7, -2, 6};

struct Case {
  std::string kernel;
  std::optional<Storage> y;  ///< Without one, the call is in place.
  Storage x;
};

/// A tight storage has only the padding that its order needs. A loose one has more, on every axis.
Storage stored(ElementType element, const Shape& shape, ElementOrder order, bool loose) {
  Storage storage{element, shape, shape, order};
  const Shape granules = order_granules(order, element, shape.size());
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const std::int64_t extra = axis + 1 == shape.size() ? 5 : 1;
    storage.physical[axis] = round_up(shape[axis] + (loose ? extra : 0), granules[axis]);
  }
  return storage;
}

std::string guarded(const std::string& name, const Storage& storage) {
  constexpr const char* kOrders[] = {"linear", "amp_left", "amp_right", "block_major"};
  const ElementOrder order = storage.order;
  return fmt::format("buffer {0}.all tile=0 f8[{1}]\nview {0} of={0}.all offset=72 {2} pad=[{3}] order={4} {5}\n", name,
                     allocated_bytes(storage) + 144, to_text(TensorType{storage.element, storage.logical}),
                     fmt::join(storage.physical, ","), kOrders[static_cast<int>(order.kind)],
                     order.block_rows == 0 ? "" : fmt::format("block=[{},{}]", order.block_rows, order.block_columns));
}

std::string program_text(const Case& c) {
  const std::int64_t width = c.x.logical.back();
  const char* const result = c.y ? "y" : "x";
  std::string declarations = guarded("x", c.x) + "input x\n" + (c.y ? guarded("y", *c.y) : "");
  std::string call = fmt::format("{} {} <- x", c.kernel, result);
  if (c.kernel == "bias_gelu" || c.kernel == "layernorm") {
    declarations += guarded("p", stored(kF16, {1, width}, {}, true)) + "input p\n";
    call += ", p";
  }
  if (c.kernel == "layernorm") {
    declarations += guarded("q", dense_storage(kF16, {width})) + "param q\n";
    call += ", q";
  }
  return fmt::format("{}{}\noutput {}", declarations, call, result);
}

/// Calls `add(shape, loose_y, loose_x, f8)` for one and three rows of each width, and for leading axes that fold.
template <typename Add>
void for_each_geometry(std::initializer_list<std::int64_t> widths, const Add& add) {
  std::vector<Shape> shapes{{2, 3, 20}};
  for (const std::int64_t width : widths) shapes.insert(shapes.end(), {{1, width}, {3, width}});
  for (std::size_t index = 0; index < shapes.size(); ++index) {
    for (std::size_t loose = 0; loose < 4; ++loose) {
      add(shapes[index], loose % 2 == 1, loose / 2 == 1, ElementType{Format::F8, kScales[(index + loose) % 4]});
    }
  }
}

void expect_cases(const std::vector<Case>& cases, std::size_t count) {
  EXPECT_EQ(cases.size(), count);
  for (const Case& c : cases) expect_agreement(program_text(c));
}

constexpr ElementOrder kLinear{};
constexpr ElementOrder kLeft{OrderKind::AmpLeft};
constexpr ElementOrder kRight{OrderKind::AmpRight};

TEST(Elementwise, ProducersWriteFp8InRowsAndInPanels) {
  std::vector<Case> cases;
  for_each_geometry({4, 12, 16, 28, 32, 36, 64, 196}, [&](const Shape& shape, bool y, bool x, ElementType f8) {
    for (const char* kernel : {"gelu", "bias_gelu", "layernorm"}) {
      for (const ElementOrder order : {kLinear, kLeft}) {
        cases.push_back({kernel, stored(f8, shape, order, y), stored(kF16, shape, kLinear, x)});
      }
    }
  });
  expect_cases(cases, 408);
}

TEST(Elementwise, RowKernelsWriteF16ApartAndInPlace) {
  std::vector<Case> cases;
  for_each_geometry({1, 2, 6, 16, 17, 34, 98}, [&](const Shape& shape, bool y, bool x, ElementType) {
    const auto add = [&](const char* kernel, ElementOrder order) {
      cases.push_back({kernel, stored(kF16, shape, order, y), stored(kF16, shape, order, x)});
      if (y == x) cases.push_back({kernel, std::nullopt, stored(kF16, shape, order, x)});
    };
    if (shape.back() % 2 == 0) add("bias_gelu", kLinear);
    if (shape.back() % 2 == 0 && y == x) add("gelu", kLeft);
    add("layernorm", kLinear);
    add("softmax", kLinear);
    add("softmax", kLeft);
  });
  expect_cases(cases, 380);
}

TEST(Elementwise, NarrowRowsAreRightInEveryGroupAndInTheRemainder) {
  for (const std::int64_t width : {std::int64_t{2}, std::int64_t{6}, kElementsAtOnce / 2, kElementsAtOnce / 2 + 2}) {
    const Storage x = dense_storage(kF16, {2 * (kElementsAtOnce / width) + 1, width});
    for (const char* kernel : {"bias_gelu", "layernorm", "softmax"}) expect_agreement(program_text({kernel, x, x}));
    for (const char* kernel : {"add", "sub", "mul", "div"}) {
      expect_agreement(fmt::format("{}input x\n{}input b\n{} x <- x, b\noutput x", guarded("x", x),
                                   guarded("b", dense_storage(kF16, {width})), kernel));
    }
  }
}

TEST(Elementwise, LinearCastsConvertPaddingButCountOnlyTheResultsLogicalElements) {
  std::vector<Case> cases;
  for_each_geometry({1, 7, 16, 33}, [&](const Shape& shape, bool y, bool x, ElementType f8) {
    for (const ElementType to : {kF16, kF32, f8}) {
      for (const ElementType from : {kF16, kF32, ElementType{Format::F8, -1}}) {
        if (to == from) continue;
        // The physical extents must agree, so a side that is tight beside a loose one has more logical elements.
        const Shape physical = stored(to, shape, kLinear, y || x).physical;
        cases.push_back({"cast", Storage{to, y ? shape : physical, physical}, {from, x ? shape : physical, physical}});
      }
    }
  });
  expect_cases(cases, 252);
}

TEST(Elementwise, CastsIntoPanelsPairThemAndZeroTheRest) {
  std::vector<Case> cases;
  for_each_geometry({4, 15, 16, 32, 33, 48}, [&](const Shape& shape, bool y, bool x, ElementType f8) {
    if (shape.back() % 4 == 0) cases.push_back({"cast", stored(f8, shape, kLeft, y), stored(kF16, shape, kLinear, x)});
    cases.push_back({"cast", stored(f8, shape, kLeft, y), stored(kF16, shape, kLeft, x)});
    // Weights pair along K.
    const Shape weights(shape.rbegin(), shape.rend());
    cases.push_back({"cast", stored(f8, weights, kRight, y), stored(kF16, weights, kRight, x)});
    cases.push_back({"cast", stored(f8, weights, {OrderKind::BlockMajor, 32, 2}, y),
                     stored(kF16, weights, {OrderKind::BlockMajor, 16, 3}, x)});
  });
  expect_cases(cases, 192);
}

TEST(Elementwise, PackKeepsFp8BitsBetweenEveryPairOfOrders) {
  constexpr ElementOrder kOrders[] = {kLinear, kLeft, kRight, {OrderKind::BlockMajor, 32, 5}};
  constexpr ElementType kType{Format::F8, 3};
  for (const ElementOrder to : kOrders) {
    for (const ElementOrder from : kOrders) {
      const Shape shape{2, 33, 35};
      const TileProgram program =
          placed(program_text({"pack", stored(kType, shape, to, true), stored(kType, shape, from, false)}));
      expect_agreement(program, draw_inputs(program, Values::AnyBits));
    }
  }
}

TEST(Elementwise, BiasGeluOnEveryF16Code) {
  const TileProgram program = placed(program_text({"bias_gelu", std::nullopt, dense_storage(kF16, {65536})}));
  HostTensor bias = tensor_of(kF16, std::vector<std::uint16_t>(65536, 0x8000));
  bias.type.shape = {1, 65536};
  expect_agreement(program, {{"x", every_code<std::uint16_t>(kF16)}, {"p", bias}});
}

TEST(Elementwise, SoftmaxOnEveryDistanceFromTheMaximum) {
  std::vector<std::uint16_t> codes;
  for (int code = 0x8000; code < 0x10000; ++code) codes.insert(codes.end(), {static_cast<std::uint16_t>(code), 0});
  HostTensor x = tensor_of(kF16, codes);
  x.type.shape = {0x8000, 2};
  expect_agreement(placed(program_text({"softmax", std::nullopt, dense_storage(kF16, x.type.shape)})), {{"x", x}});
}

// A factor of four only moves the exponent, so [1, 4) holds every case. In units of 2^-23 and 2^-25, the result is
// right if 1 lies strictly between x times the squares of the ties on either side of it.
TEST(Elementwise, ReciprocalSqrtIsCorrectlyRoundedForEveryF32) {
  constexpr __int128_t kOne = __int128_t{1} << (23 + 2 * 25);
  for (std::uint32_t code = 0x3F800000; code < 0x40800000; ++code) {
    const auto value = std::bit_cast<float>(code);
    const __int128_t x = static_cast<std::int64_t>(value * 0x1p23F);
    const auto root = static_cast<std::int64_t>(reciprocal_sqrt(value) * 0x1p25F);
    if (x * (root - 1) * (root - 1) >= kOne || x * (root + 1) * (root + 1) <= kOne) FAIL() << std::hexfloat << value;
  }
}

}  // namespace
}  // namespace tileproof::sim
