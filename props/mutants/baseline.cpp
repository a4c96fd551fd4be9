#include <cmath>

#include "interp/numbers/numbers.h"
#include "props/mutants/measure.h"

namespace tileproof {
namespace {

/// Both absolute and relative, as is usual for F16.
constexpr double kTolerance = 0.01;

/// Nothing if some pass's result cannot run.
std::optional<TileProgram> compiled(const Case& content, const Verifier& verifier) {
  Program program = content.program;
  for (const Pass& pass : pipeline_of(content, verifier)) {
    program = pass.run(std::move(program), {content.allowed});
    if (find_defect(program)) return std::nullopt;
  }
  auto& tiles = std::get<TileProgram>(program);
  return interp::find_static_fault(tiles) ? std::nullopt : std::optional(std::move(tiles));
}

bool is_close(const HostTensor& expected, const HostTensor& actual) {
  if (expected.type != actual.type) return false;
  for (std::int64_t element = 0; element < element_count(expected.type.shape); ++element) {
    const double want = interp::element_at(expected, element);
    const double error = std::fabs(interp::element_at(actual, element) - want);
    if (std::isfinite(want) && (std::isnan(error) || error > kTolerance * (1 + std::fabs(want)))) return false;
  }
  return true;
}

}  // namespace

bool baseline_catches(const Case& content, const Verifier& faulty) {
  try {
    const std::optional<TileProgram> program = compiled(content, faulty);
    if (!program) return true;
    TrialData data;
    for (const Feed& feed : feeds_of(content.program)) data.inputs[feed.name] = draw_gaussian(feed, content.seed);
    const Tensors actual = faulty.engine && is_placed(*program) ? faulty.engine(*program, data).outputs
                                                                : interp::interpret(*program, data.inputs, 0).outputs;
    const TileProgram sound = faulty.engine ? *program : compiled(content, {}).value();
    return !std::ranges::all_of(interp::interpret(sound, data.inputs, 0).outputs,
                                [&](const auto& output) { return is_close(output.second, actual.at(output.first)); });
  } catch (const DoesNotFit&) {
    return false;
  } catch (const std::exception&) {
    return true;
  }
}

}  // namespace tileproof
