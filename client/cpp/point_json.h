#ifndef ROBUSTNN_CLIENT_CPP_POINT_JSON_H_
#define ROBUSTNN_CLIENT_CPP_POINT_JSON_H_

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "robustnn/v1/points.pb.h"

// Points and payloads as plain JSON: {"id":"a","vector":[0.5,null,"Infinity"],"payload":{"year":1990}}.
// A sparse vector is an object: {"Alien":4.5}.
// What is written reads back unchanged. In a payload 1 is an integer and 1.0 a double.
namespace robustnn::client {

using PayloadFields = google::protobuf::Map<std::string, v1::Value>;

// A field that is null is left out.
absl::StatusOr<v1::Payload> ParsePayload(const std::string& text);
// On one line, with the fields in order of name.
std::string PayloadJson(const PayloadFields& fields);

// Only "vector" is required; the id is empty if there is none. A bare NaN, as Python writes it, is null.
absl::StatusOr<v1::Point> ParsePoint(std::string_view text);
// For a point from a reply or from ParsePoint. An empty payload is left out.
std::string PointJson(const v1::Point& point);

// The coordinates of such a point as doubles that print briefly and round to the same floats: 0.1 for 0.1f.
std::vector<double> Coordinates(const v1::Vector& vector);
// Likewise for a sparse one, which may have no ratings.
bool IsSparse(const v1::Vector& vector);
std::map<std::string, double> RatingsOf(const v1::Vector& vector);

}  // namespace robustnn::client

#endif  // ROBUSTNN_CLIENT_CPP_POINT_JSON_H_
