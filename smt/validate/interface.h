// The ports of a program, in either form.
#pragma once

#include "compiler/ir/program.h"

namespace tileproof::smt {

struct PortType {
  Role role{};
  TensorType type{};
  std::optional<bool> zero_padding{};  ///< A graph has no padding, and so says nothing of it.
  Pattern pattern{};                   ///< Of the padding, if it is neither junk nor zero.
};

struct Interface {
  std::map<std::string, PortType> inputs{};  ///< Inputs and parameters.
  std::map<std::string, PortType> outputs{};
  Assumptions assumptions{};
};

Interface interface_of(const Program& program);

/// Why equal outputs would not make `after` a refinement of `before`, assumptions aside. Either may have or lack
/// the inputs in `constants`.
std::optional<std::string> interface_difference(const Interface& before, const Interface& after,
                                                const Tensors& constants = {});

}  // namespace tileproof::smt
