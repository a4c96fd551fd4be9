#include "compiler/lower/emitter.h"

#include <numeric>

#include "compiler/ir/size_limits.h"

namespace tileproof {

Sharded unallocated(const Layout& layout) {
  Sharded tensor{layout, part_boxes(layout)};
  for (const Shape& runs : layout.parts) {
    Shape& cuts = tensor.cuts.emplace_back(runs.size() + 1, 0);
    std::partial_sum(runs.begin(), runs.end(), cuts.begin() + 1);
  }
  return tensor;
}

Emitter::Emitter(const Graph& graph) : program_{graph.name, graph.machine} {
  // Growing these is slow. Sums and broadcasts have buffers of their own beside the shards of values.
  constexpr std::size_t kForEachShard = 3;
  constexpr std::size_t kMostReserved = 1 << 20;
  std::size_t shards = 0;
  for (const Op& op : graph.ops) shards += op.layout ? op.layout->tiles.size() : 0;
  const std::size_t room = std::min(kForEachShard * shards, kMostReserved);
  program_.buffers.reserve(room);
  program_.steps.reserve(room);
}

BufferId Emitter::buffer(const std::string& hint, Tile tile, Storage storage) {
  require_at_most(static_cast<double>(program_.buffers.size() + 1), kMaxLoweredBuffers, "buffers");
  std::string name = hint;
  if (!names_.take(name)) {
    int& number = next_number_[hint];
    do {
      name.resize(hint.size());
      (name += '_') += std::to_string(number++);
    } while (!names_.take(name));
  }
  return add_buffer(program_, {std::move(name), tile, std::move(storage)});
}

Sharded Emitter::allocate(const std::string& hint, ElementType element, const Layout& layout) {
  Sharded tensor = unallocated(layout);
  // With the bare name taken, the shards are numbered from 0.
  if (layout.tiles.size() > 1) names_.take(hint);
  for (std::size_t shard = 0; shard < layout.tiles.size(); ++shard) {
    const Box& box = tensor.boxes[shard / layout.replicas];
    tensor.buffers.push_back(buffer(hint, layout.tiles[shard], part_storage(layout, element, box.extents)));
  }
  return tensor;
}

BufferId Emitter::view(const std::string& suffix, BufferId parent, Bytes offset, Storage storage) {
  const BufferId made = buffer(program_[parent].name + suffix, program_[parent].tile, std::move(storage));
  program_[made].view = ViewOf{parent, offset};
  return made;
}

BufferId Emitter::as_matrix(BufferId buffer) {
  Storage storage = program_[buffer].storage;
  if (storage.logical.size() == 2) return buffer;
  for (Shape* extents : {&storage.logical, &storage.physical}) extents->erase(extents->begin(), extents->end() - 2);
  return view("_matrix", buffer, 0, std::move(storage));
}

std::pair<BufferId, Call> Emitter::widened_target(BufferId target) {
  const Buffer narrow = program_[target];
  const Bytes size = physical_bytes(narrow.storage);
  const BufferId bytes = view("_bytes", target, 0, dense_storage(narrow.storage.element, {size, 1}));
  const BufferId wide = buffer(narrow.name + "_wide", narrow.tile, {narrow.storage.element, {size, 1}, {size, 2}});
  return {wide, {Kernel::Pack, bytes, {wide}}};
}

BufferId Emitter::widened(BufferId source) {
  const auto [known, fresh] = widened_.try_emplace(source);
  if (fresh) {
    const auto [wide, narrowing] = widened_target(source);
    known->second = wide;
    // The source is complete before this phase, whose own steps are still to be appended.
    program_.steps.emplace_back(Call{Kernel::Pack, wide, {narrowing.result}});
  }
  return known->second;
}

void Emitter::send(Send send) {
  require_at_most(static_cast<double>(program_.steps.size() + exchange_.sends.size() + 1), kMaxLoweredSteps, "steps");
  const Span& from = send.from;
  std::uint64_t hash = index_of(from.buffer);
  for (const std::int64_t field : {from.offset, from.width, from.rows, from.pitch}) hash = hash * 1'000'003 + field;
  const auto [known, fresh] =
      send_of_source_.insert(hash, [&](std::size_t earlier) { return exchange_.sends[earlier].from == from; });
  if (fresh) {
    exchange_.sends.push_back(std::move(send));
    return;
  }
  std::vector<Span>& receivers = exchange_.sends[known].to;
  receivers.insert(receivers.end(), send.to.begin(), send.to.end());
}

void Emitter::await(const Sharded& tensor) {
  if (tensor.phase == phase_) end_phase();
}

void Emitter::step(Step step) {
  end_phase();
  program_.steps.push_back(std::move(step));
}

void Emitter::end_phase() {
  std::vector<Step>& steps = program_.steps;
  std::move(clears_.begin(), clears_.end(), std::back_inserter(steps));
  if (!exchange_.sends.empty()) steps.emplace_back(std::move(exchange_));
  std::move(local_.begin(), local_.end(), std::back_inserter(steps));
  require_at_most(static_cast<double>(steps.size()), kMaxLoweredSteps, "steps");
  widened_.clear();
  clears_.clear();
  exchange_ = {};
  send_of_source_ = {};
  local_.clear();
  ++phase_;
}

}  // namespace tileproof
