#include "compiler/ir/pattern.h"
#include "smt/validate/blame/blame.h"
#include "smt/validate/labels/assembly.h"
#include "smt/validate/labels/kernel_labels.h"
#include "smt/validate/labels/orders.h"
#include "smt/validate/obligations/survival.h"
#include "smt/validate/walk/generic_trip.h"
#include "smt/validate/walk/walks.h"

namespace tileproof::smt {
namespace {

using Outcome = std::optional<Failure>;
using Made = FiniteValues::Made;

class TileWalker {
 public:
  TileWalker(const TileProgram& program, Assumptions assumed, Unrolling unrolling, Store& store,
             Obligations& obligations, Walk& walk)
      : program_(program),
        assumed_(assumed),
        finite_(finite_under(assumed)),
        unrolling_(unrolling),
        store_(store),
        obligations_(obligations),
        walk_(walk),
        history_(std::make_shared<History>(program, store.budget())) {
    walk.history = history_;
  }

  Outcome run() {
    for (const Port& port : program_.inputs) {
      for (const Shard& shard : port.shards) {
        const Piece contents = loaded(port, shard);
        if (assumes(Made::Host)) note(contents, {Made::Host, program_[shard.buffer].storage});
        history_->write({.to = whole(shard.buffer), .contents = share(contents)});
      }
    }
    for (const Span& span : program_.kept) {
      if (!is_empty(span))
        history_->write({.to = access(span), .contents = share({BlobId::Zero, 0, span.rows * span.width})});
    }
    for (std::size_t index = 0; index < program_.steps.size(); ++index) {
      if (!std::holds_alternative<Repeat>(program_.steps[index])) {
        run_step(index);
        continue;
      }
      if (!run_outermost_loop(index)) return Failure{};
      index += loop_body(program_, index).size() + 1;
    }
    step_.reset();
    for (const Port& port : program_.outputs) {
      if (auto failure = read_output(port)) return failure;
    }
    for (const Port& port : program_.inputs) {
      if (auto failure = port.role == Role::Param ? check_parameter(port) : std::nullopt) return failure;
    }
    for (const Span& span : program_.kept) {
      if (auto failure = is_empty(span) ? std::nullopt : check_kept(span)) return failure;
    }
    return std::nullopt;
  }

 private:
  bool is_inductive() const { return unrolling_.kind == Unrolling::Induction; }

  /// A walk by induction concludes nothing from a failure, and its history does not hold all that it has read.
  Failure blamed(const auto& blame) const { return is_inductive() ? Failure{} : blame(); }

  void run_step(std::size_t index) {
    store_.budget().tick();
    step_ = index;
    std::visit([&](const auto& form) { execute(form); }, program_.steps[index]);
    history_->settle();
  }

  /// One trip of the loop that begins at `repeat`. Returns the position of its End.
  std::size_t run_trip(std::size_t repeat) {
    store_.budget().tick();
    std::size_t index = repeat + 1;
    for (; !std::holds_alternative<End>(program_.steps[index]); ++index) {
      if (const auto* inner = std::get_if<Repeat>(&program_.steps[index])) {
        const std::size_t start = index;
        for (std::int64_t trip = 0; trip < inner->trips; ++trip) index = run_trip(start);
      } else {
        run_step(index);
      }
    }
    return index;
  }

  /// False if an induction fails.
  bool run_outermost_loop(std::size_t repeat) {
    const std::int64_t trips = std::get<Repeat>(program_.steps[repeat]).trips;
    const bool uniform = is_uniform(program_, repeat);
    for (; trip_ < (uniform ? unrolling_.plain_trips(trips) : trips); ++trip_) run_trip(repeat);
    if (uniform && is_inductive()) {
      const GenericLoop loop{std::ssize(walk_.recurrences), trip_, trips};
      generic_.emplace(program_, loop_body(program_, repeat), loop, *history_, store_);
      run_trip(repeat);
      std::optional<Recurrence> recurrence = generic_->finish();
      if (!recurrence) return false;
      walk_.recurrences[loop] = std::move(*recurrence);
      generic_.reset();
    }
    trip_ = 0;
    return true;
  }

