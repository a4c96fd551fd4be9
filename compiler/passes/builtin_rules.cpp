#include "compiler/passes/builtin_rules.h"

#include "compiler/passes/rules/files.h"

namespace tileproof {

std::vector<Rule> rules_of_pass(std::string_view pass) {
  using namespace rule_files;
  std::vector<std::string_view> texts;
  if (pass == "merge-fills") {
    texts = {kFillsBelow, kFillsAbove, kFlattenFill, kSwapFills};
  } else if (pass == "coalesce-copies") {
    texts = {kCopiesBelow,        kCopiesBelowInPlace, kCopiesAbove,       kCopiesAboveInPlace, kCopiesRight,
             kCopiesRightInPlace, kCopiesLeft,         kCopiesLeftInPlace, kFlattenCopy,        kFlattenCopyInPlace};
  }
  std::vector<Rule> rules;
  rules.reserve(texts.size());
  for (const std::string_view text : texts) rules.push_back(parse_rule(text, "<built-in rule>"));
  return rules;
}

}  // namespace tileproof
