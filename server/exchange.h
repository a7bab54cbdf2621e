#ifndef ROBUSTNN_SERVER_EXCHANGE_H_
#define ROBUSTNN_SERVER_EXCHANGE_H_

#include <cstddef>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "google/protobuf/message.h"

namespace robustnn::server {

// One request, still in its transport's encoding, and the place for its reply. The methods are
// called in this order, each at most once, from one thread.
class Exchange {
 public:
  virtual ~Exchange() = default;

  virtual size_t request_bytes() const = 0;

  // Estimates what Parse would allocate beside the request's own bytes, without allocating it. It may
  // stop counting once it is past `enough`. INVALID_ARGUMENT if the request cannot be a `type`.
  virtual absl::StatusOr<size_t> Weigh(const google::protobuf::Descriptor& type, size_t enough) = 0;

  // Frees the encoded request. INVALID_ARGUMENT if it is malformed.
  virtual absl::Status Parse(google::protobuf::Message& request) = 0;

  virtual absl::Status Reply(const google::protobuf::Message& response) = 0;
};

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_EXCHANGE_H_
