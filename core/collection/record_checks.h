#ifndef ROBUSTNN_CORE_COLLECTION_RECORD_CHECKS_H_
#define ROBUSTNN_CORE_COLLECTION_RECORD_CHECKS_H_

#include <span>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "core/records/filter.h"
#include "core/records/payload.h"

// What ids, payloads and filters may be. Each check returns INVALID_ARGUMENT with the cause and the limit.
namespace robustnn {

// Those of one call.
absl::Status CheckIds(std::span<const std::string> ids);
absl::Status CheckItem(std::string_view item);

// One sparse vector, whose items have been checked. The message goes after its name.
absl::Status CheckRatings(std::string_view vector);

// The payload of the point `id`.
absl::StatusOr<EncodedPayload> CheckAndEncode(const Payload& payload, std::string_view id);
absl::Status CheckFilter(const Filter& filter);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_RECORD_CHECKS_H_
