#include "compiler/analysis/footprint.h"

#include <algorithm>

#include "compiler/kernels/steps.h"
#include "compiler/kernels/strides.h"

namespace tileproof {
namespace {

/// A span that holds the footprint on every trip.
Span hull(const Footprint& where) {
  if (where.step == 0 || is_empty(where.span)) return where.span;
  return plain_span({}, where.span.offset, where.limit - where.span.offset);
}

MemoryId memory_of(const TileProgram& program, BufferId buffer) {
  const BufferId root = resolve(program, buffer).root;
  return program[root].address ? static_cast<MemoryId>(program[root].tile) : static_cast<MemoryId>(root);
}

}  // namespace

Footprint footprint(const TileProgram& program, const Span& span) {
  const Alias alias = resolve(program, span.buffer);
  const Buffer& root = program[alias.root];
  const Bytes base = root.address.value_or(0);
  Footprint where{root.address ? static_cast<MemoryId>(root.tile) : static_cast<MemoryId>(alias.root), span, alias.step,
                  base + allocated_bytes(root.storage)};
  // An empty span may have any offset at all.
  where.span.offset = is_empty(span) ? 0 : span.offset + base + alias.offset;
  return where;
}

bool may_overlap(const Footprint& a, const Footprint& b) {
  if (a.memory != b.memory) return false;
  return a.step == b.step ? offsets_overlap(a.span, b.span) : offsets_overlap(hull(a), hull(b));
}

bool may_overlap(const TileProgram& program, const Span& a, const Span& b) {
  return may_overlap(footprint(program, a), footprint(program, b));
}

ByteSet reach(const Footprint& footprint) { return bytes_of(hull(footprint)); }

std::vector<Span> spans_of(const ByteSet& bytes, BufferId buffer) {
  std::vector<Span> spans;
  for (const ByteRange& range : bytes.ranges()) {
    const Span row = plain_span(buffer, range.begin, range.end - range.begin);
    Span* last = spans.empty() || spans.back().width != row.width ? nullptr : &spans.back();
    if (last != nullptr && last->rows == 1) last->pitch = row.offset - last->offset;
    if (last != nullptr && row.offset == last->offset + last->rows * last->pitch) {
      ++last->rows;
    } else {
      spans.push_back(row);
    }
  }
  return spans;
}

TouchIndex::TouchIndex(const TileProgram& program) : touches_(is_placed(program) ? 0 : program.buffers.size()) {
  find_loops(program);
  add_all(program, false);
}

TouchIndex::TouchIndex(const TileProgram& program, const std::vector<BufferId>& likely)
    : program_(&program), put_off_(is_placed(program) ? 0 : program.buffers.size(), true), touches_(put_off_.size()) {
  find_loops(program);
  if (likely.empty() && !is_placed(program)) return;
  for (const BufferId buffer : likely) {
    if (const MemoryId memory = memory_of(program, buffer); is_put_off(memory)) put_off_[memory] = false;
  }
  add_all(program, false);
}

void TouchIndex::find_loops(const TileProgram& program) {
  stretch_.reserve(program.steps.size());
  std::vector<std::size_t> open;
  std::size_t stretch = 0;
  for (std::size_t index = 0; index < program.steps.size(); ++index) {
    const Step& step = program.steps[index];
    if (std::holds_alternative<Repeat>(step)) {
      open.push_back(index);
      ++stretch;
    } else if (std::holds_alternative<End>(step)) {
      loops_.push_back({open.back(), index});
      open.pop_back();
      ++stretch;
    }
    stretch_.push_back(stretch);
  }
}

void TouchIndex::add_all(const TileProgram& program, bool put_off) const {
  std::vector<char> is_wanted(program.buffers.size());
  for (std::size_t buffer = 0; buffer < is_wanted.size(); ++buffer)
    is_wanted[buffer] = static_cast<char>(is_put_off(memory_of(program, buffer_id(buffer))) == put_off);
  std::size_t index = 0;
  const AccessVisitor note = [&](const Span& span, bool is_write) {
    if (is_wanted[index_of(span.buffer)] != 0) add(program, index, span, is_write);
  };
  for (; index < program.steps.size(); ++index) for_each_access(program, program.steps[index], note);
}

void TouchIndex::add(const TileProgram& program, std::size_t index, const Span& span, bool is_write) const {
  constexpr std::size_t kUsualTouches = 4;
  const Footprint where = footprint(program, span);
  if (where.memory >= touches_.size()) touches_.resize(where.memory + 1);
  std::vector<Touch>& all = touches_[where.memory];
  if (all.empty()) all.reserve(kUsualTouches);
  const bool last = all.empty() || all.back().step <= index;
  all.insert(last ? all.end() : std::ranges::upper_bound(all, index, {}, &Touch::step), {index, where, is_write});
}

void TouchIndex::replace(const TileProgram& program, std::size_t step, const Step& old, std::span<const Step> now) {
  for_each_access(program, old, [&](const Span& span, bool /*is_write*/) {
    std::vector<Touch>& all = touches_[footprint(program, span).memory];
    const auto stale = std::ranges::equal_range(all, step, {}, &Touch::step);
    all.erase(stale.begin(), stale.end());
  });
  for (const Step& added : now)
    for_each_access(program, added, [&](const Span& span, bool is_write) { add(program, step, span, is_write); });
}

std::span<const Touch> TouchIndex::of(MemoryId memory) const {
  if (is_put_off(memory)) {
    add_all(*program_, true);
    put_off_.clear();
  }
  return memory < touches_.size() ? touches_[memory] : std::span<const Touch>{};
}

std::span<const Touch> TouchIndex::of(MemoryId memory, std::size_t first, std::size_t end) const {
  const std::span<const Touch> all = of(memory);
  return {std::ranges::lower_bound(all, first, {}, &Touch::step),
          std::ranges::lower_bound(all, std::max(first, end), {}, &Touch::step)};
}

bool TouchIndex::touched(const Footprint& where, std::size_t first, std::size_t end, bool writes) const {
  return std::ranges::any_of(of(where.memory, first, end), [&](const Touch& touch) {
    return touch.is_write == writes && may_overlap(touch.where, where);
  });
}

std::optional<ByteSet> TouchIndex::follow(MemoryId memory, ByteSet bytes, std::size_t step,
                                          const std::function<bool(const Touch&, const ByteSet&)>& on_read) const {
  // A later trip through the same steps sees no more of the bytes than the first did, so each is walked once.
  const auto walk = [&](ByteSet& live, std::size_t first, std::size_t end) {
    for (const Touch& touch : of(memory, first, end)) {
      if (live.empty()) break;
      const Span span = hull(touch.where);
      if (end_of(span) <= live.ranges().front().begin || span.offset >= live.ranges().back().end) continue;
      if (touch.is_write) {
        if (touch.where.step == 0) live = live - bytes_of(span);
      } else if (const ByteSet read = live & bytes_of(span); !read.empty() && !on_read(touch, read)) {
        return false;
      }
    }
    return true;
  };
  std::size_t next = step + 1;
  for (const Loop& loop : loops_) {
    if (loop.begin > step || loop.end < step) continue;
    if (!walk(bytes, next, loop.end)) return std::nullopt;
    if (ByteSet next_trip = bytes; !walk(next_trip, loop.begin, next)) return std::nullopt;
    next = loop.end;
  }
  if (!walk(bytes, next, stretch_.size())) return std::nullopt;
  return bytes;
}

FinalBytes::FinalBytes(const TileProgram& program) : program_(program) {
  for (const auto* ports : {&program.inputs, &program.outputs}) {
    for (const Port& port : *ports) {
      if (port.role == Role::Input) continue;
      for (const Shard& shard : port.shards) {
        watched_[memory_of(program, shard.buffer)].push_back({shard.buffer, padding_of(port).has_value()});
      }
    }
  }
  for (const Span& span : program.kept) {
    const Footprint where = footprint(program, span);
    append_rows(kept_[where.memory], where.span);
  }
}

ByteSet FinalBytes::among(MemoryId memory, const ByteSet& bytes) const {
  ByteSet seen;
  if (bytes.empty()) return seen;
  if (const auto kept = kept_.find(memory); kept != kept_.end()) seen = bytes & ByteSet(kept->second);
  const auto found = watched_.find(memory);
  if (found == watched_.end()) return seen;
  for (const Watched& watched : found->second) {
    const Storage& storage = program_[watched.buffer].storage;
    const Bytes base = footprint(program_, watched.buffer).span.offset;
    seen = seen | (bytes & box_bytes(storage, watched.with_padding ? storage.physical : storage.logical).shifted(base));
  }
  return seen;
}

std::vector<BufferId> buffers_touched(const TileProgram& program, bool (*is_chosen)(const Step&)) {
  std::vector<BufferId> buffers;
  for (const Step& step : program.steps) {
    if (is_chosen(step))
      for_each_access(program, step, [&](const Span& span, bool /*is_write*/) { buffers.push_back(span.buffer); });
  }
  return buffers;
}

bool has_fill(const TileProgram& program) { return std::ranges::any_of(program.steps, is_a<Fill>); }

void remove_steps(TileProgram& program, const std::vector<bool>& doomed) {
  const Step* const first = program.steps.data();
  std::erase_if(program.steps, [&](const Step& step) { return doomed[&step - first]; });
}

}  // namespace tileproof
