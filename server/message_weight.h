#ifndef ROBUSTNN_SERVER_MESSAGE_WEIGHT_H_
#define ROBUSTNN_SERVER_MESSAGE_WEIGHT_H_

#include <cstddef>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/io/zero_copy_stream.h"

namespace robustnn::server {

// Two bytes of protobuf can parse into a hundred times as many, and the parser has no limit on that.
// This walks the `bytes` of an encoded `type`, and estimates what its objects and their counterparts
// in the engine would take, beside the contents of strings. It stops once that is past `enough`.
// INVALID_ARGUMENT if the framing is broken, or a list is longer or the nesting deeper than in any valid request.
absl::StatusOr<size_t> WeighMessage(google::protobuf::io::ZeroCopyInputStream& input, size_t bytes,
                                    const google::protobuf::Descriptor& type, size_t enough);

// The refusal of bytes that are not a `type`.
absl::Status Malformed(const google::protobuf::Descriptor& type);

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_MESSAGE_WEIGHT_H_