  /// It takes effect at the end of the step.
  void record(Write write) {
    if (generic_) generic_->check_write(write.to);
    history_->write_later(std::move(write));
  }

  static std::shared_ptr<const Contents> share(Piece piece) { return std::make_shared<Contents>(1, piece); }

  Access access(const Span& span) const {
    const Location location = locate(program_, span.buffer, trip_);
    return {span.buffer, location, region_of(span).shifted(location.address)};
  }
  Access whole(BufferId buffer) const { return access(whole_span(program_, buffer)); }

  /// The elements of a buffer that lie below `outer`, and not below `inner`.
  Need need(const Access& buffer, const std::optional<Shape>& inner, const Shape& outer) {
    if (inner == outer) return {buffer.location};
    const Storage& storage = program_[buffer.buffer].storage;
    Key key;
    append(key, storage);
    for (const Shape& extents : {outer, inner.value_or(Shape{})}) {
      for (const std::int64_t extent : extents) append_wide(key, extent);
    }
    const auto [entry, is_new] = regions_.try_emplace(std::move(key));
    if (is_new) entry->second = regions_between(storage, inner, outer, store_.budget());
    return {buffer.location, entry->second};
  }

  /// What the host puts in a shard. Nothing else has been written yet, so padding that it skips is junk.
  Piece loaded(const Port& port, const Shard& shard) {
    const Storage& storage = program_[shard.buffer].storage;
    const Run tensor = store_.terms().input(port.name, port.type);
    const Label padding =
        padding_of(port) ? store_.terms().literal(port.pattern, element_bytes(storage.element)) : kJunk;
    Key recipe{Store::Host, word(tensor.term), word(padding.term), port.pattern.word};
    append(recipe, storage);
    append_wide(recipe, flat_index(port.type.shape, shard.origin));
    return store_.blob(recipe, element_bytes(storage.element), [&] {
      return lay_out(storage, store_.input(port.name, port.type), port.type.shape, shard.origin, padding,
                     store_.budget());
    });
  }

  Phase phase() const { return 2 * std::ssize(walk_.recurrences) + (generic_ ? 1 : 0); }

  /// Whether an assumption speaks of what this maker makes.
  bool assumes(Made::Maker maker) const {
    return assumed_.finite_scratch || (assumed_.finite_values && (maker == Made::Host || maker == Made::Arithmetic));
  }

  void note(Piece whole, Made made) {
    made.phase = phase();
    walk_.finite_values.add(whole.blob, std::move(made), store_);
  }

  static Storage halves(Bytes size) { return {kF16, {size / 2}, {size / 2}}; }

  void suspect(std::optional<std::size_t>& cause, const char* name, BufferId buffer, const Loss& loss) {
    if (cause || is_inductive()) return;
    cause = walk_.suspects.size();
    walk_.suspects.push_back(blame_loss(program_, *history_, name, step_, buffer, loss));
    store_.budget().keep(sizeof(Failure) + walk_.suspects.back().message.size());
  }

  /// Reads the bytes, and notes in `cause` what may have gone wrong with those that are needed.
  Contents read(const Access& from, const Need& needed, std::optional<std::size_t>& cause) {
    Contents contents;
    if (generic_) {
      contents = generic_->read(from);
    } else {
      history_->for_each_cell(from.location.memory, from.region, [&](const Cell& cell) {
        append(contents, is_inductive() ? own_piece(*history_, cell, from.location) : cell.piece);
        if (!walk_.suspects.empty() && !cause && cell.write) cause = (*history_)[*cell.write].suspect;
      });
    }
    if (is_placed(program_)) {
      if (const auto loss = find_clobbered_byte(needed, *history_, obligations_)) {
        suspect(cause, obligation::kAlias, from.buffer, *loss);
      }
    }
    return contents;
  }

  /// The same, if all the bytes of a span are needed. It must not be empty.
  Contents read(const Span& span, std::optional<std::size_t>& cause) {
    const Access from = access(span);
    const Region region = region_of(span);
    return read(from, {from.location, {&region, 1}}, cause);
  }

