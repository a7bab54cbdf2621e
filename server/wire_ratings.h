#ifndef ROBUSTNN_SERVER_WIRE_RATINGS_H_
#define ROBUSTNN_SERVER_WIRE_RATINGS_H_

#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "core/sparse/ratings.h"
#include "robustnn/v1/vectors.pb.h"
#include "server/admission_gate.h"

namespace robustnn::server {

// Translates sparse vectors to and from the engine's types, which checks the values.

// The result views `named`.
absl::StatusOr<std::vector<Rating>> ReadRatings(const google::protobuf::Map<std::string, float>& named);

// Each rating repeats its item's name, and takes the memory for that from `pass`. `field` is for an error.
absl::StatusOr<SparseRows> ReadSparse(const v1::SparseVectors& sparse, std::string_view field, Pass& pass);

// Appends rows to a message, which must outlive this.
class SparseWriter {
 public:
  explicit SparseWriter(v1::SparseVectors& out) : out_(out) {}

  void Add(std::span<const Rating> ratings);

 private:
  v1::SparseVectors& out_;
  absl::flat_hash_map<std::string, uint32_t> numbers_;
};

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_WIRE_RATINGS_H_
