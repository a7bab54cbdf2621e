#ifndef ROBUSTNN_TESTS_FUZZ_EXAMPLES_H_
#define ROBUSTNN_TESTS_FUZZ_EXAMPLES_H_

#include <memory>
#include <span>

#include "google/protobuf/message.h"
#include "server/methods.h"

namespace robustnn::fuzz {

struct Example {
  const server::Method* method = nullptr;
  std::unique_ptr<const google::protobuf::Message> request;
};

// Requests to start from: an empty one for every method, and valid ones that reach far into the engine.
std::span<const Example> Examples();

}  // namespace robustnn::fuzz

#endif  // ROBUSTNN_TESTS_FUZZ_EXAMPLES_H_