  /// The static rules have shown that the transfers of an exchange do not meet, so they may run one after another.
  void transfer(std::span<const Span> receivers, const Span& source) {
    if (is_empty(source)) return;
    Write write{.step = step_, .trip = trip_, .copied_from = access(source)};
    write.contents = std::make_shared<Contents>(read(source, write.suspect));
    for (const Span& receiver : receivers) {
      write.to = access(receiver);
      record(write);
    }
  }

  static void execute(const Repeat& /*repeat*/) {}
  static void execute(const End& /*end*/) {}
  void execute(const Copy& copy) { transfer({&copy.to, 1}, copy.from); }

  void execute(const Exchange& exchange) {
    for (const Send& send : exchange.sends) transfer(send.to, send.from);
  }

  void execute(const Fill& fill) {
    if (is_empty(fill.span)) return;
    const Piece pattern = label_fill(store_, program_, fill);
    if (assumes(Made::Fill)) note(pattern, {Made::Fill, halves(pattern.size)});
    record({step_, trip_, access(fill.span), share(pattern)});
  }

  void execute(const Opaque& call) {
    if (std::ranges::all_of(call.to, is_empty)) return;
    Write write{step_, trip_};
    std::vector<Contents> inputs(call.from.size());
    for (std::size_t source = 0; source < inputs.size(); ++source) {
      if (!is_empty(call.from[source])) inputs[source] = read(call.from[source], write.suspect);
    }
    const bool is_declared = find_kernel(program_.machine, call.name) != nullptr;
    const Piece results =
        is_declared ? label_formula(store_, program_, call, inputs) : label_opaque(store_, call, inputs, finite_);
    const auto is_whole = [](const Span& to) { return is_empty(to) || (to.offset | to.width | to.pitch) % 2 == 0; };
    const bool makes_halves =
        std::ranges::all_of(call.to, is_whole) && (!is_declared || store_.element_size(results.blob) == 2);
    if (assumes(Made::Opaque)) note(results, {Made::Opaque, makes_halves ? halves(results.size) : Storage{}});
    write.call_inputs = std::make_shared<std::vector<Contents>>(std::move(inputs));
    Bytes done = 0;
    for (const Span& to : call.to) {
      if (is_empty(to)) continue;
      write.to = access(to);
      write.contents = share(results.slice(done, to.rows * to.width));
      record(write);
      done += to.rows * to.width;
    }
  }

  void execute(const Call& call) {
    Write write{step_, trip_, whole(call.result)};
    std::vector<Contents> inputs;
    for (const BufferId buffer : inputs_of(call)) {
      const Access from = whole(buffer);
      const Shape extents = needed_extents(program_, call, inputs.size());
      const auto loss = find_lost_pattern(need(from, program_[buffer].storage.logical, extents), Pattern{}, *history_,
                                          store_, obligations_);
      // With finite scratch, one zero in each product is enough.
      if (loss && finite_ == Finite::Nothing) suspect(write.suspect, obligation::kPaddingSurvival, buffer, *loss);
      inputs.push_back(read(from, need(from, std::nullopt, extents), write.suspect));
    }
    if (call.kernel == Kernel::Div && program_.assumptions.finite_scratch) {
      const Labels divisors = store_.elements(inputs[1], element_bytes(kF16));
      walk_.is_vacuous = walk_.is_vacuous || std::ranges::count(divisors.runs(), Term::Zero, &Run::term) > 0;
    }
    const bool reads_f16 = program_[call.operands[0]].storage.element == kF16;
    if (assumed_.finite_scratch && reads_f16) {
      walk_.finite_values.note_cancelling(call, inputs, is_inductive(), store_);
    } else if (assumed_.finite_values) {
      walk_.finite_values.cancel_k_tail(program_, call, inputs, phase(), store_);
    }
    const Piece result = label_call(store_, program_, call, inputs, reads_f16 ? finite_ : Finite::Nothing);
    write.contents = share(result);
    write.call_inputs = std::make_shared<std::vector<Contents>>(std::move(inputs));
    if (const Made::Maker maker = call.kernel == Kernel::Pack ? Made::Pack : Made::Arithmetic; assumes(maker))
      note(result, {maker, program_[call.result].storage, 0, call.kernel, write.call_inputs});
    record(std::move(write));
  }

