#ifndef ROBUSTNN_SERVER_WIRE_PAYLOAD_H_
#define ROBUSTNN_SERVER_WIRE_PAYLOAD_H_

#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/records/filter.h"
#include "core/records/payload.h"
#include "robustnn/v1/payload.pb.h"
#include "server/admission_gate.h"

// Translates payload.proto to and from the engine's types. Only the shape on the wire is checked here,
// with INVALID_ARGUMENT naming the field; the engine checks values and sizes.
namespace robustnn::server {

using WireFields = google::protobuf::Map<std::string, v1::Value>;

// An error's message continues the name of `fields`, so the caller must put that in front.
absl::StatusOr<Payload> ReadPayload(const WireFields& fields);

// Takes the memory that `out` will need from `pass`, and writes nothing if it cannot.
absl::Status WritePayload(std::string_view encoded, Pass& pass, WireFields& out);

absl::StatusOr<Filter> ReadFilter(const v1::Filter& filter);

// The `filter` field of a message, if it is set.
template <typename Message>
absl::StatusOr<std::optional<Filter>> FilterOf(const Message& message) {
  if (!message.has_filter()) return std::nullopt;
  return ReadFilter(message.filter());
}

// Puts the name of the enclosing field in front of an error's message. Names are built this way, from
// the inside out, so that a million good values cost none.
absl::Status Within(std::string_view field, const absl::Status& error);

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_WIRE_PAYLOAD_H_
