// Memory that a process shares with those that it forks afterwards.
#pragma once

#include <sys/mman.h>

#include <memory>

#include "props/process/system.h"

namespace tileproof {

template <typename T>
using Shared = std::shared_ptr<T>;

template <typename T>
Shared<T> make_shared_memory() {
  static_assert(std::is_trivially_destructible_v<T>);
  void* memory = mmap(nullptr, sizeof(T), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) fail_to("map shared memory");
  return Shared<T>(new (memory) T{}, [](T* object) { munmap(object, sizeof(T)); });
}

}  // namespace tileproof
