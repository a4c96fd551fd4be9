#include "compiler/passes/lifetimes.h"

#include <utility>

#include "compiler/passes/footprint.h"

namespace tileproof {
namespace {

void extend(Lifetime& lifetime, std::int64_t step) {
  lifetime = lifetime.first > lifetime.last ? Lifetime{step, step}
                                            : Lifetime{std::min(lifetime.first, step), std::max(lifetime.last, step)};
}

/// Whether a trip may read what the trip before it wrote.
bool carries_between_trips(std::span<const Touch> body) {
  std::vector<ByteRange> rows;
  ByteSet written;
  ByteSet read_first;
  for (const Touch& touch : body) {
    if (touch.where.step != 0) return true;
    if (touch.is_write) {
      append_rows(rows, touch.where.span);
      continue;
    }
    if (!rows.empty()) written = written | ByteSet(std::exchange(rows, {}));
    if (const ByteSet early = bytes_of(touch.where.span) - written; !early.empty()) read_first = read_first | early;
  }
  return read_first.intersects(written | ByteSet(std::move(rows)));
}

}  // namespace

std::vector<Lifetime> find_lifetimes(const TileProgram& program, const PassContext& context) {
  const TouchIndex index(program);
  std::vector<Lifetime> lifetimes(program.buffers.size());
  for (MemoryId root = 0; root < lifetimes.size(); ++root) {
    if (const auto touches = index.of(root); !touches.empty()) {
      lifetimes[root] = {static_cast<std::int64_t>(touches.front().step),
                         static_cast<std::int64_t>(touches.back().step)};
    }
  }
  for (const auto* ports : {&program.inputs, &program.outputs}) {
    for (const Port& port : *ports) {
      for (const Shard& shard : port.shards) {
        Lifetime& lifetime = lifetimes[index_of(resolve(program, shard.buffer).root)];
        if (!context.holds("not-loaded-by-the-host", port.role == Role::Output)) extend(lifetime, -1);
        if (!context.holds("not-an-output", port.role != Role::Output) ||
            !context.holds("not-a-parameter", port.role != Role::Param)) {
          extend(lifetime, std::ssize(program.steps));
        }
      }
    }
  }
  for (const Span& span : program.kept) {
    Lifetime& lifetime = lifetimes[index_of(resolve(program, span.buffer).root)];
    if (!is_empty(span) && !context.holds("not-kept", false)) lifetime = {-1, std::ssize(program.steps)};
  }
  for (const TouchIndex::Loop& loop : index.loops()) {
    const auto begin = static_cast<std::int64_t>(loop.begin);
    const auto end = static_cast<std::int64_t>(loop.end);
    for (MemoryId root = 0; root < lifetimes.size(); ++root) {
      Lifetime& lifetime = lifetimes[root];
      const auto body = index.of(root, loop.begin, loop.end);
      if (body.empty() || (context.holds("only-inside-the-loop", lifetime.first > begin && lifetime.last < end) &&
                           context.holds("not-carried-between-trips", !carries_between_trips(body)))) {
        continue;
      }
      extend(lifetime, begin);
      extend(lifetime, end);
    }
  }
  return lifetimes;
}

}  // namespace tileproof
