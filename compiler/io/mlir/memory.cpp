// Races are found with one clock, which ticks at each iteration of a parallel loop. An earlier access is concurrent
// with this one if it lies in a loop that is still running, before its present iteration:
//
//     begin          iteration     now
//       |  concurrent   |  ordered  |
//
// A cell keeps its last write, and a concurrent read in place of any later one, which is enough to see every race.
#include "compiler/io/mlir/memory.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace tileproof::mlir {
namespace {

using Owner = Allocation::Owner;

constexpr std::int64_t kMostWork = std::int64_t{1} << 25;
constexpr std::int64_t kMostCells = std::int64_t{1} << 22;

/// Making or copying so many elements in bulk counts as one operation.
constexpr std::int64_t kBulk = 8;

/// To undo a write takes much room, so it counts as so many operations.
constexpr std::int64_t kUndoWork = 32;

bool can_race(const Allocation& buffer) { return buffer.owner != Owner::Tensor || buffer.is_shared; }

}  // namespace

std::int64_t multiply_add(std::int64_t a, std::int64_t b, std::int64_t c) {
  if (__builtin_mul_overflow(a, b, &a) || __builtin_add_overflow(a, c, &a)) throw Unsupported("overflows an index");
  return a;
}

std::int64_t count_of(const Shape& sizes) {
  std::int64_t count = 1;
  for (const std::int64_t size : sizes) {
    if (size < 0) throw Fault(Fault::Kind::Bounds, fmt::format("has the negative size {}", size));
    count = multiply_add(count, size);
  }
  return count;
}

bool may_repeat(const View& view) {
  if (count_of(view.sizes) <= 1) return false;
  std::vector<std::pair<std::int64_t, std::int64_t>> axes;
  for (std::size_t axis = 0; axis < view.sizes.size(); ++axis) {
    const std::int64_t stride = view.strides[axis];
    if (view.sizes[axis] > 1) axes.emplace_back(multiply_add(stride, stride < 0 ? -1 : 1), view.sizes[axis]);
  }
  std::ranges::sort(axes);
  std::int64_t reach = 0;
  for (const auto& [stride, size] : axes) {
    if (stride <= reach) return true;
    reach = multiply_add(size - 1, stride, reach);
  }
  return false;
}

View reshaped(const View& view, const Shape& sizes) {
  if (count_of(sizes) != count_of(view.sizes)) {
    throw Fault(Fault::Kind::Operands,
                fmt::format("makes the shape {} of {}", fmt::join(sizes, "x"), fmt::join(view.sizes, "x")));
  }
  View result{view.buffer, view.offset, sizes, Shape(sizes.size(), 1)};
  if (count_of(sizes) == 0) return result;
  // From the innermost axis on, `run` elements that lie `stride` apart are yet to be given out.
  std::int64_t run = 1;
  std::int64_t stride = 1;
  std::size_t from = view.sizes.size();
  for (std::size_t axis = sizes.size(); axis-- > 0;) {
    while (run % sizes[axis] != 0) {
      if (view.sizes[--from] == 1) continue;
      if (run == 1) stride = view.strides[from];
      if (view.strides[from] != multiply_add(run, stride))
        throw Fault(Fault::Kind::Operands, "joins dimensions that are not contiguous");
      run *= view.sizes[from];
    }
    result.strides[axis] = stride;
    stride = multiply_add(stride, sizes[axis]);
    run /= sizes[axis];
  }
  return result;
}

void Memory::spend(std::int64_t work) {
  if (work > kMostWork - work_) throw Unsupported(fmt::format("runs past the limit of {} operations", kMostWork));
  work_ += work;
}

void Memory::doubt(std::string_view why) {
  if (doubt_.empty()) doubt_ = fmt::format("at line {}, {}", line, why);
}

void Memory::doubt_repeats(const View& view) {
  if (may_repeat(view)) doubt("a destination may have elements that share memory, so their order counts");
}

void Memory::note_change(const Allocation& buffer) {
  if (!bodies_.empty() && buffer.number <= bodies_.back().last_buffer)
    doubt("a body changes memory, in no stated order");
}

void Memory::hold(std::int64_t cells) {
  if (cells > kMostCells - *held_)
    throw Unsupported(fmt::format("takes memory past the limit of {} elements", kMostCells));
  *held_ += cells;
  spend(cells / kBulk);
}

