#include "cli/shared/output.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <cstring>

#include "props/campaign/folder.h"
#include "props/jobs/campaign_jobs.h"

namespace tileproof::cli {

void print(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

void print_json(const Json& object) { print(json_text(object)); }

void print_answer(bool json, const Json& object, std::string_view text) { json ? print_json(object) : print(text); }

std::string verdict_line(Verdict verdict, std::string_view text) {
  return fmt::format("{}  {}\n", verdict_text(verdict, text_style()), text);
}

void finish_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    throw InputError(fmt::format("cannot write to standard output: {}", std::strerror(errno)));
  }
}

TextStyle text_style(const PassOptions& passes, const std::string& corpus) {
  const char* no_colour = std::getenv("NO_COLOR");
  TextStyle style{isatty(STDOUT_FILENO) != 0 && (no_colour == nullptr || *no_colour == '\0')};
  style.pass_options = command_text(passes.outside);
  if (passes.timeout) style.pass_options += " --pass-timeout " + time_text(*passes.timeout);
  if (!corpus.empty()) style.corpus_option = " --corpus " + shell_path(corpus);
  return style;
}

Exit report_error(Exit exit, const std::string& message, bool json) {
  fmt::print(stderr, "{}: {}\n", exit == Exit::InternalFault ? "internal fault in tileproof" : "error", message);
  if (json) print_json({{"verdict", "unknown"}, {"error", message}});
  return exit;
}

Exit exit_of(Verdict verdict) {
  return verdict == Verdict::Pass ? Exit::Holds : (verdict == Verdict::Fail ? Exit::Fault : Exit::NoVerdict);
}

Exit publish(CampaignReport report, const std::filesystem::path& folder, const TextStyle& style, bool json,
             const std::vector<std::string>& shards) {
  if (!folder.empty() && write_reports(report, folder, style, shards) && !json)
    report.notes.push_back("The page is " + (folder / kHtmlFile).string());
  print(json ? campaign_json(report) : campaign_text(report, style));
  return report.internal_faults.empty() ? exit_of(report.verdict) : Exit::InternalFault;
}

std::string claim_text(const Case& content, const Outcome& outcome, const Subject& subject) {
  if (content.target || !subject.second_file.empty()) {
    return fmt::format("{} refines {}", subject.second_file.empty() ? "the target" : subject.second_file, subject.file);
  }
  if (content.mlir) return fmt::format("{} is kept by {}", subject.file, subject.passes.outside.mlir_opt.value_or(""));
  if (content.passes.empty()) return subject.file + " is safe";
  if (outcome.fired.empty()) return subject.file + " is safe, and no pass changed it";
  return fmt::format("{} is kept by each pass that changed it ({})", subject.file, fmt::join(outcome.fired, ", "));
}

std::string assumption_text(const Outcome& outcome) {
  return outcome.assumed.empty() ? "" : fmt::format(", assuming {}", fmt::join(outcome.assumed, " and "));
}

std::string reals_text(const Outcome& outcome) {
  if (!outcome.as_reals) return "";
  std::string text = "  the claim is 'reals': the same function over the real numbers, and not the same bits\n";
  if (outcome.to_rounding) text += "  weights that agree to rounding are taken for the same\n";
  for (const RoundingErrors& errors : outcome.errors) {
    text += fmt::format("  on one draw of values, the relative rounding error is {:.2e} before and {:.2e} after\n",
                        errors.before, errors.after);
  }
  return text;
}

Json claim_json(const Outcome& outcome, const Subject& subject) {
  Json json{{"claim", outcome.as_reals ? "reals" : "bits"},
            {"quantised", subject.model.fp8_scale.has_value()},
            {"weights_agree_to_rounding", outcome.to_rounding}};
  for (const RoundingErrors& errors : outcome.errors)
    json["rounding_error"] = {TILEPROOF_MEMBERS(errors, before, after)};
  return json;
}

Exit report_finding(const Finding& finding, bool json) {
  print_answer(json, {{"verdict", "fail"}, {"findings", Json::array({finding_json(finding)})}},
               finding_text(finding, "", {}, text_style()));
  return Exit::Fault;
}

}  // namespace tileproof::cli
