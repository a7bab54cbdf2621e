#ifndef ROBUSTNN_CORE_INDEX_REFILL_H_
#define ROBUSTNN_CORE_INDEX_REFILL_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "core/index/point_set.h"

namespace robustnn {

// Puts a collection's points back into the rows that a saved index has for them. Graphs depend only on
// the codes, so a row is right for any point that has its id and its code, whatever was written since.
class Refill {
 public:
  Refill(std::vector<std::string> ids, Coding coding);

  // Returns whether the point took a row. Each id may be offered once.
  bool Place(const HashedId& id, VectorsView vector, const EncodedPayload& payload);

  // The points, and the rows that were taken. Searches pass through the others, which get the
  // vectors that their codes stand for.
  std::pair<PointSet, RowSet> Finish() &&;

 private:
  PointSet points_;
  RowSet placed_;
  std::vector<EncodedPayload> payloads_;  // Empty until a point has one.
  std::vector<float> values_;
  std::vector<uint8_t> code_;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_INDEX_REFILL_H_
