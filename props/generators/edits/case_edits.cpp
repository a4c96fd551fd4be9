
#include <algorithm>

#include "compiler/ir/step_queries.h"
#include "compiler/ir/text.h"
#include "interp/tile/tile_interpreter.h"
#include "props/cases/values.h"
#include "props/generators/edits/edits.h"

namespace tileproof {
namespace {

CaseSize form_size(const Graph& graph) {
  CaseSize size{0, static_cast<std::int64_t>(count_steps(graph)), std::ssize(graph.ops), 0, std::ssize(to_text(graph))};
  for (const Op& op : graph.ops) size[3] += element_count(op.type.shape) + op.trips;
  return size;
}

CaseSize form_size(const TileProgram& program) {
  CaseSize size{0, static_cast<std::int64_t>(count_steps(program)), std::ssize(program.buffers), 0,
                std::ssize(to_text(program))};
  for (const Buffer& buffer : program.buffers) size[3] += physical_bytes(buffer.storage) + buffer.tile;
  for (const Repeat* repeat : all_steps<Repeat>(program)) size[3] += repeat->trips;
  return size;
}

/// The buffers that nothing mentions. A pass may depend on one all the same, so only an edit of its own removes it.
std::vector<Shard> idle_buffers(const TileProgram& program) {
  TileProgram busy = program;
  remove_unused_buffers(busy);
  const auto names = buffers_by_name(busy);
  std::vector<Shard> idle;
  for (std::size_t index = 0; index < program.buffers.size(); ++index) {
    if (!names.contains(program.buffers[index].name)) idle.push_back({buffer_id(index)});
  }
  return idle;
}

CaseEdit on_case(const TileEdit& edit, const std::vector<Shard>& spared) {
  return [edit, spared](Case& content) { edit_case(content, edit, spared); };
}

CaseEdit on_both(const TileEdit& edit) {
  return [edit](Case& content) {
    for (Program* side : sides_of(content)) {
      edit(std::get<TileProgram>(*side));
      remove_unused_buffers(std::get<TileProgram>(*side));
    }
  };
}

/// They no longer fit once a shape has shrunk, and a case that names none can be run.
void forget_weight_files(Case& content) {
  for (Program* program : sides_of(content)) {
    for (const auto& [name, source] : sources_of(*program)) source->data.clear();
  }
}

/// Only one that no step calls, since the call would become opaque.
void forget_kernel(Case& content, const std::string& name) {
  for (Program* program : sides_of(content)) {
    if (to_text(*program).find("call " + name + ' ') != std::string::npos) throw InputError("the kernel is called");
    std::visit(
        [&](auto& form) {
          std::erase_if(form.machine.kernels, [&](const FormulaKernel& each) { return each.name == name; });
        },
        *program);
  }
}

std::vector<CaseEdit> pipeline_edits(const Case& content, const std::string& /*focus*/) {
  std::vector<CaseEdit> edits{[](Case& edited) { edited.allowed.finite_scratch = false; },
                              [](Case& edited) { edited.allowed.finite_values = false; }, forget_weight_files};
  for (const FormulaKernel& kernel : machine_of(content.program).kernels)
    edits.emplace_back([name = kernel.name](Case& edited) { forget_kernel(edited, name); });
  for (std::int64_t index = 0; index < std::ssize(content.passes); ++index) {
    edits.emplace_back([index](Case& edited) { edited.passes.erase(edited.passes.begin() + index); });
  }
  return edits;
}

std::vector<CaseEdit> value_edits(const Case& content, const std::string& /*focus*/) {
  std::vector<CaseEdit> edits;
  for (const std::uint64_t seed : {std::uint64_t{0}, content.seed % 8, content.seed % 16, content.seed % kDataKinds})
    edits.emplace_back([seed](Case& edited) { edited.seed = seed; });
  return edits;
}

std::vector<CaseEdit> bold_edits(const Case& content, const std::string& focus) {
  std::vector<CaseEdit> edits;
  if (const auto* program = std::get_if<TileProgram>(&content.program)) {
    const std::vector<Shard> idle = idle_buffers(*program);
    const TileEdit nothing = [](TileProgram&) {};
    edits.push_back(on_case(nothing, {}));
    for (const Shard& needed : idle) edits.push_back(on_case(nothing, {needed}));
    for (const TileEdit& edit : step_edits(*program, focus)) edits.push_back(on_case(edit, idle));
  } else if (!content.target) {
    for (const GraphEdit& edit : graph_edits(std::get<Graph>(content.program))) {
      edits.emplace_back([edit](Case& edited) { edit(std::get<Graph>(edited.program)); });
    }
  }
  return edits;
}

std::vector<CaseEdit> fine_edits(const Case& content, const std::string& /*focus*/) {
  std::vector<CaseEdit> edits{remove_addresses};
  const auto* program = std::get_if<TileProgram>(&content.program);
  if (program != nullptr && content.target) {
    for (const TileEdit& edit : pair_edits(*program, std::get<TileProgram>(*content.target)))
      edits.push_back(on_both(edit));
  } else if (program != nullptr) {
    const std::vector<Shard> idle = idle_buffers(*program);
    for (const TileEdit& edit : detail_edits(*program)) edits.push_back(on_case(edit, idle));
  }
  return edits;
}

Bytes bytes_on_fullest_tile(const Case& content) {
  std::map<Tile, Bytes> bytes;
  Bytes most = 0;
  for (const Buffer& buffer : std::get<TileProgram>(content.program).buffers) {
    if (!buffer.view) most = std::max(most, bytes[buffer.tile] += allocated_bytes(buffer.storage));
  }
  return most;
}

/// A fault that needs SRAM to be nearly full stays only if SRAM shrinks with the program.
CaseEdit with_less_sram(const CaseEdit& edit) {
  return [edit](Case& content) {
    const Bytes before = bytes_on_fullest_tile(content);
    edit(content);
    std::get<TileProgram>(content.program).machine.sram_end -= before - bytes_on_fullest_tile(content);
  };
}

/// These put in steps or a machine that the user never wrote, so they are kept for cases that would otherwise stay
/// long.
std::vector<CaseEdit> last_edits(const Case& content, const std::string& /*focus*/) {
  constexpr std::size_t kShortEnough = 6;
  constexpr std::size_t kTooLongToTry = 80;
  const auto* program = std::get_if<TileProgram>(&content.program);
  const std::size_t steps = count_steps(content.program);
  if (program == nullptr || content.target || steps <= kShortEnough || steps > kTooLongToTry ||
      interp::find_static_fault(*program))
    return {};
  std::vector<CaseEdit> edits;
  const std::vector<Shard> idle = idle_buffers(*program);
  for (const TileEdit& edit : bridge_edits(*program)) edits.push_back(on_case(edit, idle));
  for (const TileEdit& edit : step_edits(*program, "", true)) edits.push_back(on_case(edit, idle));
  if (program->machine.sram_end == Machine{}.sram_end) return edits;
  for (const TileEdit& edit : step_edits(*program, "")) edits.push_back(with_less_sram(on_case(edit, idle)));
  return edits;
}

}  // namespace

const std::array<EditList, 5> kEditLists{pipeline_edits, bold_edits, fine_edits, value_edits, last_edits};

CaseSize size_of(const Case& content) {
  const auto measure = [](const auto& form) { return form_size(form); };
  CaseSize size = std::visit(measure, content.program);
  if (content.target) std::ranges::transform(size, std::visit(measure, *content.target), size.begin(), std::plus{});
  size[0] = std::ssize(content.passes) + std::ssize(assumption_names(content.allowed));
  size[5] = static_cast<std::int64_t>(std::min<std::uint64_t>(content.seed, kDataKinds));
  return size;
}

}  // namespace tileproof
