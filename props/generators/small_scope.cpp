#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "compiler/ir/attempt.h"
#include "compiler/ir/text.h"
#include "props/generators/families.h"

namespace tileproof {
namespace {

constexpr int kLongest = 3;

/// A program is the prologue, up to three lines of the alphabet, and the epilogue.
struct Scope {
  std::string_view prologue;
  std::vector<std::string_view> alphabet;
  std::string_view epilogue;
};

const Scope& scope_of(bool of_graphs) {
  static const Scope tiles{
      "program small\nmachine tiles=2\nbuffer x tile=0 f16[16]\nbuffer y tile=0 f16[16]\nbuffer t tile=0 f16[8]\n"
      "buffer far tile=1 f16[16]\nview low of=y offset=0 f16[8]\nview high of=x offset=16 f16[8]\n"
      "input x\ninput y\ninput far\n",
      {"fill y[0:8]",
       "fill y[8:16]",
       "fill y[16:24]",
       "fill y[24:32]",
       "fill y[8:16, rows=2, pitch=16]",
       "fill low[8:16]",
       "fill t[0:16]",
       "fill x[8:16]",
       "copy y[0:8] <- x[0:8]",
       "copy y[8:16] <- x[8:16]",
       "copy y[16:24] <- x[16:24]",
       "copy y[8:16] <- y[0:8]",
       "copy y[16:24] <- y[8:16]",
       "copy x[8:16] <- y[8:16]",
       "copy t[0:16] <- x[0:16]",
       "copy t[0:16] <- y[16:32]",
       "copy y[0:16] <- t[0:16]",
       "copy y[16:32] <- t[0:16]",
       "reduce t <- low, high",
       "reduce low <- t, high",
       "gelu low <- low",
       "exchange {\nsend y[8:16] <- far[0:8]\n}",
       "exchange {\nsend far[0:8] <- y[0:8]\nsend far[8:16] <- y[8:16]\n}",
       "repeat 2 {\nadd y <- y, x\nfill x[8:16]\n}"},
      "output y\noutput far\n"};
  // `@` is the value before.
  static const Scope graphs{
      "graph small\nmachine tiles=4\ninput v0 f16[3,20] split=[2,1]\nparam w f16[20,20]\nparam b f16[20]\n",
      {"copy @ order=amp_left split=[1,2]", "copy @ order=amp_right tiles=[3]", "copy @ split=[3,1]", "transpose @",
       "slice @ start=[1,1] step=[1,2]", "pad @ before=[0,1]", "reshape @ shape=[5,12]", "concat @, @ axis=0", "gelu @",
       "add @, b", "matmul @, w grid=1x2x2", "sum @ axis=0", "cast @ to=f32", "cast @ to=f8 order=amp_left",
       "layernorm @, b, b"},
      "output @\n"};
  return of_graphs ? graphs : tiles;
}

std::string with_operand(std::string_view line, int value) {
  return boost::replace_all_copy(std::string(line), "@", fmt::format("v{}", value));
}

}  // namespace

std::uint64_t small_scope_size(bool of_graphs) {
  std::uint64_t size = 0;
  for (int length = 0; length < kLongest; ++length) size = (size + 1) * scope_of(of_graphs).alphabet.size();
  return size;
}

std::optional<Program> small_scope_program(bool of_graphs, std::uint64_t index) {
  const Scope& scope = scope_of(of_graphs);
  std::string text(scope.prologue);
  int lines = 0;
  // The digits of index + 1 in bijective numeration, which has one number for every non-empty word.
  for (std::uint64_t rest = index + 1; rest > 0; rest = (rest - 1) / scope.alphabet.size(), ++lines) {
    if (of_graphs) text += fmt::format("v{} = ", lines + 1);
    text += with_operand(scope.alphabet[(rest - 1) % scope.alphabet.size()], lines) + '\n';
  }
  return unless_refused([&] { return parse_program(text + with_operand(scope.epilogue, lines)); });
}

std::string small_scope_bounds(bool of_graphs) {
  const std::size_t letters = scope_of(of_graphs).alphabet.size();
  return of_graphs
             ? fmt::format("every well-typed chain of up to {} of {} operations on an f16[3,20]", kLongest, letters)
             : fmt::format("every safe sequence of up to {} of {} steps over four small buffers and two views",
                           kLongest, letters);
}

}  // namespace tileproof
