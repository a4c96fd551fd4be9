// The files of this folder, embedded by the build.
#pragma once

#include <string_view>

namespace tileproof::sim::page {

extern const std::string_view kHtml;
extern const std::string_view kStyle;
extern const std::string_view kDataScript;
extern const std::string_view kChartScript;
extern const std::string_view kControlScript;
extern const std::string_view kPageScript;

}  // namespace tileproof::sim::page
