#ifndef ROBUSTNN_CLIENT_CLI_COORDINATE_FLAGS_H_
#define ROBUSTNN_CLIENT_CLI_COORDINATE_FLAGS_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cpp/client.h"
#include "client/files/file_options.h"
#include "robustnn/v1/distance.pb.h"

// The values of flags that speak of coordinates. Lengths, ranges and unknown names are left to the server.
namespace robustnn::cli {

struct PerCoordinateFlag {
  v1::PerCoordinate numbers;
  // Empty, or the cell above each of the values.
  std::vector<std::string> header;
};

// A file, "0.5,0.5,0.8" or "temperature=2,7=0".
absl::StatusOr<PerCoordinateFlag> ParsePerCoordinate(const std::string& text);

// "Alien=4.5,Up=3", for ratings or for coordinates.
absl::StatusOr<client::Ratings> ParseNamedValues(const std::string& text);

// "a,b", with a name in double quotes if it holds a comma.
absl::StatusOr<std::vector<std::string>> ParseNameList(const std::string& text);

// A file, or such a list.
absl::StatusOr<std::vector<std::string>> ParseNames(const std::string& text);

// Those of --costs and --weights, which mean nothing until the collection's names are known.
struct Headers {
  std::vector<std::string> costs;
  std::vector<std::string> weights;
};

// Those of `collection`, or none if it does not exist.
absl::StatusOr<files::KnownCoordinates> CoordinatesOf(const client::Client& client, const std::string& collection);

// Turns values into named ones where their header has coordinate names in another order, or only some.
// The names are `new_names`, or else those of `collection` if it exists.
absl::Status FollowHeaders(const Headers& headers, const client::Client& client, const std::string& collection,
                           const google::protobuf::RepeatedPtrField<std::string>& new_names, v1::Distance& distance);

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_COORDINATE_FLAGS_H_
