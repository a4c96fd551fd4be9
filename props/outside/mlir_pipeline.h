// An `mlir-opt` with its passes, as the pass under test.
#pragma once

#include "props/oracles/foreign_compiler.h"
#include "props/outside/mlir_opt.h"

namespace tileproof {

/// One text in the generic form, as the tool reads it and as the passes leave it.
struct MlirRun {
  MlirAnswer before{};
  MlirAnswer after{};

  bool is_unchanged() const;
};

/// Each text in the generic form, with no passes. The texts are functions, with no module around them.
std::vector<MlirAnswer> read_all(const MlirOpt& tool, std::span<const std::string> texts);

/// One for each such text, up to the first on which the passes hang.
std::vector<MlirRun> run_both_ways(const MlirOpt& tool, std::span<const std::string> texts);

class MlirPipeline : public ForeignCompiler {
 public:
  MlirPipeline(std::string name, MlirOpt tool) : name_(std::move(name)), tool_(std::move(tool)) {}

  const std::string& name() const override { return name_; }
  void prepare(std::span<const Case> cases) override;
  Outcome check(const Case& content, const Verifier& verifier, const Watch& watch) const override;
  Shrunk shrink(const Case& content, const Finding& finding, const Verifier& verifier,
                const ShrinkBudget& budget) const override;
  bool catches_canary(const Verifier& verifier) const override;

  const MlirOpt& tool() const { return tool_; }

  /// `content` gives the claim. A finding shows the generic form, and its lines are lines of that.
  Outcome judge(const MlirRun& run, const Case& content, Verifier verifier, const Watch& watch = {}) const;

 private:
  std::string name_;
  MlirOpt tool_;
  std::map<std::string, MlirRun> prepared_;  ///< By text.
};

}  // namespace tileproof
