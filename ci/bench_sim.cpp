// Times one simulated run of a model beside OpenBLAS's F32 GEMMs of the same shapes, on the same number of threads.
// Both the first run after loading and the best are compared with OpenBLAS's best. OPENBLAS_CORETYPE chooses its
// kernels.
#include <cblas.h>
#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cmath>
#include <thread>

#include "compiler/driver/pipeline.h"
#include "compiler/io/files.h"
#include "compiler/ir/text.h"
#include "compiler/plan/quantize.h"
#include "props/cases/values.h"
#include "sim/simulator.h"

namespace tileproof {
namespace {

constexpr int kRounds = 7;

template <typename Work>
double seconds(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

class HostGemm {
 public:
  HostGemm(const TensorType& left, const TensorType& result, std::int64_t trips)
      : k_(static_cast<int>(left.shape.back())),
        columns_(static_cast<int>(result.shape.back())),
        rows_(static_cast<int>(element_count(result.shape) / columns_)),
        trips_(trips),
        a_(std::int64_t{rows_} * k_, 0.25F),
        w_(std::int64_t{k_} * columns_, 0.03F),
        y_(std::int64_t{rows_} * columns_) {}

  void run() {
    for (std::int64_t trip = 0; trip < trips_; ++trip) {
      cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, rows_, columns_, k_, 1, a_.data(), k_, w_.data(), columns_,
                  0, y_.data(), columns_);
    }
  }

 private:
  int k_, columns_, rows_;
  std::int64_t trips_;
  std::vector<float> a_, w_, y_;
};

std::vector<HostGemm> host_gemms(const Graph& graph) {
  std::vector<HostGemm> gemms;
  std::vector<std::int64_t> trips{1};
  for (const Op& op : graph.ops) {
    if (op.kind == OpKind::Repeat) trips.push_back(trips.back() * op.trips);
    if (op.kind == OpKind::End) trips.pop_back();
    if (op.kind == OpKind::Matmul) gemms.emplace_back(graph[op.operands[0]].type, op.type, trips.back());
  }
  return gemms;
}

std::optional<int> parse_integer(std::string_view text) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end() ? std::optional(value) : std::nullopt;
}

void bench(const std::string& path, int threads, const std::string& target, std::optional<int> fp8_scale) {
  sim::use_simd_target(target);
  const Graph graph = parse_graph(read_file(path, FileKind::Text), path);
  std::vector<HostGemm> gemms = host_gemms(graph);
  if (gemms.empty()) throw InputError(fmt::format("{} has no matmul to compare with", path));
  openblas_set_num_threads(threads);

  TileProgram program;
  const double compiling = seconds([&] { program = compile(fp8_scale ? quantize(graph, *fp8_scale) : graph); });
  Tensors inputs;
  for (const Feed& feed : feeds_of(program)) inputs[feed.name] = draw_gaussian(feed, 0);
  std::optional<sim::Simulator> simulator;
  const double loading = seconds([&] { simulator.emplace(program, sim::Options{.threads = threads}).load(inputs); });

  // The two take turns, so that a change in the machine's load affects both.
  std::vector<double> runs;
  double multiplying = HUGE_VAL;
  for (int round = 0; round < kRounds; ++round) {
    if (round > 0) simulator->load(inputs);
    // OpenBLAS's threads spin for a while after a call, and would take cores from the simulator's.
    std::this_thread::sleep_for(std::chrono::milliseconds(threads > 1 ? 150 : 0));
    runs.push_back(seconds([&] { simulator->run(); }));
    multiplying = std::min(multiplying, seconds([&] { std::ranges::for_each(gemms, &HostGemm::run); }));
  }

  const double best = std::ranges::min(runs);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("model      {}, {} thread{}, best of {}\n", graph.name, threads, threads == 1 ? "" : "s", kRounds);
  if (fp8_scale) fmt::print("operands   FP8, scale {}\n", *fp8_scale);
  fmt::print("compile    {:.3f} s\n", compiling);
  fmt::print("load       {:.3f} s\n", loading);
  fmt::print("simd       {}\n", target);
  fmt::print("openblas   {:.4f} s  ({}, {} F32 GEMMs)\n", multiplying, openblas_get_corename(), gemms.size());
  fmt::print("first      {:.4f} s  ({:.2f} times that)\n", runs.front(), runs.front() / multiplying);
  fmt::print("best       {:.4f} s  ({:.2f} times that)\n", best, best / multiplying);
  fmt::print("peak RSS   {} MiB\n", usage.ru_maxrss / 1024);
}

}  // namespace
}  // namespace tileproof

int main(int argc, char** argv) try {
  const std::optional<int> threads = tileproof::parse_integer(argc == 4 || argc == 5 ? argv[2] : "");
  const std::optional<int> fp8_scale = tileproof::parse_integer(argc == 5 ? argv[4] : "");
  if (threads.value_or(0) < 1 || (argc == 5 && !fp8_scale)) {
    std::fputs("usage: bench_sim MODEL.graph THREADS best|SIMD_TARGET [FP8_SCALE]\n", stderr);
    return 2;
  }
  const std::string target = argv[3];
  tileproof::bench(argv[1], *threads, target == "best" ? tileproof::sim::simd_targets().front() : target, fp8_scale);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "bench_sim: %s\n", error.what());
  return 2;
}
