// The CPU time and the peak of the heap of each stage, on a program and on one of ten times its size.
#include <fmt/format.h>
#include <malloc.h>

#include <atomic>
#include <cstdlib>
#include <ctime>

#include "compiler/ir/text.h"
#include "compiler/plan/quantize.h"
#include "props/oracles/check.h"

namespace {

// NOLINTBEGIN(cppcoreguidelines-avoid-non-const-global-variables): operator new has nowhere else to count.
std::atomic<std::size_t> heap_bytes;
std::atomic<std::size_t> peak_bytes;
// NOLINTEND(cppcoreguidelines-avoid-non-const-global-variables)

}  // namespace

void* operator new(std::size_t size) {
  void* memory = std::malloc(size);
  if (memory == nullptr) throw std::bad_alloc();
  if (const std::size_t now = heap_bytes += malloc_usable_size(memory); now > peak_bytes) peak_bytes = now;
  return memory;
}

[[gnu::noinline]] void operator delete(void* memory) noexcept {
  heap_bytes -= malloc_usable_size(memory);
  std::free(memory);
}

void operator delete(void* memory, std::size_t /*size*/) noexcept { operator delete(memory); }

namespace tileproof {
namespace {

/// A deeper model on the same machine.
Program layers(int scale) {
  std::string text = "graph layers\nmachine tiles=16\ninput h0 f16[24,40]\n";
  for (int layer = 1; layer <= 24 * scale; ++layer) {
    text += fmt::format(
        "param w{0} f16[40,40]\nparam b{0} f16[40]\np{0} = matmul h{1}, w{0}\n"
        "s{0} = add p{0}, b{0}\nh{0} = gelu s{0}\n",
        layer, layer - 1);
  }
  return quantize(parse_graph(text + fmt::format("output h{}\n", 24 * scale)), -2);
}

/// A wider model on a larger machine.
Program tiles(int scale) {
  return parse_graph(
      fmt::format("graph tiles\nmachine tiles={}\ninput x f16[{},136]\nparam w0 f16[136,200]\nparam w1 f16[200,136]\n"
                  "h = matmul x, w0\ng = gelu h\ny = matmul g, w1\noutput y\n",
                  147 * scale, 729 * scale));
}

/// More buffers on one tile: one half lives to the end, and the other for a few steps.
Program buffers(int scale) {
  std::string text = "program buffers\nbuffer x tile=0 f16[8]\ninput x\n";
  for (int index = 0; index < 2000 * scale; ++index) {
    text += fmt::format(
        "buffer t{0} tile=0 f16[8]\nbuffer y{0} tile=0 f16[8]\nfill t{0}[8:16]\n"
        "copy t{0}[0:8] <- x[0:8]\ngelu y{0} <- t{0}\noutput y{0}\n",
        index);
  }
  return parse_tile_program(text);
}

struct Cost {
  std::string stage;
  double seconds;
  double megabytes;
};

void require_pass(const Outcome& outcome) {
  if (outcome.result != Result::Pass) throw InternalError(outcome.reason + outcome.finding.headline);
}

std::vector<Cost> measure(Program program) {
  std::vector<Cost> costs;
  const auto stage = [&](const std::string& name, const auto& work) {
    const std::size_t before = peak_bytes = heap_bytes.load();
    const std::clock_t start = std::clock();
    work();
    costs.push_back({name, static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC,
                     static_cast<double>(peak_bytes - before) / 1e6});
  };
  Program lowered = program;
  const CompileOptions options{.allowed = {.finite_values = true}};
  for (const Pass& pass : choose_pipeline(options, std::holds_alternative<Graph>(program))) {
    stage(pass.name, [&] { program = pass.run(std::move(program), {options.allowed}); });
    if (pass.stage == Stage::Lower) lowered = program;
  }
  std::string text;
  stage("printer", [&] { text = to_text(program); });
  stage("parser", [&] { parse_program(text); });

  Verifier verifier;
  verifier.trials = 1;
  Case content{.program = lowered};
  stage("interpreter", [&] { require_pass(check_case(content, verifier)); });
  verifier.trials = 0;
  content.validate = true;
  content.passes = {"place"};
  stage("prover, of place", [&] { require_pass(check_case(content, verifier)); });
  return costs;
}

void compare(std::string_view name) {
  const std::map<std::string_view, Program (*)(int)> families{
      {"layers", layers}, {"tiles", tiles}, {"buffers", buffers}};
  if (!families.contains(name)) throw InputError("usage: bench_scaling layers|tiles|buffers");
  const std::vector<Cost> usual = measure(families.at(name)(1));
  const std::vector<Cost> large = measure(families.at(name)(10));
  fmt::print("\n{:<20}{:>9}{:>9}{:>7}{:>9}{:>9}{:>7}\n", name, "CPU s", "at 10x", "ratio", "MB", "at 10x", "ratio");
  for (std::size_t index = 0; index < usual.size(); ++index) {
    const Cost& a = usual[index];
    const Cost& b = large[index];
    fmt::print("{:<20}{:9.4f}{:9.4f}{:7.1f}{:9.2f}{:9.2f}{:7.1f}\n", a.stage, a.seconds, b.seconds,
               b.seconds / std::max(a.seconds, 1e-6), a.megabytes, b.megabytes,
               b.megabytes / std::max(a.megabytes, 1e-6));
  }
}

}  // namespace
}  // namespace tileproof

int main(int argc, char** argv) {
  try {
    tileproof::compare(argc == 2 ? argv[1] : "");
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
