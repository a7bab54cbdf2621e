#ifndef ROBUSTNN_CORE_RECORDS_SHARD_H_
#define ROBUSTNN_CORE_RECORDS_SHARD_H_

#include <cstdint>
#include <string_view>

namespace robustnn {

// One of `count` equal ranges of the ids' hashes.
struct Shard {
  // It is stored, and must never change.
  static uint32_t Hash(std::string_view id);
  static uint32_t IndexOf(std::string_view id, uint32_t count) { return (uint64_t{Hash(id)} * count) >> 32; }

  bool Holds(std::string_view id) const { return count == 1 || IndexOf(id, count) == index; }
  bool operator==(const Shard&) const = default;

  uint32_t index = 0;
  uint32_t count = 1;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_RECORDS_SHARD_H_
