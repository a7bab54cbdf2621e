#ifndef ROBUSTNN_SERVER_WIRE_DISTANCE_H_
#define ROBUSTNN_SERVER_WIRE_DISTANCE_H_

#include "core/distance/distance.h"
#include "robustnn/v1/distance.pb.h"

// Translates distance.proto to and from the engine's types, which checks the values.
namespace robustnn::server {

Distance ReadDistance(const v1::Distance& distance);
void WriteDistance(const Distance& distance, v1::Distance& out);

}  // namespace robustnn::server

#endif  // ROBUSTNN_SERVER_WIRE_DISTANCE_H_
