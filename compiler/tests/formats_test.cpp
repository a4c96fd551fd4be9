// The text of programs, and `.npy` files.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "compiler/driver/pipeline.h"
#include "compiler/io/files.h"
#include "compiler/io/npy.h"
#include "compiler/ir/text.h"
#include "testing/properties.h"

namespace tileproof {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::StartsWith;
using testing::ThrowsMessage;

constexpr std::string_view kEveryStatement = R"(program all
machine tiles=4
buffer x tile=0 f16[2,12] at=0x80000
buffer a tile=1 f16[2,12] pad=[2,16] order=amp_left at=0x80000
buffer w tile=1 f16[12,16] pad=[16,16] order=block_major block=[16,8] at=0x80100
buffer f tile=1 f32[2,12] at=0x90000
view v of=x offset=8 step=8 f16[4]
input x
param w padding=-inf
fill a[24:32, rows=2, pitch=32]
repeat 2 {
  copy x[0:8] <- v[0:8]
  exchange {
    send a[0:24, rows=2, pitch=32], f[0:24, rows=2, pitch=48] <- x[0:24, rows=2, pitch=24]
  }
}
gemm a <- a, w accumulate
reduce a <- a, w
add a <- a, a
mul a <- a, a
gelu a <- a
cast f <- a
pack a <- f
call seed f
call split a[0:8], a[8:10, rows=2, pitch=4] <- w, f[0:2]
output a padding=zero
output y f16[4,12] {
  x origin=[0,0]
  a origin=[2,0]
}
)";

constexpr std::string_view kEveryOperation = R"(graph all
machine tiles=4
input x f16[3,3,19] sigma=0.25 split=[1,2,1]
param w f16[19,5]
param b f16[5]
param layers f16[3,5,5]
h = matmul x, w grid=2x1x2
a = add h, b
g = gelu a
t = transpose g perm=[1,0,2]
r = reshape t shape=[9,5]
repeat 3 {
  c = carry r
  layer = each layers
  m = matmul c, layer
  n = mul m, b
  next c <- n
}
s = slice c start=[1,4] stop=[8,-1] step=[2,-1]
p = pad s before=[1,2] after=[3,0]
k = concat p, p axis=0
f = cast k to=f32
u = copy k order=amp_right
y = sum u axis=0 stage=3
output y
output f
)";

TEST(Text, PrintsEveryStatementAsItWasWritten) { EXPECT_EQ(to_text(parse_program(kEveryStatement)), kEveryStatement); }

TEST(Text, RoundTripsAfterEveryPass) {
  const Program source = parse_program(kEveryOperation);
  EXPECT_TRUE(parse_program(to_text(source)) == source);
  run_pipeline(source, builtin_passes(), {}, [](const Pass& pass, const Program& program) {
    EXPECT_TRUE(parse_program(to_text(program)) == program) << pass.name;
  });
}

TEST(Text, PrintsOneSpellingWhateverWasTyped) {
  EXPECT_EQ(to_text(parse_program("\xEF\xBB\xBF# comment\r\nversion 1\r\nprogram p\r\n\r\nmachine tiles=1472\r\n"
                                  "\tbuffer  x f16[ 2, 0x10 ] order=linear at=524288 pad=[2,16] tile=0 # why\r\n"
                                  "fill x[0x8:16, pitch=8, rows=1]")),
            "program p\nbuffer x tile=0 f16[2,16] at=0x80000\nfill x[8:16]\n");
}

struct Malformed {
  std::string_view text;
  std::string_view position;
  std::string_view cause;
};

void expect_refused(std::string_view start, std::initializer_list<Malformed> files) {
  for (const Malformed& file : files) {
    EXPECT_THAT([&] { parse_program(std::string(start).append(file.text), "f"); },
                ThrowsMessage<InputError>(
                    AllOf(StartsWith(fmt::format("f:{}: ", file.position)), HasSubstr(std::string(file.cause)))))
        << file.text;
  }
}

TEST(Text, LocatesWhatIsNoProgram) {
  expect_refused("", {{"", "1:1", "no statement"},
                      {"# why\rgraph g\r", "1:6", "carriage return"},
                      {"\xFF\xFEp", "1:1", "UTF-16"},
                      {"version 2\ngraph g", "1:9", "version"}});
}

