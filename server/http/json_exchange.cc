#include "server/http/json_exchange.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "core/runtime/refusal.h"
#include "core/runtime/status_macros.h"
#include "google/protobuf/util/json_util.h"
#include "server/printable.h"

namespace robustnn::server {
namespace {

// What a message, a string or list, and a number parse into, with their counterparts in the engine.
constexpr size_t kObjectBytes = 400;
constexpr size_t kStringBytes = 64;
constexpr size_t kNumberBytes = 24;

// Protobuf's parser drops a null from a list, reads one in a map as 0, and flattens nested lists. A filter
// list that loses its only entry matches every point. The parser also takes single quotes.
absl::Status CheckNothingIsLost(std::string_view text) {
  char quote = 0;
  std::string open;
  for (size_t i = 0; i < text.size(); ++i) {
    const char mark = text[i];
    if (quote != 0) {
      i += mark == '\\' ? 1 : 0;
      if (mark == quote) quote = 0;
    } else if (mark == '"' || mark == '\'') {
      quote = mark;
    } else if (mark == 'n' && text.substr(i).starts_with("null")) {
      return Invalid(R"(the body has null at byte {}; leave a field out, and write "NaN" for a missing value)", i);
    } else if (mark == '[' && open.ends_with('[')) {
      return Invalid("the body has a list directly inside a list at byte {}; no field takes that", i);
    } else if (mark == '[' || mark == '{') {
      open += mark;
    } else if ((mark == ']' || mark == '}') && !open.empty()) {
      open.pop_back();
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<size_t> JsonExchange::Weigh(const google::protobuf::Descriptor& /*type*/, size_t /*enough*/) {
  // Punctuation inside strings counts too, which only errs on the safe side.
  const auto count = [&](char mark) { return static_cast<size_t>(std::ranges::count(request_, mark)); };
  const size_t strings = ((count('"') + count('\'')) / 2) + count('[');
  return (kObjectBytes * count('{')) + (kStringBytes * strings) + (kNumberBytes * count(',')) + request_.size();
}

absl::Status JsonExchange::Parse(google::protobuf::Message& request) {
  const std::string text = std::move(request_);
  if (text.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(CheckNothingIsLost(text));
  const auto parsed = google::protobuf::util::JsonStringToMessage(text, &request);
  if (parsed.ok()) return absl::OkStatus();
  return Invalid("the body is not a {} in JSON: {}", request.GetDescriptor()->name(),
                 absl::StrReplaceAll(absl::StripAsciiWhitespace(parsed.message().ToString()), {{"\n", " "}}));
}

absl::Status JsonExchange::Reply(const google::protobuf::Message& response) {
  google::protobuf::util::JsonPrintOptions options;
  options.preserve_proto_field_names = true;
  // A list with nothing in it is then [] rather than absent.
  options.always_print_primitive_fields = true;
  if (google::protobuf::util::MessageToJsonString(response, &reply_, options).ok()) return absl::OkStatus();
  return absl::ResourceExhaustedError("the reply is too large to encode; ask for less at once");
}

std::string ErrorJson(const absl::Status& status) {
  // Printable text has only these two characters that JSON must escape.
  return fmt::format(R"({{"code":"{}","message":"{}"}})", absl::StatusCodeToString(status.code()),
                     absl::StrReplaceAll(Printable(status.message()), {{"\\", "\\\\"}, {"\"", "\\\""}}));
}

unsigned HttpStatusOf(const absl::Status& status) {
  using enum absl::StatusCode;
  switch (status.code()) {
    case kInvalidArgument:
    case kFailedPrecondition:
      return 400;
    case kUnauthenticated:
      return 401;
    case kPermissionDenied:
      return 403;
    case kNotFound:
      return 404;
    case kAlreadyExists:
      return 409;
    case kResourceExhausted:
      return 429;
    case kCancelled:
    case kUnavailable:
      return 503;
    default:
      return 500;
  }
}

}  // namespace robustnn::server
