#include "props/generators/families.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <span>

#include "compiler/driver/pipeline.h"
#include "compiler/ir/scanner.h"
#include "compiler/passes/source/restructuring.h"
#include "props/cases/random.h"
#include "props/cases/values.h"
#include "props/generators/draw.h"
#include "props/generators/graphs.h"
#include "props/generators/shrinkable.h"
#include "props/generators/tile_programs.h"

namespace tileproof {
namespace {

struct Family {
  std::string_view name;
  void (*build)(const Machine&, Generated&);
  bool of_graphs = false;
  std::uint64_t turns = 1;  ///< More for one that few passes fire without.
};

template <auto kBuild>
void always_safe(const Machine& machine, Generated& out) {
  out.content.program = kBuild(machine);
}

template <Graph (*kBuild)(const Machine&)>
constexpr Family graph_family(std::string_view name, std::uint64_t turns = 1) {
  return {name, always_safe<kBuild>, true, turns};
}

void zero_ranges(const Machine& machine, Generated& out) {
  out.safety = draw::percent(80) ? Safety::Safe : Safety::Unsafe;
  out.content.program = draw_zero_ranges(machine, out.safety == Safety::Safe);
}

void near_misses(const Machine& machine, Generated& out) {
  out.content.program = draw_near_miss(machine);
  out.content.allowed.finite_scratch = draw::percent(70);
}

void stale_bytes(const Machine& machine, Generated& out) {
  out.content.program = draw_stale_bytes(machine);
  out.content.allowed = {.finite_scratch = draw::percent(50), .finite_values = draw::percent(80)};
}

constexpr std::array kFamilies{
    graph_family<draw_copy_chain>("copy-chains"),
    Family{"zero-ranges", zero_ranges},
    graph_family<draw_reduction>("reductions", 2),
    graph_family<draw_mixed_graph>("graphs"),
    Family{"tile-programs", always_safe<draw_tile_program>},
    graph_family<draw_epilogue>("epilogues", 2),
    graph_family<draw_fp8_graph>("fp8"),
    Family{"near-misses", near_misses},
    Family{"stale-bytes", stale_bytes},
    graph_family<draw_attention_graph>("attention"),
    Family{"large-counts", always_safe<draw_large_counts>},
};

/// It declares formula kernels, which an outside pass may not know, so it is not among those that any pass gets.
constexpr Family kExports = graph_family<draw_exported_graph>(kExportsFamily);

/// A case of the last family takes as long as many others, so it gets few turns.
const Family& any_family(std::uint64_t turn) {
  constexpr std::uint64_t kLargeOneIn = 64;
  static const std::vector<const Family*> kTurns = [] {
    std::vector<const Family*> turns;
    for (const Family& family : std::span(kFamilies).first(kFamilies.size() - 1))
      turns.insert(turns.end(), family.turns, &family);
    return turns;
  }();
  return (turn >> 32) % kLargeOneIn == 0 ? kFamilies.back() : *kTurns[turn % kTurns.size()];
}

/// Mostly a few tiles. Small memory elements and a low region boundary make the memory rules bite on small programs.
Machine draw_machine() {
  Machine machine;
  if (draw::percent(3)) return machine;
  machine.tiles = static_cast<Tile>(draw::percent(10) ? draw::count(9, 300) : draw::between(2, 8));
  if (draw::percent(50)) return machine;
  machine.align = draw::one_of<Bytes>({8, 8, 16, 64});
  machine.gemm_align = draw::one_of<Bytes>({8, 32, 32, 128});
  machine.sram_begin = 0x1000 + 8 * draw::between(0, 40);
  machine.sram_end = machine.sram_begin + draw::one_of<Bytes>({8, 16, 32, 64}) * 1024;
  machine.banks = Banks{0x1000 + 512 * draw::between(0, 6), 256, 512};
  if (draw::percent(15)) machine.banks.reset();
  return machine;
}

/// Swarm testing: each case leaves out some passes, and some cases change their order or run them after placement.
std::vector<std::string> draw_passes(bool for_graph) {
  static const std::array kUsual{choose_pipeline({}, false), choose_pipeline({}, true)};
  const auto is_left_out = [](const Pass& pass) {
    // `plan-jointly` leaves `plan` nothing to do.
    if (pass.stage == Stage::Plan) return pass.level > 0 && draw::percent(70);
    // A pass that settles memory takes away the very fills that later passes and the simulator work on.
    return pass.level > 0 && draw::percent(pass.settles_memory ? 50 : 15);
  };
  std::vector<std::string> names;
  std::vector<std::string_view> tile_passes;
  for (const Pass& pass : kUsual.at(for_graph ? 1 : 0)) {
    if (is_left_out(pass)) continue;
    if (takes_graph(pass.stage)) {
      names.push_back(pass.name);
    } else {
      tile_passes.emplace_back(pass.name);
    }
  }
  if (draw::percent(25)) draw::shuffle(tile_passes);
  names.insert(names.end(), tile_passes.begin(), tile_passes.end());
  return names;
}

std::vector<std::string> draw_restructuring() {
  std::vector<std::string> names;
  for (const Pass& pass : builtin_passes()) {
    if (restructures(pass) && draw::percent(85)) names.push_back(pass.name);
  }
  if (draw::percent(25)) draw::shuffle(names);
  return names;
}

/// No check reads these files, but a pass must not lose their names.
void name_weight_files(Program& program) {
  const std::map<std::string, ValueSource*> sources = sources_of(program);
  for (const Feed& feed : feeds_of(program)) {
    if (feed.is_parameter) sources.at(feed.name)->data = feed.name + ".npy";
  }
}

Generated draw_case(const Family& family, const std::optional<Machine>& machine) {
  Generated out{.family = family.name};
  family.build(machine ? *machine : draw_machine(), out);
  // A family may cut SRAM down to its program, but not on a machine that was asked for.
  if (machine && &family != &kExports) std::visit([&](auto& form) { form.machine = *machine; }, out.content.program);
  out.content.passes = draw_passes(std::holds_alternative<Graph>(out.content.program));
  if (&family == &kExports) {
    const std::vector<std::string> first = draw_restructuring();
    out.content.passes.insert(out.content.passes.begin(), first.begin(), first.end());
  }
  out.content.allowed.finite_scratch |= draw::percent(30);
  // Rare, since it compiles the graph again at each level.
  out.content.compare_levels =
      std::holds_alternative<Graph>(out.content.program) && draw::percent(&family == &kExports ? 1 : 6);
  out.content.allowed.finite_values |= draw::percent(30);
  if (draw::percent(10)) name_weight_files(out.content.program);
  return out;
}

const Family& find_family(std::string_view name) {
  if (name == kExports.name) return kExports;
  const auto* found = std::ranges::find(kFamilies, name, &Family::name);
  if (found != kFamilies.end()) return *found;
  throw InputError(
      fmt::format("there is no family '{}'{}", name, suggestion_or_list(name, family_names(), "families")));
}

}  // namespace

std::vector<std::string_view> family_names() {
  std::vector<std::string_view> names = map_each(kFamilies, &Family::name);
  names.push_back(kExports.name);
  return names;
}

void check_family_names(const std::vector<std::string>& names) {
  for (const std::string& name : names) find_family(name);
}

std::vector<std::string> graph_families(std::vector<std::string> names) {
  std::vector<std::string> all;
  for (const Family& family : kFamilies) {
    if (family.of_graphs) all.emplace_back(family.name);
  }
  for (const std::string& name : names) {
    if (!find_family(name).of_graphs) {
      throw InputError(
          fmt::format("the pass takes graphs, and the family '{}' draws tile programs; those of graphs are {}", name,
                      fmt::join(all, ", ")));
    }
  }
  return names.empty() ? std::move(all) : std::move(names);
}

std::vector<std::string> families_for(const Pass& pass, std::vector<std::string> names) {
  if (restructures(pass) && names.empty()) return {std::string(kExportsFamily)};
  return graph_families(std::move(names));
}

Generated generate_case(std::uint64_t seed, std::uint64_t index, const std::vector<std::string>& families,
                        const std::optional<Machine>& machine) {
  const std::uint64_t stream = random_at(random_at(seed, 0), index);
  // Not by turns, or a shard of every fifth case would see one family only.
  const std::uint64_t turn = random_at(stream, 0);
  const Family& family = families.empty() ? any_family(turn) : find_family(families[turn % families.size()]);
  Generated out =
      generator_of([&] { return draw_case(family, machine); })(rc::Random(stream), rc::kNominalSize).value();
  out.content.seed = random_at(stream, 1) >> 32;
  return out;
}

}  // namespace tileproof