TEST(Text, LocatesTheFaultOfAMalformedTileProgram) {
  expect_refused("program p\nbuffer left tile=0 f16[8]\n",
                 {{"fil left[0:8]", "3:1", "did you mean 'fill'"},
                  {"fill lefts[0:8]", "3:6", "did you mean 'left'"},
                  {"fill left[0:8", "3:14", "expected ']'"},
                  {"fill left[0:8] 1", "3:16", "the end of the line"},
                  {"fill left[0:8, rows=2]", "3:11", "go together"},
                  {"fill left[0:9223372036854775808]", "3:13", "too large"},
                  {"send left[0:8] <- left[8:16]", "3:1", "inside 'exchange {'"},
                  {"exchange {\n", "3:1", "never closed"},
                  {"repeat 2 {\nfill left[0:8]", "3:1", "never closed"},
                  {"repeat 0 {\n}", "3:1", "trips"},
                  {"}", "3:1", "closes nothing"},
                  {"gelu left <- left, left", "3:1", "takes 1 operand"},
                  {"buffer left tile=0 f16[8]", "3:1", "declared twice"},
                  {"buffer b tile=1472 f16[8]", "3:1", "no tile 1472"},
                  {"buffer b tile=0 f16[8] at=0x80000", "3:1", "every buffer has at="},
                  {"output y f16[9] {\nleft origin=[0]\n}", "3:1", "8 of its 9"}});
}

TEST(Text, LocatesTheFaultOfAMalformedGraph) {
  expect_refused("graph g\ninput x f16[4,8]\n", {{"y = gelu xx", "3:10", "did you mean 'x'"},
                                                 {"y = gleu x", "3:5", "did you mean 'gelu'"},
                                                 {"y = gelu z", "3:10", "no value is named 'z'"},
                                                 {"x = gelu x", "3:1", "defined twice"},
                                                 {"y = matmul x, x", "3:1", "4"},
                                                 {"y = reshape x shape=[5]", "3:1", "32"},
                                                 {"y = slice x start=[2,0] stop=[2,8]", "3:1", "empty"},
                                                 {"y = carry x", "3:1", "inside a repeat"},
                                                 {"repeat 2 {\nc = carry x\n}", "5:1", "has no next"},
                                                 {"output x\noutput x", "4:1", "output twice"}});
}

RC_GTEST_PROP(Text, DamagedFilesRoundTripOrAreRefusedWithALocation, ()) {
  const std::vector<std::string> insertions{"",  "-", "0", "\n",         "}",
                                            "[", ",", "=", "4294967296", "9223372036854775807"};
  for (std::string text : {std::string(kEveryStatement), std::string(kEveryOperation)}) {
    const std::size_t at = below(text.size());
    text.erase(at, below(3));
    text.insert(at, *rc::gen::elementOf(insertions));
    RC_LOG(text);
    std::optional<Program> program;
    try {
      program = parse_program(text, "f");
    } catch (const InputError& error) {
      RC_ASSERT(testing::Value(error.what(), testing::ContainsRegex("^f:[0-9]+:[0-9]+: .")));
    }
    if (program) RC_ASSERT(parse_program(to_text(*program)) == *program);
  }
}

std::string npy(std::string_view type, std::string_view fortran, std::string_view shape, std::string_view data,
                char version = 1) {
  const std::string header =
      fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n", type, fortran, shape);
  std::string start = std::string("\x93NUMPY") + version + '\0' + static_cast<char>(header.size());
  start.resize(version == 1 ? 10 : 12);
  return start.append(header).append(data);
}

std::string bytes_in(const std::string& file) {
  const NpyArray array = parse_npy(file, "f");
  return {array.bytes.begin(), array.bytes.end()};
}

TEST(Npy, RoundTripsEveryTypeWithItsDataAligned) {
  for (const auto& [format, code] : {std::pair{Format::F16, "f2"}, {Format::F32, "f4"}, {Format::F8, "u1"}}) {
    HostTensor tensor{{{format}, {2, 3}}};
    for (Bytes byte = 0; byte < 6 * element_bytes({format}); ++byte) tensor.bytes.push_back(byte * 11);
    const std::string file = to_npy(tensor);
    const NpyArray array = parse_npy(file, "f");
    EXPECT_EQ(array.code, code);
    EXPECT_EQ(array.shape, tensor.type.shape);
    EXPECT_EQ(array.bytes, tensor.bytes);
    EXPECT_EQ((file.size() - tensor.bytes.size()) % 64, 0);
  }
}

