#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

#include "cli/shared/models.h"
#include "cli/shared/named_files.h"
#include "cli/shared/output.h"
#include "cli/shared/progress.h"
#include "compiler/cost/audit.h"
#include "compiler/cost/exchange_tables.h"
#include "compiler/cost/resources.h"
#include "compiler/cost/timeline.h"
#include "compiler/io/files.h"
#include "props/jobs/compiling.h"
#include "sim/fill_fixture.h"
#include "sim/profile.h"

namespace tileproof::cli {
namespace {

Exit audit(bool json) {
  std::string text =
      fmt::format("{:<16}{:<32}{:<18}{:>9}{:>9}{:>9}\n", "kernel", "variant", "shape", "hardware", "model", "error");
  Json points = Json::array();
  for (const AuditPoint& point : audit_costs()) {
    text += fmt::format("{:<16}{:<32}{:<18}{:>9}{:>9}{:>+8.2f}%\n", point.kernel, point.variant, point.shape,
                        grouped(point.hardware), grouped(point.model), error_percent(point));
    points.push_back(
        {TILEPROOF_MEMBERS(point, kernel, variant, shape, hardware, model), {"error_percent", error_percent(point)}});
  }
  text +=
      "\nHardware cycles were published by the ipu-stack project. An exchange's shape is its scheduled length, so\n"
      "those rows audit the barrier alone.\n\n";
  Verdict verdict = Verdict::Pass;
  Json fixture = Json::array();
  for (const sim::FillFixtureResult& result : sim::run_fill_fixture()) {
    const std::string_view name = result.arrangement == Arrangement::RowsPerWorker ? "rows per worker" : "shared rows";
    if (!result.failures.empty()) verdict = Verdict::Fail;
    text += fmt::format("{}  fill fixture, {}: {} of {} shapes clear every byte, and keep every gap and guard byte\n",
                        verdict_text(result.failures.empty() ? Verdict::Pass : Verdict::Fail, text_style()), name,
                        result.shapes - std::ssize(result.failures), result.shapes);
    for (const std::string& failure : result.failures) text += "  " + failure + '\n';
    fixture.push_back({{"arrangement", name}, {"shapes", result.shapes}, {"failures", result.failures}});
  }
  print_answer(json, {{"verdict", verdict_word(verdict)}, {"points", points}, {"fill_fixture", fixture}}, text);
  return exit_of(verdict);
}

std::string statement_of(const TileProgram& program, const Event& event) {
  const auto* exchange = std::get_if<Exchange>(&program.steps[event.step]);
  if (exchange == nullptr) return to_text(program, program.steps[event.step]);
  return "exchange of " + count_of(exchange->sends.size(), "send");
}

std::vector<std::string> derived_kernels(const TileProgram& program) {
  return map_each(program.machine.kernels, &FormulaKernel::name);
}

std::string cost_text(const TileProgram& program, const Timeline& timeline) {
  constexpr std::size_t kMostEvents = 100;
  std::string text = fmt::format("{} modelled cycles{}\n", grouped(timeline.cycles),
                                 assumption_text({.assumed = assumption_names(program.assumptions)}));
  text += fmt::format(
      "the host writes {} bytes for each run; a tile holds at most {} of buffers and {} of exchange tables\n\n",
      grouped(host_bytes(program)), grouped(peak_bytes(program)), grouped(table_bytes(program)));
  text += fmt::format("{:<12}{:>10}{:>18}{:>16}\n", "kernel", "calls", "on all tiles", "critical path");
  for (const KernelTotal& total : totals_by_kernel(program, timeline)) {
    text += fmt::format("{:<12}{:>10}{:>18}{:>16} {:>5.1f}%\n", total.kernel, grouped(total.calls),
                        grouped(total.tile_cycles), grouped(total.critical_cycles),
                        100 * static_cast<double>(total.critical_cycles) / static_cast<double>(timeline.cycles));
  }
  if (const auto derived = derived_kernels(program); !derived.empty())
    text += fmt::format("the cycles of {} are derived from formulas, and not measured\n", fmt::join(derived, ", "));
  text += fmt::format("\n{:>12}{:>10}{:>6}  critical path\n", "start", "cycles", "tile");
  const std::vector<Event>& path = timeline.critical_path;
  for (const Event& event : std::span(path).first(std::min(path.size(), kMostEvents))) {
    text += fmt::format("{:>12}{:>10}{:>6}  {}\n", grouped(event.start), grouped(event.end - event.start), event.tile,
                        statement_of(program, event));
  }
  if (path.size() > kMostEvents) text += fmt::format("and {} more, which --json lists\n", path.size() - kMostEvents);
  return text;
}

Json cost_json(const TileProgram& program, const Timeline& timeline) {
  Json kernels = Json::object();
  for (const KernelTotal& total : totals_by_kernel(program, timeline)) {
    kernels[total.kernel] = {TILEPROOF_MEMBERS(total, calls, tile_cycles, critical_cycles)};
  }
  Json operations = Json::object();
  for (const auto& [name, cycles] : critical_cycles_by_operation(program, timeline))
    operations[name] = {{"critical_cycles", cycles}};
  Json path = Json::array();
  for (const Event& event : timeline.critical_path) {
    path.push_back({{"tile", event.tile},
                    {"kernel", step_word(program.steps[event.step])},
                    {"cycles", event.end - event.start},
                    {"start", event.start},
                    {"statement", statement_of(program, event)}});
  }
  return {{"cycles", timeline.cycles},
          {"assumptions", assumption_names(program.assumptions)},
          {"host_bytes", host_bytes(program)},
          {"table_bytes", table_bytes(program)},
          {"peak_bytes", peak_bytes(program)},
          {"kernels", kernels},
          {"derived", derived_kernels(program)},
          {"critical_path", path},
          {"operations", operations}};
}

struct Costed {
  TileProgram program{};
  Timeline timeline{};
};

/// Of the critical path, by kernel or by operation.
using Shares = std::map<std::string, Cycles>;

Shares kernel_shares(const Costed& costed) {
  Shares shares;
  for (const KernelTotal& total : totals_by_kernel(costed.program, costed.timeline))
    shares[std::string(total.kernel)] = total.critical_cycles;
  return shares;
}

std::string row_text(std::string_view name, std::int64_t a, std::int64_t b) {
  return fmt::format("{:<28}{:>14}{:>14}{:>14}\n", name, grouped(a), grouped(b),
                     (b < a ? "-" : (b > a ? "+" : "")) + grouped(std::abs(b - a)));
}

/// The largest differences first.
std::string shares_text(std::string_view heading, Shares a, Shares b) {
  constexpr std::size_t kMostRows = 40;
  for (const auto& [name, cycles] : b) a.try_emplace(name);
  std::vector<std::string> names = map_each(a, &Shares::value_type::first);
  std::ranges::stable_sort(names, std::ranges::greater{},
                           [&](const std::string& name) { return std::pair(std::abs(b[name] - a[name]), a[name]); });
  std::string text = fmt::format("\ncritical path, by {}\n", heading);
  for (const std::string& name : std::span(names).first(std::min(names.size(), kMostRows)))
    text += row_text("  " + name, a[name], b[name]);
  if (names.size() > kMostRows) text += fmt::format("and {} more, which --json lists\n", names.size() - kMostRows);
  return text;
}

std::string comparison_text(const Subject& subject, const Costed& a, const Costed& b) {
  const auto title = [](char letter, const std::string& file, const Costed& costed) {
    return fmt::format("{}  {}{}\n", letter, file,
                       assumption_text({.assumed = assumption_names(costed.program.assumptions)}));
  };
  std::string text = title('A', subject.file, a) + title('B', subject.second_file, b);
  text += fmt::format("\n{:<28}{:>14}{:>14}{:>14}\n", "", "A", "B", "B - A");
  text += row_text("modelled cycles", a.timeline.cycles, b.timeline.cycles);
  text += row_text("host bytes", host_bytes(a.program), host_bytes(b.program));
  text += row_text("table bytes", table_bytes(a.program), table_bytes(b.program));
  text += row_text("peak bytes", peak_bytes(a.program), peak_bytes(b.program));
  text += shares_text("kernel", kernel_shares(a), kernel_shares(b));
  return text + shares_text("operation", critical_cycles_by_operation(a.program, a.timeline),
                            critical_cycles_by_operation(b.program, b.timeline));
}

}  // namespace

Exit cost_command(const CostOptions& options, bool json) {
  Subject subject = options.subject;
  subject.are_apart = true;
  if (options.audit != subject.file.empty()) throw InputError("cost takes either a MODEL or --audit");
  if (!options.profile.empty() && (options.audit || !subject.second_file.empty()))
    throw InputError("--profile is the page of one model");
  if (json && options.profile == kStandardStream)
    throw InputError("standard output can take only one of --json and --profile -");
  if (options.audit) return audit(json);
  std::vector<Program> models;
  for (const std::string& file : {subject.file, subject.second_file}) {
    if (file.empty()) continue;
    Model model = load_leniently(file, subject, false);
    require_sources_kept({files_read(subject), weight_paths(model)}, {options.profile});
    if (const auto finding = static_finding(model.content.program)) return report_finding(*finding, json);
    models.push_back(std::move(model.content.program));
  }
  std::vector<Costed> all;
  for (Program& model : models) {
    const Progress milestones = milestones_for(model);
    Costed& costed =
        all.emplace_back(Costed{compile_model(std::move(model), subject.passes, TileInput::AsItIs, milestones)});
    costed.timeline = model_timeline(costed.program);
  }
  const Costed& a = all.front();
  const Costed& b = all.back();
  if (!options.profile.empty()) write_file(options.profile, sim::profile_page(a.program, a.timeline, a.program.name));
  if (json && all.size() > 1) {
    print_json({{"a", cost_json(a.program, a.timeline)},
                {"b", cost_json(b.program, b.timeline)},
                {"difference", b.timeline.cycles - a.timeline.cycles}});
  } else if (json) {
    print_json(cost_json(a.program, a.timeline));
  } else if (options.profile == kStandardStream) {
    fmt::print(stderr, "{}", cost_text(a.program, a.timeline));
  } else {
    print(all.size() > 1 ? comparison_text(subject, a, b) : cost_text(a.program, a.timeline));
  }
  return Exit::Holds;
}

}  // namespace tileproof::cli
