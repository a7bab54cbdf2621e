#ifndef ROBUSTNN_SERVER_WIRE_COLLECTIONS_H_
#define ROBUSTNN_SERVER_WIRE_COLLECTIONS_H_

#include "absl/status/statusor.h"
#include "core/collection/collection_info.h"
#include "core/collection/settings.h"
#include "robustnn/v1/collections.pb.h"

// Translates collections.proto to and from the engine's types, which checks the values.
namespace robustnn::server {

absl::StatusOr<CollectionSettings> ReadSettings(const v1::CollectionSettings& settings);

void WriteRatings(const RatingSummary& ratings, v1::RatingSummary& out);
void WriteCollection(const CollectionInfo& info, v1::Collection& out);

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_WIRE_COLLECTIONS_H_
