#ifndef ROBUSTNN_TESTS_FUZZ_REQUEST_MAKER_H_
#define ROBUSTNN_TESTS_FUZZ_REQUEST_MAKER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "google/protobuf/message.h"

namespace robustnn::fuzz {

// Of the collections that requests are made for.
inline constexpr size_t kDimension = 8;

std::unique_ptr<google::protobuf::Message> NewMessage(const google::protobuf::Descriptor& type);

// Turns a fuzzer's bytes into requests. Most are nearly valid, so that they get past the checks, but
// any field can take any value and any bytes can be a request. Once the input is used up it reads as zeros.
class RequestMaker {
 public:
  explicit RequestMaker(std::span<const uint8_t> input) : input_(input) {}

  bool done() const { return input_.empty(); }

  // A number below `count`, which is at most 256.
  size_t Choose(size_t count);

  // Encodes `example` after a few changes, and may then damage it.
  std::string Make(const google::protobuf::Message& example);

 private:
  using Field = google::protobuf::FieldDescriptor;

  bool Rarely() { return Choose(16) == 15; }
  std::string RawBytes(size_t count);
  template <typename Number>
  Number Raw();

  void Change(google::protobuf::Message& message, size_t depth);
  void Fill(google::protobuf::Message& message, size_t depth);
  size_t CountFor(const Field& field);
  void AddValue(google::protobuf::Message& message, const Field& field, size_t depth);
  uint64_t Integer(const Field& field);
  double Real();
  std::string Text(const Field& field);
  std::string VectorBytes(const Field& field);

  std::span<const uint8_t> input_;
};

}  // namespace robustnn::fuzz

#endif  // ROBUSTNN_TESTS_FUZZ_REQUEST_MAKER_H_