TEST(Npy, ReadsEveryVersionByteOrderAndElementOrder) {
  EXPECT_EQ(bytes_in(npy("<f2", "False", "(2,)", "abcd", 2)), "abcd");
  EXPECT_EQ(bytes_in(npy(">f4", "False", "()", "abcd", 3)), "dcba");
  EXPECT_EQ(bytes_in(npy("|u1", "True", "(2, 3)", "adbecf")), "abcdef");
}

TEST(Npy, NamesWhatIsWrongWithAFile) {
  for (const auto& file : {std::pair<std::string, std::string>{"1,2,3", "not a .npy file"},
                           {npy("<f2", "False", "(2,)", "abc"), "truncated"},
                           {npy("<f2", "False", "(2,)", "abcde"), "too long"},
                           {npy("<f2", "False", "(2,)", "abcd", 4), "version 4"},
                           {npy("<i4", "False", "(1,)", "abcd"), "not float16"},
                           {npy("<f2", "False", "(4294967296, 4294967296)", ""), "f: "}}) {
    EXPECT_THAT([&] { parse_npy(file.first, "f"); }, ThrowsMessage<InputError>(HasSubstr(file.second)));
  }
}

TEST(Npy, RefusesEveryPrefixOfAFile) {
  const std::string file = npy("<f2", "False", "(2,)", "abcd");
  for (std::size_t size = 0; size < file.size(); ++size) EXPECT_THROW(parse_npy(file.substr(0, size), "f"), InputError);
}

TEST(Files, DataStaysInsideTheProgramsFolder) {
  const std::filesystem::path examples = TILEPROOF_SOURCE_DIR "/examples";
  EXPECT_NO_THROW(path_inside(examples, "mlp.graph"));
  EXPECT_THROW(path_inside(examples, "../CMakeLists.txt"), InputError);
  EXPECT_THROW(path_inside(examples, TILEPROOF_SOURCE_DIR "/CMakeLists.txt"), InputError);
}

std::string filled(const char* type, const char* value, const char* assumption = "") {
  const TileProgram program = parse_tile_program(
      fmt::format("program p\n{}\nbuffer b tile=0 {}\nfill b[0:8] value={}", assumption, type, value));
  EXPECT_EQ(parse_tile_program(to_text(program)), program);
  return fmt::format("{:08x} {}", std::get<Fill>(program.steps[0]).value.word, to_text(program, program.steps[0]));
}

TEST(Patterns, AreValuesOfTheElementType) {
  EXPECT_EQ(filled("f16[8]", "0"), "00000000 fill b[0:8]");
  EXPECT_EQ(filled("f16[8]", "-0"), "80008000 fill b[0:8] value=-0");
  EXPECT_EQ(filled("f16[8]", "0xFC00"), "fc00fc00 fill b[0:8] value=-inf");
  EXPECT_EQ(filled("f16[8]", "-6.5504e4"), "fbfffbff fill b[0:8] value=-65504");
  EXPECT_EQ(filled("f16[8]", "5.9604644775390625e-8"), "00010001 fill b[0:8] value=0x0001");
  EXPECT_EQ(filled("f32[8]", "1.5"), "3fc00000 fill b[0:8] value=1.5");
  EXPECT_EQ(filled("f8[8]", "nan"), "80808080 fill b[0:8] value=nan");
  EXPECT_EQ(filled("f8[8] scale=-2", "60"), "7f7f7f7f fill b[0:8] value=60");
  for (const char* value : {"0.1", "65505", "65536", "1.00000000000000000001", "1e-999", "0x10000", "0x", "one"}) {
    EXPECT_THROW(filled("f16[8]", value), InputError) << value;
  }
  for (const char* value : {"inf", "-0", "256"}) EXPECT_THROW(filled("f8[8]", value), InputError) << value;
  EXPECT_THROW(filled("f16[8]", "-inf", "assume finite_scratch"), InputError);
}

}  // namespace
}  // namespace tileproof
