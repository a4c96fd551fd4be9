// A compiler that takes neither of our forms. A case for it holds a text of its own, which only it can run and shrink.
#pragma once

#include <span>

#include "props/oracles/check.h"

namespace tileproof {

struct ShrinkBudget;
struct Shrunk;

/// Its name, unless it is given another.
constexpr std::string_view kMlirPass = "mlir-opt";

class ForeignCompiler {
 public:
  virtual ~ForeignCompiler() = default;

  virtual const std::string& name() const = 0;

  /// Compiles the cases that this process will check next, which is quicker together. No verdict depends on it.
  virtual void prepare(std::span<const Case> cases) = 0;

  /// A case that it leaves as it is passes, with nothing fired.
  virtual Outcome check(const Case& content, const Verifier& verifier, const Watch& watch) const = 0;

  /// As `shrink` does for any other case.
  virtual Shrunk shrink(const Case& content, const Finding& finding, const Verifier& verifier,
                        const ShrinkBudget& budget) const = 0;

  /// Whether a result that is wrong on purpose is seen to be.
  virtual bool catches_canary(const Verifier& verifier) const = 0;
};

}  // namespace tileproof
