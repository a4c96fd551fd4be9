// The cycle model beside every hardware measurement of a kernel that it has.
#pragma once

#include <string_view>

#include "compiler/ir/tensor.h"

namespace tileproof {

/// The text of `hardware.csv`.
extern const std::string_view kHardwareMeasurements;

struct AuditPoint {
  std::string kernel{};
  std::string variant{};
  std::string shape{};
  Cycles hardware = 0;
  Cycles model = 0;
};

inline double error_percent(const AuditPoint& point) {
  return 100 * static_cast<double>(point.model - point.hardware) / static_cast<double>(point.hardware);
}

std::vector<AuditPoint> audit_costs();

}  // namespace tileproof
