#include "tests/fuzz/request_maker.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <memory>
#include <random>
#include <string_view>
#include <utility>

namespace robustnn::fuzz {
namespace {

using google::protobuf::Message;

// Past the deepest filter allowed.
constexpr size_t kDeepest = 40;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

bool IsOneOf(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::ranges::find(names, name) != names.end();
}

}  // namespace

std::unique_ptr<Message> NewMessage(const google::protobuf::Descriptor& type) {
  return std::unique_ptr<Message>(google::protobuf::MessageFactory::generated_factory()->GetPrototype(&type)->New());
}

size_t RequestMaker::Choose(size_t count) { return Raw<uint8_t>() % count; }

std::string RequestMaker::RawBytes(size_t count) {
  const auto taken = input_.first(std::min(count, input_.size()));
  input_ = input_.subspan(taken.size());
  return {taken.begin(), taken.end()};
}

template <typename Number>
Number RequestMaker::Raw() {
  const std::string bytes = RawBytes(sizeof(Number));
  Number number = 0;
  std::memcpy(&number, bytes.data(), bytes.size());
  return number;
}

std::string RequestMaker::Make(const Message& example) {
  if (Rarely()) return RawBytes(Choose(256));
  const std::unique_ptr<Message> request(example.New());
  request->CopyFrom(example);
  for (size_t changes = Choose(4); changes > 0; --changes) Change(*request, /*depth=*/0);
  std::string bytes = request->SerializeAsString();
  if (Rarely()) {
    const size_t place = Raw<uint16_t>() % (bytes.size() + 1);
    const size_t removed = Choose(4);
    bytes.replace(place, removed, RawBytes(Choose(4)));
  }
  return bytes;
}

// Clears, sets or adds to one field, at any depth.
void RequestMaker::Change(Message& message, size_t depth) {
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  if (type.field_count() == 0 || depth > kDeepest) return;
  const Field& field = *type.field(static_cast<int>(Choose(type.field_count())));
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  const int size = field.is_repeated() ? reflection.FieldSize(message, &field) : 0;
  const bool descend = field.message_type() != nullptr && Choose(4) != 0;
  if (descend && !field.is_repeated()) {
    Change(*reflection.MutableMessage(&message, &field), depth + 1);
  } else if (descend && size > 0) {
    Change(*reflection.MutableRepeatedMessage(&message, &field, static_cast<int>(Choose(size))), depth + 1);
  } else if (Rarely()) {
    reflection.ClearField(&message, &field);
  } else {
    // The last value is replaced as often as one is added, or no vector would keep its dimension.
    if (size > 0 && Choose(2) == 0) reflection.RemoveLast(&message, &field);
    AddValue(message, field, depth);
  }
}

void RequestMaker::Fill(Message& message, size_t depth) {
  if (depth > kDeepest) return;
  const google::protobuf::Descriptor& type = *message.GetDescriptor();
  for (int i = 0; i < type.field_count(); ++i) {
    const Field& field = *type.field(i);
    for (size_t count = CountFor(field); count > 0; --count) AddValue(message, field, depth);
  }
}

// Zeros never give a nested filter or list, so that making a request always ends.
size_t RequestMaker::CountFor(const Field& field) {
  const bool numbers = field.is_repeated() && field.is_packable();
  const bool usual = (numbers && field.containing_type()->name() == "Vector") ||
                     IsOneOf(field.name(), {"collection", "snapshot", "settings", "dimension", "data", "query", "id",
                                            "vector", "vectors", "field", "key", "value", "string_value"});
  const bool present = usual != (Choose(usual ? 16 : 6) == 1);
  if (!present || !field.is_repeated()) return present ? 1 : 0;
  if (Rarely()) return Choose(64);
  return numbers || field.name() == "coordinate_names" ? kDimension : 1 + Choose(3);
}

void RequestMaker::AddValue(Message& message, const Field& field, size_t depth) {
  using google::protobuf::Reflection;
  const Reflection& reflection = *message.GetReflection();
  const auto put = [&](auto set, auto add, auto value) {
    (reflection.*(field.is_repeated() ? add : set))(&message, &field, std::move(value));
  };
  switch (field.cpp_type()) {
    case Field::CPPTYPE_MESSAGE:
      Fill(
          field.is_repeated() ? *reflection.AddMessage(&message, &field) : *reflection.MutableMessage(&message, &field),
          depth + 1);
      break;
    case Field::CPPTYPE_STRING:
      put(&Reflection::SetString, &Reflection::AddString,
          field.type() == Field::TYPE_BYTES ? VectorBytes(field) : Text(field));
      break;
    case Field::CPPTYPE_INT32:
      put(&Reflection::SetInt32, &Reflection::AddInt32, static_cast<int32_t>(Integer(field)));
      break;
    case Field::CPPTYPE_INT64:
      put(&Reflection::SetInt64, &Reflection::AddInt64, static_cast<int64_t>(Integer(field)));
      break;
    case Field::CPPTYPE_UINT32:
      put(&Reflection::SetUInt32, &Reflection::AddUInt32, static_cast<uint32_t>(Integer(field)));
      break;
    case Field::CPPTYPE_UINT64:
      put(&Reflection::SetUInt64, &Reflection::AddUInt64, Integer(field));
      break;
    case Field::CPPTYPE_DOUBLE:
      put(&Reflection::SetDouble, &Reflection::AddDouble, Rarely() ? Raw<double>() : Real());
      break;
    case Field::CPPTYPE_FLOAT:
      put(&Reflection::SetFloat, &Reflection::AddFloat, Rarely() ? Raw<float>() : static_cast<float>(Real()));
      break;
    case Field::CPPTYPE_BOOL:
      put(&Reflection::SetBool, &Reflection::AddBool, Choose(2) == 0);
      break;
    case Field::CPPTYPE_ENUM:
      put(&Reflection::SetEnumValue, &Reflection::AddEnumValue, static_cast<int>(Choose(4)));
      break;
  }
}

uint64_t RequestMaker::Integer(const Field& field) {
  if (Rarely()) return Raw<uint64_t>();
  if (field.name() == "dimension") return kDimension;
  constexpr auto kUsual =
      std::to_array<uint64_t>({1, 0, 2, 3, 7, 8, 10, 100, 2000, 10'000, 100'000, INT64_MAX, UINT64_MAX});
  return kUsual.at(Choose(kUsual.size()));
}

double RequestMaker::Real() {
  constexpr auto kUsual = std::to_array<double>({1, 0, 2, 3, 0.25, 0.5, 0.9, 16, 255, -1, 1e-30, 1e30, kInfinity,
                                                 -kInfinity, std::numeric_limits<double>::quiet_NaN()});
  return kUsual.at(Choose(kUsual.size()));
}

std::string RequestMaker::Text(const Field& field) {
  if (Rarely()) return RawBytes(Choose(32));
  // These are the names that request_fuzzer.cc gives its collections, alias, snapshot, coordinates and fields.
  if (IsOneOf(field.name(), {"collection", "snapshot", "value", "remove"})) return {static_cast<char>('a' + Choose(6))};
  if (IsOneOf(field.name(), {"id", "ids", "after"})) return std::to_string(Choose(64));
  return {static_cast<char>('a' + Choose(kDimension + 1))};
}

// Whole rows, with a few bytes of input standing for all of them.
std::string RequestMaker::VectorBytes(const Field& field) {
  if (Rarely()) return RawBytes(Choose(128));
  constexpr std::array<size_t, 4> kRows = {1, 2, 3, 50};
  const size_t rows = field.name() == "data" ? kRows.at(Choose(kRows.size())) : 1;
  const bool floats = field.name() == "data" ? Choose(2) == 0 : field.name() == "float32";
  std::minstd_rand random(Choose(256));
  std::string bytes;
  for (size_t i = 0; i < rows * kDimension; ++i) {
    const auto value = static_cast<float>(random() % 16);
    if (floats) {
      bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
    } else {
      bytes.push_back(static_cast<char>(value));
    }
  }
  return bytes;
}

}  // namespace robustnn::fuzz
