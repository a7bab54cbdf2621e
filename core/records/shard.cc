#include "core/records/shard.h"

#include <zlib.h>

namespace robustnn {

uint32_t Shard::Hash(std::string_view id) {
  // The checksums of similar ids differ in regular ways, which the multiplication scatters.
  constexpr uint32_t kGoldenRatio = 2'654'435'769;
  return static_cast<uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(id.data()), id.size())) * kGoldenRatio;
}

}  // namespace robustnn
