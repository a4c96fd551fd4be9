#include <algorithm>

#include "compiler/ir/assumptions.h"
#include "compiler/ir/text.h"
#include "interp/graph/graph_evaluator.h"
#include "interp/orders.h"
#include "props/cases/trial_draws.h"
#include "props/oracles/assumed_runs.h"
#include "props/report/html_report.h"

namespace tileproof {
namespace {

BytePicture plain_picture(const Buffer& buffer, std::string offence) {
  BytePicture picture{buffer.name, buffer.tile, std::move(offence)};
  for (Bytes byte = 0; byte < allocated_bytes(buffer.storage); ++byte) {
    const auto at = interp::coordinates_at(buffer.storage, byte);
    picture.bytes.push_back(!at ? ByteKind::Slack
                                : (interp::is_logical(buffer.storage, *at) ? ByteKind::Logical : ByteKind::Padding));
  }
  return picture;
}

std::optional<BytePicture> fault_picture(const TileProgram& program, const TrialData& data,
                                         const interp::Fault& fault) {
  if (fault.kind == interp::FaultKind::Junk) {
    const interp::History history = interp::trace(program, data.inputs, data.junk, fault.place);
    BytePicture picture = plain_picture(program[history.source.buffer], "junk that reaches an output");
    picture.bytes.at(history.source.byte) = ByteKind::Offending;
    for (Bytes byte = history.source.byte; byte < std::ssize(history.junk) && history.junk[byte]; ++byte)
      picture.bytes.at(byte) = ByteKind::Offending;
    return picture;
  }
  // These are faults of a declaration or of a span's shape, for which no one byte is to blame.
  if (fault.kind <= interp::FaultKind::Memory && fault.kind != interp::FaultKind::Overlap) return std::nullopt;
  BytePicture picture = plain_picture(program[fault.place.buffer], "the first byte at fault");
  picture.bytes.at(fault.place.byte) = ByteKind::Offending;
  return picture;
}

std::optional<BytePicture> difference_picture(const TileProgram& program, const Tensors& expected,
                                              const Tensors& actual) {
  for (const Port& port : program.outputs) {
    const Bytes size = element_bytes(port.type.element);
    for (const Shard& shard : port.shards) {
      const Buffer& buffer = program[shard.buffer];
      BytePicture picture = plain_picture(buffer, "changed by the pass");
      for (Bytes byte = 0; byte < std::ssize(picture.bytes); ++byte) {
        const auto at = interp::coordinates_at(buffer.storage, byte);
        if (!at || picture.bytes[byte] != ByteKind::Logical) continue;
        const Bytes place = element_of(port, shard, *at) * size + byte % size;
        if (expected.at(port.name).bytes.at(place) != actual.at(port.name).bytes.at(place))
          picture.bytes[byte] = ByteKind::Offending;
      }
      if (std::ranges::count(picture.bytes, ByteKind::Offending) > 0) return picture;
    }
  }
  return std::nullopt;
}

std::optional<BytePicture> picture_in_trial(const Program& before, const TileProgram& after, std::uint64_t seed,
                                            int trial) {
  const auto* tiles = std::get_if<TileProgram>(&before);
  const TrialData data =
      draw_values(before, nth_draw(seed, trial, thorough_trials(before), after.assumptions != Assumptions{}));
  const interp::Execution run = interp::interpret(after, data.inputs, data.junk);
  if (run.fault) return fault_picture(after, data, *run.fault);
  if (!keeps_assumptions(before, either(assumptions_of(before), after.assumptions), data)) return std::nullopt;
  return difference_picture(after,
                            tiles != nullptr ? interp::interpret(*tiles, data.inputs, data.junk).outputs
                                             : interp::evaluate(std::get<Graph>(before), data.inputs),
                            run.outputs);
}

}  // namespace

std::optional<BytePicture> picture_of(const FindingGroup& group) {
  if (group.finding.focus.empty() || group.finding.after.empty()) return std::nullopt;
  try {
    const Program before = parse_program(group.finding.before);
    const TileProgram after = parse_tile_program(group.finding.after);
    for (int trial = 0; trial < thorough_trials(before); ++trial) {
      if (auto picture = picture_in_trial(before, after, group.data_seed, trial)) return picture;
    }
    return std::nullopt;
  } catch (const std::exception&) {
    // What a faulty pass made may be anything, and its finding must be shown all the same.
    return std::nullopt;
  }
}

}  // namespace tileproof
