#include "server/message_weight.h"

#include <algorithm>
#include <cstdint>

#include "absl/container/inlined_vector.h"
#include "core/collection/limits.h"
#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/wire_format_lite.h"

namespace robustnn::server {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;
using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedInputStream;

// Rounded up from the sizes of the objects, with the allocator's headers. Unknown fields are kept, so they count too.
constexpr size_t kMessageWeight = 192;
constexpr size_t kStringWeight = 96;
constexpr size_t kNumberWeight = 48;

constexpr size_t kLongestList = std::max({limits::kBatchPoints, limits::kFilterValues, limits::kBatchResults});
// Each level of a filter is two messages. The margin leaves a filter that is slightly too deep to the engine.
constexpr size_t kDeepest = 2 * limits::kFilterDepth + 16;

class Scale {
 public:
  Scale(CodedInputStream& input, const Descriptor& root, size_t enough) : input_(input), root_(root), enough_(enough) {}

  size_t weight() const { return weight_; }

  // The fields in the next `bytes` of the input.
  absl::Status AddFields(const Descriptor& type, size_t bytes, size_t depth) {
    if (depth > kDeepest) {
      return Invalid(
          "the request nests more than {} messages deep; a filter may nest {} deep, and a list holds no lists",
          kDeepest, limits::kFilterDepth);
    }
    const CodedInputStream::Limit outer = input_.PushLimit(static_cast<int>(bytes));
    absl::InlinedVector<uint32_t, 16> occurrences(type.field_count());
    while (input_.BytesUntilLimit() > 0 && weight_ <= enough_) {
      const uint32_t tag = input_.ReadTag();
      if (WireFormatLite::GetTagWireType(tag) != WireFormatLite::WIRETYPE_LENGTH_DELIMITED) {
        RETURN_IF_ERROR(AddNumber(tag));
        continue;
      }
      const FieldDescriptor* field = type.FindFieldByNumber(WireFormatLite::GetTagFieldNumber(tag));
      if (field != nullptr && ++occurrences[field->index()] > kLongestList) {
        return Invalid("{} has more than {} entries; split the request", field->name(), kLongestList);
      }
      RETURN_IF_ERROR(AddDelimited(field == nullptr ? nullptr : field->message_type(), depth));
    }
    input_.PopLimit(outer);
    return absl::OkStatus();
  }

 private:
  absl::Status AddNumber(uint32_t tag) {
    weight_ += kNumberWeight;
    // A group, which proto3 does not have, would be skipped here unweighed and then parsed.
    const bool group = WireFormatLite::GetTagWireType(tag) == WireFormatLite::WIRETYPE_START_GROUP;
    return !group && WireFormatLite::SkipField(&input_, tag) ? absl::OkStatus() : Malformed(root_);
  }

  // `type` is null for anything but a message.
  absl::Status AddDelimited(const Descriptor* type, size_t depth) {
    int bytes = 0;
    if (!input_.ReadVarintSizeAsInt(&bytes) || bytes > input_.BytesUntilLimit()) return Malformed(root_);
    weight_ += type == nullptr ? kStringWeight : kMessageWeight;
    if (type != nullptr) return AddFields(*type, bytes, depth + 1);
    return input_.Skip(bytes) ? absl::OkStatus() : Malformed(root_);
  }

  CodedInputStream& input_;
  const Descriptor& root_;
  const size_t enough_;
  size_t weight_ = 0;
};

}  // namespace

absl::StatusOr<size_t> WeighMessage(google::protobuf::io::ZeroCopyInputStream& input, size_t bytes,
                                    const Descriptor& type, size_t enough) {
  CodedInputStream coded(&input);
  Scale scale(coded, type, enough);
  RETURN_IF_ERROR(scale.AddFields(type, bytes, /*depth=*/0));
  return scale.weight();
}

absl::Status Malformed(const Descriptor& type) {
  return Invalid("the request is not a valid {}: its protobuf encoding is broken, or a string is not UTF-8",
                 type.full_name());
}

}  // namespace robustnn::server
