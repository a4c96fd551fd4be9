// Writes the profile as JSON into the page's template. page/data.js reads it, and describes each field.
#include "sim/profile.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>

#include "sim/page/activity.h"
#include "sim/page/files.h"

namespace tileproof::sim {
namespace {

using Json = nlohmann::json;
using page::Activity;
using page::Interval;
using page::Lanes;

/// More steps in the SRAM chart than this could be seen only at an extreme zoom.
constexpr Cycles kSramLevels = 1 << 16;

/// Numbers as base64 digits, lowest five bits first; the sixth bit says that more follow. Most take one to three.
class Digits {
 public:
  void put(std::uint64_t number) {
    constexpr std::string_view kAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (; number >= 32; number >>= 5) text_ += kAlphabet[32 + number % 32];
    text_ += kAlphabet[number];
  }

  void put(const page::Lane& lane) {
    put(lane.size());
    Cycles now = 0;
    for (const Interval& interval : lane) {
      put(interval.activity);
      put(interval.start - now);
      put(interval.end - interval.start);
      now = interval.end;
    }
  }

  const std::string& text() const { return text_; }

 private:
  std::string text_;
};

/// The padding fills, as a part of the total for all fills.
KernelTotal padding_total(const Lanes& lanes) {
  KernelTotal total{"padding"};
  for (const page::Lane& lane : lanes.tiles) {
    for (const Interval& interval : lane) {
      if (!lanes.activities[interval.activity].padding) continue;
      ++total.calls;
      total.tile_cycles += interval.end - interval.start;
    }
  }
  for (const Interval& interval : lanes.critical_path) {
    if (lanes.activities[interval.activity].padding) total.critical_cycles += interval.end - interval.start;
  }
  return total;
}

Json json_of(const KernelTotal& total) {
  return {{"name", total.kernel},
          {"calls", total.calls},
          {"tileCycles", total.tile_cycles},
          {"criticalCycles", total.critical_cycles}};
}

/// No `<` is left, so no text can close the script element that holds it, or open a comment there.
std::string script_text(const Json& json) {
  std::string text;
  for (const char c : json.dump(-1, ' ', false, Json::error_handler_t::replace)) {
    if (c == '<') text += "\\u003c";
    if (c != '<') text += c;
  }
  return text;
}

std::string profile_json(const TileProgram& program, const Timeline& timeline, std::string_view title) {
  const Lanes lanes = page::make_lanes(program, timeline);
  const std::vector<KernelTotal> totals = totals_by_kernel(program, timeline);

  Digits digits;
  for (const Activity& activity : lanes.activities) {
    const auto total = std::ranges::find(totals, step_word(program.steps[activity.step]), &KernelTotal::kernel);
    digits.put(activity.padding ? std::ssize(totals) : total - totals.begin());
    digits.put(activity.tile);
  }
  for (const page::Lane& lane : lanes.tiles) digits.put(lane);
  digits.put(lanes.critical_path);
  const auto levels = page::sram_use(program, lanes, timeline.cycles, 1 + timeline.cycles / kSramLevels);
  digits.put(levels.size());
  for (const page::SramLevel& level : levels) {
    for (const std::int64_t number : {level.start, level.fullest, level.total}) digits.put(number);
  }

  Json json{{"title", title},
            {"assumptions", assumption_names(program.assumptions)},
            {"cycles", timeline.cycles},
            {"tiles", lanes.tiles.size()},
            {"machineTiles", program.machine.tiles},
            {"sramBytes", program.machine.sram_end - program.machine.sram_begin},
            {"events", timeline.events.size() + timeline.critical_path.size()},
            {"kernels", Json::array()},
            {"padding", json_of(padding_total(lanes))},
            {"statements", Json::array()},
            {"numbers", digits.text()}};
  for (const KernelTotal& total : totals) json["kernels"].push_back(json_of(total));
  for (const Activity& activity : lanes.activities) json["statements"].push_back(activity.text);
  return script_text(json);
}

}  // namespace

std::string profile_page(const TileProgram& placed, const Timeline& timeline, std::string_view title) {
  // Markers are looked for in the template only, never in what replaces them.
  std::string out;
  std::string_view rest = page::kHtml;
  const auto substitute = [&](std::string_view marker, std::initializer_list<std::string_view> parts) {
    const std::size_t at = rest.find(marker);
    if (at == std::string_view::npos) throw InternalError(fmt::format("the page's template lacks {}", marker));
    out += rest.substr(0, at);
    for (const std::string_view part : parts) out += part;
    rest.remove_prefix(at + marker.size());
  };
  substitute("/*STYLE*/", {page::kStyle});
  substitute("/*DATA*/", {profile_json(placed, timeline, title)});
  substitute("/*SCRIPT*/", {page::kDataScript, page::kChartScript, page::kControlScript, page::kPageScript});
  out += rest;
  return out;
}

}  // namespace tileproof::sim
