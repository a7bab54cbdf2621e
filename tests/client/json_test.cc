#include <bit>
#include <cmath>
#include <limits>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "client/cpp/filter_json.h"
#include "client/cpp/point_json.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace robustnn::client {
namespace {

using namespace std::string_literals;
using ::testing::HasSubstr;
using Cases = std::vector<std::pair<std::string, std::string>>;

TEST(PointJsonTest, EveryFloatReadsBackBitForBit) {
  using Limits = std::numeric_limits<float>;
  std::vector<float> values = {-0.0F, 7.038531e-26F, Limits::max(), Limits::denorm_min(), -Limits::infinity()};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same cases on every run.
  while (values.size() < 100'000) {
    const auto value = std::bit_cast<float>(static_cast<uint32_t>(random()));
    if (!std::isnan(value)) values.push_back(value);
  }
  v1::Point point;
  point.set_id("a");
  point.mutable_vector()->mutable_values()->Assign(values.begin(), values.end());
  EXPECT_TRUE(ParsePoint(PointJson(point)).value().SerializeAsString() == point.SerializeAsString());
}

TEST(PointJsonTest, WritesWhatItRead) {
  const std::string text = R"({"id":"é\"\n","vector":[0.1,null,"Infinity","-Infinity",-0.0,3],"payload":)"
                           R"({"a":1,"b":1.0,"c":[true,"NaN",-9223372036854775808],"d":[],"e":""}})";
  const v1::Point point = ParsePoint(text).value();
  EXPECT_TRUE(point.payload().at("a").has_int_value());
  EXPECT_TRUE(point.payload().at("b").has_double_value());
  EXPECT_EQ(PointJson(point), text);
}

TEST(PointJsonTest, TakesWhatPythonWritesForMissingValues) {
  EXPECT_EQ(PointJson(ParsePoint(R"({"id": "\" NaN\\", "vector": [NaN], "payload": {"a": NaN, "b": null}})").value()),
            R"({"id":"\" NaN\\","vector":[null]})");
}

TEST(PointJsonTest, RefusesWhatItWouldHaveToChange) {
  for (const auto& [text, cause] : Cases{
           {R"({"vector":[1,1e39]})", "coordinate 1 must be a number within the range of float32"},
           {R"({"vector":["1"]})", "coordinate 0"},
           {R"({"vector":[1e999]})", "overflow"},
           {R"({"vector":[]})", "a list of numbers"},
           {R"({"id":"a"})", R"(no "vector")"},
           {R"({"id":1.5,"vector":[1]})", "whole number"},
           {R"({"id":"","vector":[1]})", "1 to 512 bytes"},
           {R"({"vector":[1],"genre":"rock"})", R"("genre" is unknown)"},
           {R"({"vector":[1],"vector":[2]})", "twice"},
           {R"({"vector":[1],"payload":{"a":{"b":1}}})", R"(payload field "a" must be)"},
           {R"({"vector":[1],"payload":{"a":[[1]]}})", "each entry of"},
           {R"({"vector":[1],"payload":{"a":9223372036854775808}})", "below 2^63"},
           {"{\"vector\":[1]}\0{}"s, "zero byte"},
           {"{\"id\":\"\xE9\",\"vector\":[1]}", "UTF-8"},
       }) {
    EXPECT_THAT(std::string(ParsePoint(text).status().message()), HasSubstr(cause)) << text;
  }
}

TEST(FilterJsonTest, ReadsEachCondition) {
  for (const auto& [text, message] : Cases{
           {R"({"a":1.0})", R"(equals { field: "a" value { double_value: 1 } })"},
           {R"({"a":["x",2]})", R"(any_of { field: "a" values { string_value: "x" } values { int_value: 2 } })"},
           {R"({"a":{"$gt":1,"lte":2}})", R"(range { field: "a" gt { int_value: 1 } lte { int_value: 2 } })"},
           {R"({"a":{"exists":false}})", R"(none { filters { has: "a" } })"},
           {R"({"$not":{"$ids":[1,"b"]}})", R"(none { filters { ids { ids: "1" ids: "b" } } })"},
           {R"({"$or":[{"$ids":[]}],"a":{"exists":true}})",
            R"(all { filters { any { filters { ids { } } } } filters { has: "a" } })"},
       }) {
    EXPECT_EQ(ParseFilter(text).value().ShortDebugString(), message);
  }
}

TEST(FilterJsonTest, RefusesWhatWouldMatchMoreThanWasMeant) {
  for (const auto& [text, cause] : Cases{
           {"", "a filter looks like"},
           {"genre=rock", "a filter looks like"},
           {"{}", "an object with a condition"},
           {"null", "an object with a condition"},
           {R"({"$not":{}})", "an object with a condition"},
           {R"({"$and":[]})", "one or more filters"},
           {R"({"a":{}})", "a comparison"},
           {R"({"a":null})", "not null"},
           {R"({"a":{"gte":1},"a":{"lte":2}})", "twice"},
           {R"({"a":{"gte":1,"gt":2}})", "two lower bounds"},
           {R"({"a":{"min":1}})", "unknown comparison"},
           {R"({"$nor":[]})", "unknown"},
           {R"({"":[]})", "single quotes"},
           {std::string(100'000, '['), "nests over"},
       }) {
    EXPECT_THAT(std::string(ParseFilter(text).status().message()), HasSubstr(cause)) << text.substr(0, 80);
  }
}

}  // namespace
}  // namespace robustnn::client
