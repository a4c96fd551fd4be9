#include <fmt/format.h>

#include <array>

#include "props/report/sections.h"
#include "props/report/text_report.h"

namespace tileproof {
namespace {

struct Measure {
  Shift Effect::* shift;
  const char* key;
  const char* title;
  const char* lower;
  const char* higher;
};

constexpr std::array kMeasures{
    Measure{&Effect::cycles, "cycles", "modelled cycles", "faster", "slower"},
    Measure{&Effect::peak_bytes, "peak_bytes", "peak SRAM", "smaller", "larger"},
    Measure{&Effect::rounding_error, "rounding_error", "rounding error", "smaller", "larger"}};

/// Of the totals. It is infinite if only the first is 0.
double ratio(const Shift& shift) {
  return shift.after == shift.before ? 1 : static_cast<double>(shift.after) / static_cast<double>(shift.before);
}

std::string title_of(const std::string& pass, const Effect& effect) {
  return fmt::format("{}, on {} that it changed", pass,
                     count_of(effect.cycles.programs() + effect.no_longer_fit, "program"));
}

std::string no_room_text(const Effect& effect) {
  return fmt::format("{} fitted the machine only before the pass", grouped(effect.no_longer_fit));
}

}  // namespace

std::string effects_text(const Effects& effects) {
  std::string out;
  for (const auto& [pass, effect] : effects) {
    if (effect == Effect{}) continue;
    out += fmt::format("  The effect of {}:\n", title_of(pass, effect));
    for (const Measure& measure : kMeasures) {
      const Shift& shift = effect.*measure.shift;
      if (shift.programs() == 0) continue;
      out +=
          fmt::format("    {:<17}{:.3f} times as much in all; {} {}, {} {}, {} the same\n", measure.title, ratio(shift),
                      grouped(shift.lower), measure.lower, grouped(shift.higher), measure.higher, grouped(shift.same));
    }
    if (effect.no_longer_fit > 0) out += "    " + no_room_text(effect) + '\n';
    out += '\n';
  }
  return out;
}

std::string effects_html(const Effects& effects) {
  const auto cells = [](std::string_view tag, const std::array<std::string, 4>& texts) {
    std::string out;
    for (const std::string& text : texts) out += fmt::format(R"(<{0} class="number">{1}</{0}>)", tag, text);
    return out;
  };
  std::string out;
  for (const auto& [pass, effect] : effects) {
    if (effect == Effect{}) continue;
    out += fmt::format("<section><h3>{}</h3><table><tr><th></th>{}</tr>", markup_text(title_of(pass, effect)),
                       cells("th", {"lower", "higher", "same", "ratio"}));
    for (const Measure& measure : kMeasures) {
      const Shift& shift = effect.*measure.shift;
      if (shift.programs() == 0) continue;
      out += fmt::format("<tr><td>{}</td>{}</tr>", measure.title,
                         cells("td", {grouped(shift.lower), grouped(shift.higher), grouped(shift.same),
                                      fmt::format("{:.3f}", ratio(shift))}));
    }
    out += "</table>";
    if (effect.no_longer_fit > 0) out += fmt::format(R"(<p class="unknown">{}.</p>)", no_room_text(effect));
    out += "</section>\n";
  }
  if (out.empty()) return out;
  return R"(<h2>Does it pay?</h2><p class="dim">Programs, by what the pass did to them. The ratio is of their totals, )"
         R"(after to before.</p><div class="columns">)" +
         out + "</div>";
}

Json effect_json(const Effect& effect) {
  Json json{{"programs", effect.cycles.programs()}, {"no_longer_fit", effect.no_longer_fit}};
  for (const Measure& measure : kMeasures) {
    const Shift& shift = effect.*measure.shift;
    json[measure.key] = {TILEPROOF_MEMBERS(shift, lower, higher, same, before, after), {"ratio", ratio(shift)}};
  }
  return json;
}

}  // namespace tileproof
