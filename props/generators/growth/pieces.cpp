// Cuts a small program out of one of any size, without copying the whole.
#include "compiler/kernels/steps.h"
#include "props/generators/draw.h"
#include "props/generators/edits/slices.h"
#include "props/generators/growth/tile_editor.h"

namespace tileproof {
namespace {

class Cutter {
 public:
  Cutter(const TileProgram& whole, std::int64_t most) : whole_(whole), left_(most) {}

  /// The step, and then outwards: its neighbours, and those that share a buffer with what has been taken.
  std::map<std::size_t, Step> steps_around(std::size_t site, std::size_t send) && {
    if (const auto sends = sends_of(whole_.steps[site]); !sends.empty())
      roots_.insert(resolve(whole_, sends[send % sends.size()].from.buffer).root);
    consider(site, true);
    const std::size_t neighbours = draw::one_of({0, 1, 1, 2});
    for (std::size_t away = 1; left_ > 0 && (away <= site || site + away < whole_.steps.size()); ++away) {
      if (site + away < whole_.steps.size()) consider(site + away, away <= neighbours);
      if (away <= site) consider(site - away, away <= neighbours);
    }
    return std::move(taken_);
  }

 private:
  bool shares(const Span& span) const { return roots_.contains(resolve(whole_, span.buffer).root); }

  void consider(std::size_t index, bool anyway) {
    constexpr std::size_t kFewSends = 4;
    const Step& step = whole_.steps[index];
    if (is_loop_marker(step)) return;
    if (const auto* exchange = std::get_if<Exchange>(&step)) {
      Exchange part;
      for (const Send& send : exchange->sends) {
        const bool is_related =
            shares(send.from) || std::ranges::any_of(send.to, [&](const Span& to) { return shares(to); });
        if ((is_related && (left_ > std::ssize(part.sends) || part.sends.empty())) ||
            (anyway && exchange->sends.size() <= kFewSends))
          part.sends.push_back(send);
      }
      if (!part.sends.empty() || (anyway && exchange->sends.empty())) take(index, part, std::ssize(part.sends));
      return;
    }
    for_each_access(whole_, step, [&](const Span& span, bool /*is_write*/) { anyway = anyway || shares(span); });
    if (anyway) take(index, step, 1);
  }

  void take(std::size_t index, Step step, std::int64_t count) {
    for_each_mention(step, [&](const BufferId& id) { roots_.insert(resolve(whole_, id).root); });
    taken_[index] = std::move(step);
    left_ -= count;
  }

  const TileProgram& whole_;
  std::int64_t left_;
  std::set<BufferId> roots_;
  std::map<std::size_t, Step> taken_;
};

}  // namespace

void cut_around_site(TileEditor& editor, const TileProgram& whole, std::int64_t most) {
  const std::map<std::size_t, Step> taken = Cutter(whole, most).steps_around(editor.site, editor.send);
  TileProgram piece{whole.name, whole.machine};
  std::map<BufferId, BufferId> renamed;
  const std::function<void(BufferId&)> bring = [&](BufferId& id) {
    if (!renamed.contains(id)) {
      Buffer buffer = whole[id];
      if (buffer.view) bring(buffer.view->parent);
      renamed[id] = add_buffer(piece, std::move(buffer));
    }
    id = renamed.at(id);
  };
  for (std::size_t index = 0, site = editor.site; index < whole.steps.size(); ++index) {
    const Step& step = whole.steps[index];
    if (index == site) editor.site = piece.steps.size();
    if (taken.contains(index)) {
      for_each_mention(piece.steps.emplace_back(taken.at(index)), bring);
    } else if (std::holds_alternative<End>(step) && std::holds_alternative<Repeat>(piece.steps.back())) {
      piece.steps.pop_back();
    } else if (is_loop_marker(step)) {
      piece.steps.push_back(step);
    }
  }
  if (piece.buffers.empty()) throw InputError("the piece is empty");
  editor.site = std::min(editor.site, piece.steps.size() - 1);

  for (const auto ports : {&TileProgram::inputs, &TileProgram::outputs}) {
    for (const Port& port : whole.*ports) {
      for (const Shard& shard : port.shards) {
        if (renamed.contains(shard.buffer))
          (piece.*ports)
              .push_back({port.role, {}, {}, {{renamed.at(shard.buffer)}}, port.zero_padding, {}, port.pattern});
      }
    }
    split_ports(piece, piece.*ports);
  }
  // The host writes what the steps that are left out wrote, and reads what they read.
  std::set<BufferId> fed;
  editor.to_observe.clear();
  for (std::size_t index = 0; index < whole.steps.size(); ++index) {
    if (taken.contains(index) && taken.at(index) == whole.steps[index]) continue;
    for_each_access(whole, whole.steps[index], [&](const Span& span, bool is_write) {
      const auto root = renamed.find(resolve(whole, span.buffer).root);
      if (root != renamed.end()) (is_write ? fed : editor.to_observe).insert(root->second);
    });
  }
  feed(piece, fed);
  const std::set<BufferId> inputs = roots_of(piece, piece.inputs);
  std::erase_if(editor.to_observe,
                [&](BufferId root) { return inputs.contains(root) && !fed.contains(root) && draw::percent(80); });
  for (const Span& span : accesses(piece, piece.steps[editor.site]).writes) {
    if (piece.outputs.empty() || draw::percent(50)) editor.to_observe.insert(resolve(piece, span.buffer).root);
  }
  editor.program = std::move(piece);
}

}  // namespace tileproof
