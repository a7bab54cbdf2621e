#ifndef ROBUSTNN_CORE_COLLECTION_STORED_FORMS_H_
#define ROBUSTNN_CORE_COLLECTION_STORED_FORMS_H_

#include <string>

#include "absl/status/statusor.h"
#include "core/collection/schema.h"
#include "core/collection/settings.h"
#include "core/collection/tuning.h"

// Settings and tunings as stores and snapshots keep them. A change here needs a new kFormatVersion,
// and a way to read the old one.
namespace robustnn {

std::string EncodeSettings(const CollectionSettings& settings);
std::string EncodeTuning(const Tuning& tuning);

// Both return DATA_LOSS if the bytes are not of that form.
absl::StatusOr<CollectionSettings> DecodeSettings(const std::string& encoded);
absl::StatusOr<Tuning> DecodeTuning(const std::string& encoded, const Schema& schema);

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_COLLECTION_STORED_FORMS_H_