View Memory::allocate(const Type& type, const Shape& sizes, Owner owner) {
  if (type.strides && type.strides->size() != sizes.size()) throw Unsupported("has a layout of another rank");
  View view{nullptr, type.offset == kDynamic ? 0 : type.offset, sizes, Shape(sizes.size())};
  const std::int64_t count = count_of(sizes);
  std::int64_t extent = 1;
  for (std::size_t axis = sizes.size(); axis-- > 0;) {
    view.strides[axis] = type.strides && (*type.strides)[axis] != kDynamic ? (*type.strides)[axis] : extent;
    if (view.strides[axis] < 0 || view.offset < 0)
      throw Unsupported("has a negative stride or offset, in " + type.text);
    extent = multiply_add(std::max<std::int64_t>(sizes[axis] - 1, 0), view.strides[axis], extent);
  }
  const std::int64_t cells = count == 0 ? 0 : multiply_add(1, extent, view.offset);
  hold(cells);
  const Cell junk{{Datum::Kind::Junk, line}};
  view.buffer.reset(new Allocation{type.kind == Type::Kind::Memref ? owner : Owner::Tensor, ++allocations_,
                                   std::vector(cells, type.strides ? Cell{{Datum::Kind::Gap}} : junk),
                                   owner == Owner::Stack ? frames_.back() : std::make_shared<bool>(true)},
                    [held = held_, cells](const Allocation* buffer) {
                      *held -= cells;
                      delete buffer;
                    });
  if (!type.strides) return view;
  for_each(sizes, [&](const Shape& index) {
    Cell& element =
        view.buffer->cells[std::inner_product(index.begin(), index.end(), view.strides.begin(), view.offset)];
    if (element.datum.kind != Datum::Kind::Gap) throw Unsupported("has elements that share memory, in " + type.text);
    element = junk;
  });
  return view;
}

View Memory::copy_of(const View& view, const Type& type) {
  View result = allocate(type, view.sizes);
  const bool is_whole =
      view.offset == 0 && view.strides == result.strides && view.buffer->cells.size() == result.buffer->cells.size();
  if (is_whole && !view.buffer->lender && !can_race(*view.buffer) && !can_race(*result.buffer)) {
    result.buffer->cells = view.buffer->cells;
  } else {
    copy(view, result);
  }
  return result;
}

Writes Memory::end_trial() {
  Writes writes = std::move(trials_.back().replaced);
  trials_.pop_back();
  for (auto& [place, write] : writes) std::swap(cell(write.first, {}).datum, write.second);
  return writes;
}

void Memory::require_no_trial() const {
  if (!trials_.empty()) throw Unsupported("is under a condition that depends on data");
}

void Memory::free(const View& view) {
  if (!trials_.empty() && view.buffer->number <= trials_.back().last_buffer) require_no_trial();
  if (view.buffer->owner == Owner::Borrowed) throw Unsupported("frees the buffer of a tensor");
  if (view.buffer->owner != Owner::Heap) throw Fault(Fault::Kind::Lifetime, "frees memory that is not on the heap");
  const auto is_in_use = [&](const Cell& each) {
    return is_concurrent(each.read_at) || is_concurrent(each.written_at);
  };
  note_change(*view.buffer);
  if (!loops_.empty() && std::ranges::any_of(view.buffer->cells, is_in_use))
    throw Fault(Fault::Kind::Race, "frees memory that another iteration uses");
  if (!std::exchange(*view.buffer->is_live, false)) throw Fault(Fault::Kind::Lifetime, "frees memory a second time");
}

void Memory::end_frame() {
  *frames_.back() = false;
  frames_.pop_back();
}

void Memory::use(const Allocation& buffer) {
  if (!*buffer.is_live) {
    throw Fault(Fault::Kind::Lifetime, buffer.owner == Owner::Stack ? "uses an alloca after the end of its scope"
                                                                    : "uses memory after its dealloc");
  }
  if (buffer.lender && (buffer.lender->writes != buffer.lender_writes || !*buffer.lender->is_live))
    doubt("a tensor is used after the memref that it was made of has changed");
}

