// The text of each .rule file in this folder, compiled in.
#pragma once

#include <string_view>

namespace tileproof::rule_files {

extern const std::string_view kFillsBelow;
extern const std::string_view kFillsAbove;
extern const std::string_view kFlattenFill;
extern const std::string_view kSwapFills;
extern const std::string_view kCopiesBelow;
extern const std::string_view kCopiesBelowInPlace;
extern const std::string_view kCopiesAbove;
extern const std::string_view kCopiesAboveInPlace;
extern const std::string_view kCopiesRight;
extern const std::string_view kCopiesRightInPlace;
extern const std::string_view kCopiesLeft;
extern const std::string_view kCopiesLeftInPlace;
extern const std::string_view kFlattenCopy;
extern const std::string_view kFlattenCopyInPlace;

}  // namespace tileproof::rule_files