  /// Whether bytes of a buffer end with the pattern.
  Outcome check_pattern(BufferId buffer, const Need& needed, Pattern pattern) {
    const auto loss = find_lost_pattern(needed, pattern, *history_, store_, obligations_);
    if (!loss) return std::nullopt;
    return blamed([&] {
      return blame_loss(program_, *history_, obligation::kPaddingSurvival, std::nullopt, buffer, *loss,
                        to_text(pattern, program_[buffer].storage.element));
    });
  }

  Outcome check_padding(const Access& shard, Pattern pattern) {
    const Storage& storage = program_[shard.buffer].storage;
    return check_pattern(shard.buffer, need(shard, storage.logical, storage.physical), pattern);
  }

  Outcome check_kept(const Span& span) {
    const Region region = region_of(span);
    return check_pattern(span.buffer, {access(span).location, {&region, 1}}, Pattern{});
  }

  Outcome read_output(const Port& port) {
    Assembly tensor(port.type.shape, store_.budget());
    for (const Shard& shard : port.shards) {
      const Storage& storage = program_[shard.buffer].storage;
      const Access from = whole(shard.buffer);
      std::optional<std::size_t> cause;
      const Contents contents = read(from, need(from, std::nullopt, storage.logical), cause);
      Labels elements =
          gather(storage, store_.elements(contents, element_bytes(storage.element)), storage.logical, store_.budget());
      std::int64_t position = 0;
      for (const Run& run : elements.runs()) {
        if (store_.terms().has_junk(run.term)) {
          const Shape element = coordinates_of(storage.logical, position);
          return blamed([&] { return blame_junk(program_, walk_, store_, port, shard, element); });
        }
        position += run.count;
      }
      obligations_.count(obligation::kDefined);
      if (auto failure = padding_of(port) ? check_padding(from, port.pattern) : std::nullopt) return failure;
      tensor.add({shard.origin, storage.logical}, std::move(elements));
    }
    walk_.outputs[port.name] = tensor.finish();
    return std::nullopt;
  }

  Outcome check_parameter(const Port& port) {
    for (const Shard& shard : port.shards) {
      const Access from = whole(shard.buffer);
      if (auto failure = check_padding(from, port.pattern)) return failure;
      std::optional<std::size_t> cause;
      const Contents now = read(from, need(from, std::nullopt, program_[shard.buffer].storage.logical), cause);
      if (const Contents then{loaded(port, shard)}; now != then) {
        const Bytes size = element_bytes(port.type.element);
        const Labels before = store_.elements(then, size);
        const Labels after = store_.elements(now, size);
        if (before != after) {
          return blamed([&] { return blame_parameter(program_, *history_, store_, shard.buffer, before, after); });
        }
      }
      obligations_.count(obligation::kParameter);
    }
    return std::nullopt;
  }

  const TileProgram& program_;
  Assumptions assumed_;
  Finite finite_;
  Unrolling unrolling_;
  Store& store_;
  Obligations& obligations_;
  Walk& walk_;
  std::shared_ptr<History> history_;
  std::map<Key, std::vector<Region>> regions_;
  std::optional<std::size_t> step_;
  std::int64_t trip_ = 0;
  std::optional<GenericTrip> generic_;  ///< While one is being walked.
};

}  // namespace

Walk walk_tiles(const TileProgram& program, Assumptions assumed, Unrolling unrolling, Store& store,
                SolverCheck& solver_check) {
  Walk walk;
  Obligations obligations(solver_check);
  walk.failure = TileWalker(program, assumed, unrolling, store, obligations, walk).run();
  if (unrolling.kind == Unrolling::Induction) {
    store.budget().release(walk.history->footprint());
    walk.history.reset();
  }
  solver_check.settle();
  walk.obligations = obligations.met();
  return walk;
}

}  // namespace tileproof::smt
