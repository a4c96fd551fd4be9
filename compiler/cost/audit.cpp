#include "compiler/cost/audit.h"

#include <charconv>
#include <sstream>

#include "compiler/kernels/costs.h"
#include "compiler/kernels/fill.h"
#include "compiler/kernels/transfer.h"

namespace tileproof {
namespace {

/// `3x3584B` is 3 and 3584.
Shape numbers_of(std::string_view shape) {
  Shape numbers;
  for (const char* at = shape.begin(); at < shape.end(); ++at) {
    at = std::from_chars(at, shape.end(), numbers.emplace_back()).ptr;
    if (at == shape.end() || *at != 'x') break;
  }
  return numbers;
}

/// By the functions that selection, planning and the timeline use. Nothing for a kernel that the machine lacks.
std::optional<Cycles> model_of(const AuditPoint& point) {
  const Shape n = numbers_of(point.shape);
  if (point.kernel == "fill") return fill_cycles(Span{.width = n.back(), .rows = n.size() == 1 ? 1 : n[0]});
  if (point.kernel == "gemm_f16") return gemm_cycles(kF16, n[0], n[1], n[2]);
  if (point.kernel == "reduce_add") return reduce_cycles(n[0], n[1]);
  if (point.kernel == "add") return add_cycles(n[0], n[1]);
  if (point.kernel == "gemm_f8") return gemm_cycles(kF8, n[0], n[1], n[2]);
  if (point.kernel == "gelu_f16") return gelu_cycles(n[0]);
  if (point.kernel == "gelu_f8") return producer_cycles(Kernel::Gelu, dense_storage(kF8, n));
  // Buffers are 8-aligned here, so the kernel for rows that are not is never called.
  if (point.kernel == "bias_gelu_f16" && !point.shape.ends_with("aligned"))
    return producer_cycles(Kernel::BiasGelu, dense_storage(kF16, n));
  if (point.kernel == "bias_gelu_f8") return producer_cycles(Kernel::BiasGelu, dense_storage(kF8, n));
  if (point.kernel == "layernorm") return producer_cycles(Kernel::LayerNorm, dense_storage(kF16, n));
  if (point.kernel == "softmax") return softmax_cycles(n[0], n[1], round_up(n[1], 64), point.shape.ends_with("split"));
  if (point.kernel == "cast_f16_f8")
    return cast_cycles({kF8, n, {n[0], round_up(n[1], 32)}, {OrderKind::AmpLeft}}, dense_storage(kF16, n));
  if (point.kernel == "exchange") return scheduled_exchange_cycles(n[0]);
  return std::nullopt;
}

}  // namespace

std::vector<AuditPoint> audit_costs() {
  std::vector<AuditPoint> points;
  std::istringstream lines{std::string(kHardwareMeasurements)};
  for (std::string line; std::getline(lines, line);) {
    std::istringstream fields(line);
    AuditPoint point;
    for (std::string* field : {&point.kernel, &point.variant, &point.shape}) std::getline(fields, *field, ',');
    // Comments and the heading have no number here.
    if (!(fields >> point.hardware)) continue;
    if (const auto model = model_of(point)) {
      point.model = *model;
      points.push_back(std::move(point));
    }
  }
  return points;
}

}  // namespace tileproof
