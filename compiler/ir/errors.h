#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>

namespace tileproof {

/// The user's mistake: a malformed file, a wrong option, a model that the machine cannot hold.
struct InputError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A well-formed program that needs more SRAM than a tile has.
struct DoesNotFit : InputError {
  using InputError::InputError;
};

/// Our mistake: a broken invariant.
struct InternalError : std::logic_error {
  using std::logic_error::logic_error;
};

/// Why a program is not well formed, and which of its statements is to blame.
struct Defect {
  enum class Site { Machine, Buffer, Input, Output, Step, Op };
  Site site;
  std::size_t index;
  std::string cause;
};

}  // namespace tileproof
