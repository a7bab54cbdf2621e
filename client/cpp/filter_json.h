#ifndef ROBUSTNN_CLIENT_CPP_FILTER_JSON_H_
#define ROBUSTNN_CLIENT_CPP_FILTER_JSON_H_

#include <string>

#include "absl/status/statusor.h"
#include "robustnn/v1/payload.pb.h"

namespace robustnn::client {

// Reads a filter from a JSON object, all of whose members must hold:
//   "genre": "rock"                      equals
//   "genre": ["rock", "pop"]             any of
//   "year": {"gte": 1990, "lt": 2000}    also gt, lte, eq, ne, in and exists, each with or without a $
//   "$and": [{...}], "$or": [{...}], "$not": {...}, "$ids": ["a", "b"]
// An empty object, or an empty list of filters, is refused rather than matching every point.
absl::StatusOr<v1::Filter> ParseFilter(const std::string& text);

}  // namespace robustnn::client

#endif  // ROBUSTNN_CLIENT_CPP_FILTER_JSON_H_
