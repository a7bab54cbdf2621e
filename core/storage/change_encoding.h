#ifndef ROBUSTNN_CORE_STORAGE_CHANGE_ENCODING_H_
#define ROBUSTNN_CORE_STORAGE_CHANGE_ENCODING_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/records/shard.h"
#include "core/runtime/cancellation.h"
#include "core/storage/change.h"

// Points and changes as the bytes that stores keep. A point's record is
//   element type:1, dimension:4 (or bytes, if sparse), the vector, the payload
namespace robustnn {

template <class Number>
std::string BigEndian(Number number) {
  std::string bytes;
  for (size_t i = sizeof(Number); i-- > 0;) bytes.push_back(static_cast<char>(number >> (8 * i)));
  return bytes;
}

// Reads the start of `bytes`.
template <class Number>
Number FromBigEndian(std::string_view bytes) {
  Number number = 0;
  for (const char byte : bytes.substr(0, sizeof(Number))) number = (number << 8) | static_cast<uint8_t>(byte);
  return number;
}

absl::Status MalformedRecord(std::string_view key);

// What comes before the vector in a point's record.
std::string PointShape(const PointBatch& points, size_t row);
std::string EncodePoint(const PointBatch& points, size_t row);
// Adds to `points`, whose first point gives it its type and dimension.
absl::Status DecodePoint(std::string_view id, std::string_view record, PointBatch& points);

std::string EncodeChange(const Change& change);
// Leaves out the ids that `shard` does not hold, which may be all. DATA_LOSS if the bytes are no change.
absl::StatusOr<Change> DecodeChange(std::string_view bytes, Shard shard);

using ChangeSink = std::function<void(Change)>;

// Turns one collection's records into upserts of bounded size.
class PointReplay {
 public:
  // `cancellation` must outlive it.
  PointReplay(CollectionKey key, ChangeSink sink, const Cancellation& cancellation)
      : key_(key), sink_(std::move(sink)), cancellation_(cancellation) {}

  // CANCELLED or DATA_LOSS.
  absl::Status Add(std::string_view id, std::string_view record);
  // Call it after the last.
  void Flush();

 private:
  const CollectionKey key_;
  const ChangeSink sink_;
  const Cancellation& cancellation_;
  PointBatch points_;
  size_t bytes_ = 0;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_STORAGE_CHANGE_ENCODING_H_
