#include "compiler/analysis/lifetimes.h"

#include <utility>

#include "compiler/analysis/footprint.h"
#include "compiler/kernels/steps.h"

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

/// What the steps have done to a root buffer so far.
struct Usage {
  bool is_read = false;
  bool may_carry = false;  ///< It is written after a read, or touched through a view that moves.
};

/// A buffer that a loop touches lives through all of it, unless each trip makes and uses it afresh.
void extend_over_loops(const TileProgram& program, const std::vector<BufferId>& roots, const std::vector<Usage>& usages,
                       std::vector<Lifetime>& lifetimes, const PassContext& context) {
  std::vector<BufferId> likely;
  for (std::size_t root = 0; root < usages.size(); ++root) {
    if (usages[root].may_carry) likely.push_back(buffer_id(root));
  }
  const TouchIndex index(program, likely);
  std::vector<const TouchIndex::Loop*> last_seen_in(roots.size());
  for (const TouchIndex::Loop& loop : index.loops()) {
    const auto begin = static_cast<std::int64_t>(loop.begin);
    const auto end = static_cast<std::int64_t>(loop.end);
    std::vector<MemoryId> touched;
    const AccessVisitor note = [&](const Span& span, bool /*is_write*/) {
      const auto root = static_cast<MemoryId>(roots[index_of(span.buffer)]);
      if (std::exchange(last_seen_in[root], &loop) != &loop) touched.push_back(root);
    };
    for (std::size_t step = loop.begin; step < loop.end; ++step) for_each_access(program, program.steps[step], note);
    for (const MemoryId root : touched) {
      Lifetime& lifetime = lifetimes[root];
      if (context.holds("only-inside-the-loop", lifetime.first > begin && lifetime.last < end) &&
          context.holds("not-carried-between-trips",
                        !usages[root].may_carry || !carries_between_trips(index.of(root, loop.begin, loop.end)))) {
        continue;
      }
      extend(lifetime, begin);
      extend(lifetime, end);
    }
  }
}

}  // namespace

std::vector<Lifetime> find_lifetimes(const TileProgram& program, const PassContext& context) {
  std::vector<Lifetime> lifetimes(program.buffers.size());
  std::vector<BufferId> roots(lifetimes.size());
  std::vector<bool> moves(lifetimes.size());
  for (std::size_t buffer = 0; buffer < roots.size(); ++buffer) {
    const Alias alias = resolve(program, buffer_id(buffer));
    roots[buffer] = alias.root;
    moves[buffer] = alias.step != 0;
  }
  std::vector<Usage> usages(lifetimes.size());
  std::int64_t step = 0;
  const AccessVisitor note = [&](const Span& span, bool is_write) {
    const std::size_t root = index_of(roots[index_of(span.buffer)]);
    extend(lifetimes[root], step);
    Usage& usage = usages[root];
    usage.may_carry = usage.may_carry || (is_write && usage.is_read) || moves[index_of(span.buffer)];
    usage.is_read = usage.is_read || !is_write;
  };
  for (; step < std::ssize(program.steps); ++step) for_each_access(program, program.steps[step], note);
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
  if (std::ranges::any_of(program.steps, is_a<Repeat>)) extend_over_loops(program, roots, usages, lifetimes, context);
  return lifetimes;
}

}  // namespace tileproof
