#include <fmt/format.h>

#include <utility>

#include "compiler/cost/exchange_tables.h"
#include "compiler/cost/resources.h"
#include "compiler/ir/attempt.h"
#include "compiler/passes/tile/place.h"
#include "compiler/target/loopback.h"
#include "interp/tile/tile_interpreter.h"
#include "props/jobs/compiling.h"
#include "props/jobs/warning.h"
#include "props/report/text_report.h"

namespace tileproof {
namespace {

TileProgram leniently_placed(TileProgram program, const PassContext& context, bool is_graph) {
  if (is_placed(program)) return program;
  auto strict = unless_refused<DoesNotFit>([&] { return place(program, context); });
  if (strict && (is_graph || strict->steps.size() == program.steps.size())) return std::move(*strict);
  if (is_graph) return place_without_tables(std::move(program));
  const bool any_loopback = std::exchange(program.machine.any_loopback, true);
  program = place_without_tables(std::move(program));
  program.machine.any_loopback = any_loopback;
  excuse_loopbacks(program);
  return program;
}

bool has_replicas(const TileProgram& program) {
  return std::ranges::any_of(program.inputs, [&](const Port& port) {
    std::int64_t elements = 0;
    for (const Shard& shard : port.shards) elements += element_count(program[shard.buffer].storage.logical);
    return port.role == Role::Input && elements > element_count(port.type.shape);
  });
}

}  // namespace

void excuse_loopbacks(TileProgram& program) {
  if (!is_placed(program) || !has_loopback_rule(program.machine)) return;
  const auto fault = interp::find_static_fault(program);
  if (!fault) return;
  program.machine.any_loopback = true;
  program.machine.any_loopback = !interp::find_static_fault(program);
  if (!program.machine.any_loopback) return;
  warn(
      fmt::format("{}. The machine cannot do that, so these results are for 'machine loopback=any'; 'compile' places "
                  "a graph, or a program without addresses, under the rule",
                  fault->message));
}

void make_placement_lenient(Pipeline& passes, bool is_graph) {
  Pass& pass = *std::ranges::find(passes, Stage::Place, &Pass::stage);
  // The pass itself leaves a placed program alone, and still prints it if asked to.
  pass.run = [run = pass.run, is_graph](Program program, const PassContext& context) {
    return run(leniently_placed(std::get<TileProgram>(std::move(program)), context, is_graph), context);
  };
}

void warn_of_limits(const TileProgram& program, std::optional<std::uint64_t> host_limit) {
  const Bytes tables = table_bytes(program);
  const Bytes excess = table_excess(tables);
  if (tables > kTableCapBytes) {
    warn(fmt::format("exchange tables need {} bytes of a tile, which is above their cap of {}", grouped(tables),
                     grouped(kTableCapBytes)));
  }
  const auto lies_under_tables = [&](const Buffer& buffer) {
    return buffer.address && *buffer.address < program.machine.sram_begin + excess;
  };
  if (std::ranges::any_of(program.buffers, lies_under_tables)) {
    warn(
        fmt::format("exchange tables need {} bytes more than the {} reserved for them, and buffers lie there, so the "
                    "machine could not hold this program",
                    grouped(excess), grouped(kReservedTableBytes)));
  }
  if (const Bytes written = host_bytes(program);
      host_limit && std::cmp_greater(written, *host_limit) && has_replicas(program)) {
    warn(fmt::format("the host writes {} bytes, more than --host-bytes, since the program pins replicas of an input",
                     grouped(written)));
  }
}

}  // namespace tileproof