Cell& Memory::cell(const View& view, std::span<const std::int64_t> index) {
  if (index.size() != view.sizes.size()) throw Unsupported("has indices of another rank");
  std::int64_t at = view.offset;
  for (std::size_t axis = 0; axis < index.size(); ++axis) {
    if (index[axis] < 0 || index[axis] >= view.sizes[axis]) {
      throw Fault(Fault::Kind::Bounds,
                  fmt::format("reaches [{}] of the shape {}", fmt::join(index, ", "), fmt::join(view.sizes, "x")));
    }
    at = multiply_add(index[axis], view.strides[axis], at);
  }
  Allocation& buffer = *view.buffer;
  use(buffer);
  if (at < 0 || at >= std::ssize(buffer.cells) || buffer.cells[at].datum.kind == Datum::Kind::Gap)
    throw Fault(Fault::Kind::Bounds,
                fmt::format("reaches [{}] of a view, which is outside its buffer", fmt::join(index, ", ")));
  return buffer.cells[at];
}

bool Memory::is_concurrent(std::uint32_t time) const {
  return std::ranges::any_of(loops_, [&](const Loop& loop) { return time >= loop.begin && time < loop.iteration; });
}

/// Reading a tensor is never undefined, but what it gives then is.
void Memory::race(const View& view, std::span<const std::int64_t> index, std::string_view what) {
  if (view.buffer->owner != Owner::Tensor)
    throw Fault(Fault::Kind::Race,
                fmt::format("touches [{}], which another iteration {}", fmt::join(index, ", "), what));
  doubt("one iteration of an scf.forall reads what another writes");
}

Datum Memory::load(const View& view, std::span<const std::int64_t> index) {
  Cell& element = cell(view, index);
  if (element.datum.kind == Datum::Kind::Unspecified)
    throw Unsupported("reads memory that a writable tensor has taken over");
  for (const Body& body : bodies_) {
    if (std::ranges::count(body.outputs, view.buffer.get()) > 0) doubt("a body loads an output, in no stated order");
  }
  if (!loops_.empty() && can_race(*view.buffer)) {
    if (is_concurrent(element.written_at)) race(view, index, "writes");
    if (!is_concurrent(element.read_at)) element.read_at = now_;
  }
  return element.datum;
}

void Memory::store(const View& view, std::span<const std::int64_t> index, Datum datum) {
  Cell& element = cell(view, index);
  if (view.buffer->owner == Owner::Constant) throw Fault(Fault::Kind::Lifetime, "writes a constant global");
  if (view.buffer->owner == Owner::Borrowed) throw Unsupported("writes the buffer of a tensor");
  note_change(*view.buffer);
  if (const auto found = watched.find(&element); found != watched.end()) ++found->second;
  if (!loops_.empty() && can_race(*view.buffer)) {
    if (is_concurrent(element.read_at)) race(view, index, "reads");
    if (is_concurrent(element.written_at)) {
      if (element.datum != datum)
        throw Fault(Fault::Kind::Race, fmt::format("writes [{}], as does another iteration", fmt::join(index, ", ")));
      // In either order that value is left, which is all that MLIR asks of a tensor. For a memref it is still a race.
      if (view.buffer->owner != Owner::Tensor) doubt("two iterations of a parallel loop write one value to one place");
      return;
    }
    element.written_at = now_;
  }
  if (!trials_.empty() && view.buffer->number <= trials_.back().last_buffer) {
    const std::int64_t at = &element - view.buffer->cells.data();
    if (trials_.back().replaced.try_emplace({view.buffer->number, at}, View{view.buffer, at}, element.datum).second)
      spend(kUndoWork);
  }
  element.datum = datum;
  element.line = line;
  ++view.buffer->writes;
  if (view.buffer->is_cloned) doubt("one side of a bufferization.clone is written");
}

void Memory::copy(const View& from, const View& to) {
  if (from.sizes != to.sizes) {
    throw Fault(Fault::Kind::Operands,
                fmt::format("copies the shape {} to {}", fmt::join(from.sizes, "x"), fmt::join(to.sizes, "x")));
  }
  doubt_repeats(to);
  Overlap overlap(*this);
  for_each(from.sizes, [&](const Shape& index) {
    if (from.buffer == to.buffer) {
      overlap.next_step();
      overlap.note(from, index, false);
      overlap.note(to, index, true);
    }
    store(to, index, load(from, index));
  });
}

void Overlap::note(const View& view, std::span<const std::int64_t> index, bool writes) {
  auto& steps = first_steps_[&memory_.cell(view, index)];
  if (const std::int64_t other = steps[writes ? 0 : 1]; other != 0 && other != step_)
    memory_.doubt("a source overlaps its destination, so the order of the elements counts");
  if (std::int64_t& own = steps[writes ? 1 : 0]; own == 0) own = step_;
}

}  // namespace tileproof::mlir
