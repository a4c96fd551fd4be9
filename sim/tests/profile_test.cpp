#include "sim/profile.h"

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <set>
#include <sstream>

#include "compiler/ir/text.h"
#include "sim/page/activity.h"
#include "sim/page/files.h"

namespace tileproof::sim {
namespace {

using page::SramLevel;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

/// Tile 0 waits while tile 1 clears a K tail; they exchange; tile 1 multiplies.
constexpr const char* kKTail = R"(program k_tail
  buffer x tile=0 f16[2,12] at=0x80000
  buffer a tile=1 f16[2,12] pad=[2,16] order=amp_left at=0x78000
  buffer w tile=1 f16[12,16] pad=[16,16] order=amp_right at=0x88000
  buffer y tile=1 f16[2,16] order=amp_left at=0x80000
  input x
  param w
  fill a[24:32, rows=2, pitch=32]
  exchange {
    send a[0:24, rows=2, pitch=32] <- x[0:24, rows=2, pitch=24]
  }
  gemm y <- a, w
  output y)";

std::string read_file(const std::filesystem::path& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

/// The document after Chromium has run the page and browser_checks.js; or, on failure, what Chromium said.
std::string document_in_browser(const std::string& page) {
  std::string folder = std::filesystem::temp_directory_path() / "tileproof-profile-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return "cannot make " + folder;
  std::ofstream(folder + "/page.html") << page << "<script>"
                                       << read_file(TILEPROOF_SOURCE_DIR "/sim/tests/browser_checks.js") << "</script>";
  setenv("PAGE_FOLDER", folder.c_str(), 1);
  const std::string command =
      fmt::format(R"(cd "$PAGE_FOLDER" && exec >document 2>log && )"
                  R"(browser=$(command -v chromium || command -v chromium-browser || echo chromium) && )"
                  R"(timeout 120 "$browser" --headless --disable-gpu --disable-quic --no-first-run --disable-sync )"
                  R"(--disable-background-networking --disable-component-update --user-data-dir=user {} )"
                  R"(--window-size=1200,800 --dump-dom page.html)",
                  geteuid() == 0 ? "--no-sandbox" : "");
  const bool ran = std::system(command.c_str()) == 0;
  const std::string result = read_file(folder + (ran ? "/document" : "/log"));
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
  return result;
}

/// A kernel that the table does not name gets a colour by its position.
TEST(ProfilePage, NoTwoKindsShareAColour) {
  const std::string_view script = page::kDataScript;
  std::set<std::string_view> colours;
  for (std::size_t at = 0; (at = script.find(": '#", at + 1)) != std::string_view::npos;)
    EXPECT_TRUE(colours.insert(script.substr(at + 3, 7)).second) << script.substr(at + 3, 7);
  EXPECT_FALSE(colours.empty());
}

TEST(ProfilePage, DrawsZoomsExplainsAndKeepsAHostileTitleAsText) {
  TileProgram program = parse_tile_program(kKTail);
  program.buffers[3].name = "<b>y</b>";
  const Timeline timeline = model_timeline(program);
  ASSERT_EQ(timeline.cycles, 312 + 395 + 462);
  const char* const title = "</script><img src=x><!--<script>\"\\&lt;/*SCRIPT*/\né\xff";
  const std::string document = document_in_browser(profile_page(program, timeline, title));
  const std::size_t start = document.find("\n[title] ");
  ASSERT_NE(start, std::string::npos) << "Chromium, which must be on PATH, ran no checks:\n" << document;
  const std::string report = document.substr(start);
  EXPECT_THAT(report, HasSubstr("[title] %3C%2Fscript%3E%3Cimg%20src%3Dx%3E%3C!--%3Cscript%3E"
                                "%22%5C%26lt%3B%2F*SCRIPT*%2F%0A%C3%A9%EF%BF%BD\n"));
  for (const char* line : {
           "[elements] 0\n",
           "[scripts] 3\n",
           "[drawn] gemm\n",
           "[padding] 26.7% 312 modelled cycles\n",
           "[table] gemm, exchange, fill, of which padding\n",
           "[kernel] gemm on tile 1, on the critical path 462 modelled cycles, from 707 to 1,169 gemm &lt;b&gt;y",
           "[wait] waiting on tile 0 312 modelled cycles, from 0 to 312\n",
           "[path] padding fill on tile 1, on the critical path 312 modelled cycles, from 0 to 312 fill a[24:32",
           "exchange { # receives 48 B send a[0:24, rows=2, pitch=32] &lt;- x[0:24, rows=2, pitch=24] }\n",
           "[finished] nothing\n",
           "640 B on the fullest tile; the mean is 320 B\n",
           "[whole] Modelled cycles 0 to 1,169, tiles 0 to 1\n",
           "[zoom redraws] true\n",
           "[zoomed] gemm on tile 1",
           "[drag pans] true\n",
           "[reset restores] true",
       }) {
    EXPECT_THAT(report, HasSubstr(line));
  }
  EXPECT_THAT(report, Not(HasSubstr("[error]")));
}

TEST(ProfilePage, NeedsNoOtherFile) {
  const TileProgram program;
  const std::string page = profile_page(program, model_timeline(program), "empty");
  for (const char* reference : {"src=", "href=", "url(", "://"}) EXPECT_THAT(page, Not(HasSubstr(reference)));
}

TEST(ProfilePage, AFillIsPaddingWorkOnlyIfItCoversPadding) {
  const TileProgram program = parse_tile_program(R"(program fills
    buffer a tile=0 f16[2,12] pad=[2,16] at=0x80000
    buffer slack tile=0 f16[3] at=0x80040
    view second of=a offset=32 f16[16]
    fill a[0:24, rows=2, pitch=32]
    fill a[16:32]
    fill slack[0:8]
    fill second[0:24]
    fill second[24:32])");
  std::vector<bool> padding;
  for (const auto& activity : page::make_lanes(program, model_timeline(program)).activities) {
    padding.push_back(activity.padding);
  }
  EXPECT_THAT(padding, ElementsAre(false, true, false, false, true));
}

TEST(ProfilePage, SramCountsALoopsTemporariesTripByTripAndMergesToPeaks) {
  const TileProgram program = parse_tile_program(R"(program lives
    buffer w tile=1 f16[4] at=0x80000
    buffer large tile=0 f16[16] at=0x80000
    buffer small tile=0 f16[8] at=0x80010
    param w
    repeat 2 {
      fill large[0:8]
      fill small[0:8]
    })");
  const Timeline timeline = model_timeline(program);
  const page::Lanes lanes = page::make_lanes(program, timeline);
  EXPECT_THAT(page::sram_use(program, lanes, timeline.cycles, 1),
              ElementsAre(SramLevel{0, 32, 40}, SramLevel{240, 16, 24}, SramLevel{480, 32, 40}, SramLevel{720, 16, 24},
                          SramLevel{960, 0, 0}));
  EXPECT_THAT(page::sram_use(program, lanes, timeline.cycles, 800),
              ElementsAre(SramLevel{0, 32, 40}, SramLevel{800, 16, 24}, SramLevel{960, 0, 0}));
}

}  // namespace
}  // namespace tileproof::sim
