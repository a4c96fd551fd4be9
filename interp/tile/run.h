// The memory of a running tile program, and what each step does to it.
#pragma once

#include "compiler/ir/formula.h"
#include "interp/kernels/kernels.h"
#include "interp/tile/address_map.h"
#include "interp/tile/tile_interpreter.h"

namespace tileproof::interp {

/// Nothing here checks a rule: the program must have no static fault. It and the map must outlive the run.
class Run {
 public:
  /// Memory as it is before the first step: junk, and what the host has written.
  Run(const TileProgram& program, const AddressMap& map, const Tensors& inputs, JunkPattern junk);

  void execute(const Step& step, std::int64_t trip);

  Operand operand(BufferId buffer, std::int64_t trip = 0);

  /// What the host would read now.
  HostTensor output(const Port& port);

  /// Valid until the next call is bound or executed.
  const Frame& bind(const Call& call, std::int64_t trip);

  /// The first junk byte that the call would read for this element of its result. If it is opaque, that is for any.
  std::optional<Place> junk_source(const Opaque& call, std::int64_t trip, std::int64_t element = 0) const;

  bool broke_assumption() const { return broke_assumption_; }
  std::int64_t saturated() const { return saturated_; }

 private:
  void load(const Port& port, const HostTensor& tensor);
  void fill(const Span& span, Pattern value, std::int64_t trip);
  void mix(const Opaque& call, std::int64_t trip);
  void compute(const Opaque& call, const Formula& formula, std::int64_t trip);
  void move(const Span& to, const Span& from, std::int64_t trip);
  void call(const Call& call, std::int64_t trip);

  const TileProgram& program_;
  const AddressMap& map_;
  std::vector<std::uint8_t> bytes_;  ///< By position.
  std::vector<std::uint8_t> junk_;
  Frame frame_;
  bool broke_assumption_ = false;
  std::int64_t saturated_ = 0;
};

/// The most host memory that a run needs: each byte and its shadow, the outputs, and the working space of one step.
Bytes run_host_bytes(const TileProgram& program, const AddressMap& map);

/// Writes the logical elements of a shard of `tensor` to the bytes of a buffer.
void write_shard(const HostTensor& tensor, const Shape& origin, const Storage& storage, std::uint8_t* bytes);

}  // namespace tileproof::interp
