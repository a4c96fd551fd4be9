#include "compiler/ir/tile_program.h"

#include <algorithm>

#include "compiler/ir/step_queries.h"

namespace tileproof {

const std::vector<KernelSyntax>& kernel_syntax() {
  static const std::vector<KernelSyntax> table = [] {
    std::vector<KernelSyntax> rows(kKernelSyntax.size());
    for (const KernelSyntax& syntax : kKernelSyntax) rows.at(static_cast<std::size_t>(syntax.kernel)) = syntax;
    return rows;
  }();
  return table;
}

const KernelSyntax& syntax_of(Kernel kernel) { return kernel_syntax().at(static_cast<std::size_t>(kernel)); }

std::vector<std::string> assumption_names(Assumptions assumptions) {
  std::vector<std::string> names;
  if (assumptions.finite_scratch) names.emplace_back("finite_scratch");
  if (assumptions.finite_values) names.emplace_back("finite_values");
  return names;
}

BufferId add_buffer(TileProgram& program, Buffer buffer) {
  program.buffers.push_back(std::move(buffer));
  return buffer_id(program.buffers.size() - 1);
}

Port whole_port(const TileProgram& program, Role role, BufferId buffer) {
  const Storage& storage = program[buffer].storage;
  return {role, program[buffer].name, {storage.element, storage.logical}, {{buffer, Shape(storage.logical.size(), 0)}}};
}

std::string_view step_word(const Step& step) {
  using Word = std::string_view;
  return std::visit(Overloaded{[](const Fill&) -> Word { return "fill"; }, [](const Copy&) -> Word { return "copy"; },
                               [](const Exchange&) -> Word { return "exchange"; },
                               [](const Call& call) { return syntax_of(call.kernel).word; },
                               [](const Opaque&) -> Word { return "call"; },
                               [](const Repeat&) -> Word { return "repeat"; }, [](const End&) -> Word { return "}"; }},
                    step);
}

std::size_t count_steps(const TileProgram& program) {
  std::size_t count = 0;
  for (const Step& step : program.steps) {
    if (const auto* exchange = std::get_if<Exchange>(&step)) {
      count += std::max<std::size_t>(1, exchange->sends.size());
    } else if (!std::holds_alternative<End>(step)) {
      ++count;
    }
  }
  return count;
}

void for_each_executed(const TileProgram& program, const std::function<bool(std::size_t, std::int64_t)>& visit) {
  struct Loop {
    std::size_t start;
    std::int64_t trip;
  };
  std::vector<Loop> loops;
  for (std::size_t index = 0; index < program.steps.size(); ++index) {
    const Step& step = program.steps[index];
    if (std::holds_alternative<Repeat>(step)) {
      loops.push_back({index, 0});
    } else if (std::holds_alternative<End>(step)) {
      Loop& loop = loops.back();
      if (++loop.trip < std::get<Repeat>(program.steps[loop.start]).trips) {
        index = loop.start;
      } else {
        loops.pop_back();
      }
    } else if (!visit(index, loops.empty() ? 0 : loops.front().trip)) {
      return;
    }
  }
}

void for_each_mention(Step& step, const std::function<void(BufferId&)>& visit) {
  for_each_named_buffer(step, [&](BufferId& id, bool /*is_write*/) { visit(id); });
}

void remove_unused_buffers(TileProgram& program) {
  const auto for_each_use = [&](const auto& visit) {
    for (Step& step : program.steps) for_each_named_buffer(step, [&](BufferId& id, bool /*is_write*/) { visit(id); });
    for (auto* ports : {&program.inputs, &program.outputs}) {
      for (Port& port : *ports) {
        for (Shard& shard : port.shards) visit(shard.buffer);
      }
    }
    for (Span& span : program.kept) visit(span.buffer);
  };
  std::vector<bool> used(program.buffers.size());
  for_each_use([&](const BufferId& id) { used[index_of(id)] = true; });
  for (std::size_t index = used.size(); index-- > 0;) {
    if (const auto& view = program.buffers[index].view; view && used[index]) used[index_of(view->parent)] = true;
  }
  std::vector<BufferId> renamed(used.size());
  std::size_t kept = 0;
  for (std::size_t index = 0; index < used.size(); ++index) {
    if (!used[index]) continue;
    renamed[index] = buffer_id(kept);
    if (kept < index) program.buffers[kept] = std::move(program.buffers[index]);
    if (auto& view = program.buffers[kept++].view) view->parent = renamed[index_of(view->parent)];
  }
  if (kept == used.size()) return;
  program.buffers.resize(kept);
  for_each_use([&](BufferId& id) { id = renamed[index_of(id)]; });
}

}  // namespace tileproof
