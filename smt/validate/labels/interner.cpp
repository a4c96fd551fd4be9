#include "smt/validate/labels/interner.h"

namespace tileproof::smt {
namespace {

std::uint32_t hash_of(std::span<const std::uint32_t> key) {
  std::uint64_t hash = key.size();
  for (std::size_t at = 0; at < key.size(); at += 2) {
    const std::uint64_t next = at + 1 < key.size() ? key[at + 1] : 0;
    hash = (hash + (next << 32 | key[at])) * 0x9E3779B97F4A7C15;
    hash ^= hash >> 32;
  }
  return static_cast<std::uint32_t>(hash * 0x9E3779B97F4A7C15 >> 32);
}

}  // namespace

std::uint32_t Interner::intern(std::span<const std::uint32_t> key) {
  budget_.tick(1 + key.size() / 16);
  if (2 * size() >= slots_.size()) grow();
  const std::uint32_t hash = hash_of(key);
  const std::size_t mask = slots_.size() - 1;
  std::size_t at = hash & mask;
  for (; slots_[at].number != kFree; at = (at + 1) & mask) {
    if (slots_[at].hash == hash && std::ranges::equal(this->key(slots_[at].number), key)) return slots_[at].number;
  }
  // The memory limit also keeps the numbers far below 2^31.
  budget_.keep(key.size_bytes() + sizeof(std::size_t) + 4 * sizeof(Slot));
  slots_[at] = {hash, static_cast<std::uint32_t>(size())};
  words_.insert(words_.end(), key.begin(), key.end());
  starts_.push_back(words_.size());
  return slots_[at].number;
}

void Interner::grow() {
  std::vector<Slot> slots(std::max<std::size_t>(64, 2 * slots_.size()));
  const std::size_t mask = slots.size() - 1;
  for (const Slot& slot : slots_) {
    if (slot.number == kFree) continue;
    std::size_t at = slot.hash & mask;
    while (slots[at].number != kFree) at = (at + 1) & mask;
    slots[at] = slot;
  }
  slots_ = std::move(slots);
}

}  // namespace tileproof::smt
