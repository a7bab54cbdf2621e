#include "tests/fuzz/examples.h"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "google/protobuf/text_format.h"
#include "tests/fuzz/request_maker.h"

namespace robustnn::fuzz {
namespace {

Example Parse(const std::string& name, const std::string& text) {
  const auto methods = server::Methods();
  const auto method = std::ranges::find(methods, name, [](const auto& each) { return each.descriptor->name(); });
  auto request = NewMessage(*method->descriptor->input_type());
  if (!google::protobuf::TextFormat::ParseFromString(text, request.get())) throw std::logic_error(text);
  return {&*method, std::move(request)};
}

std::vector<Example> ParseAll() {
  const std::string vector = "{values: [1, 2, 3, 4, 5, 6, 7, 8]}";
  const std::string query = "collection: 'a' query " + vector;
  std::string bytes;
  for (size_t i = 0; i < 50 * kDimension; ++i) bytes += static_cast<char>('a' + i * i % 23);
  const auto packed = [&](size_t rows) {
    return "{element_type: ELEMENT_TYPE_UINT8 dimension: 8 data: '" + bytes.substr(0, rows * kDimension) + "'}";
  };
  const std::string payload = "{key: 'c' value {list_value {values {double_value: 0.5} values {bool_value: true}}}}";
  const std::string sparse =
      R"({items: ['a', 'b'] counts: [2, 1] indices: '\0\0\0\0\1\0\0\0\1\0\0\0' values: 'AAA@BBB@CCC@'})";
  const std::string range = "{range {field: 'b' gte {int_value: 4} lt {double_value: 2000}}}";
  const std::string filter =
      " filter {all {filters " + range + " filters {none {filters {equals {field: 'a' value {string_value: 'b'}}}}}}}";
  const std::string ask = "shard {count: 1} collection: 'a' ";
  const std::vector<std::pair<std::string, std::string>> texts = {
      {"CreateCollection", "collection: 'e' settings {dimension: 8 distance {p: 2} index {}}"},
      {"CreateCollection", "collection: 'e' settings {dimension: 8 index {profile: PROFILE_GUARANTEED epsilon: 1}}"},
      {"DescribeCollection", "collection: 'c'"},
      {"DropCollection", "collection: 'b'"},
      {"UpdateAliases", "set {key: 'e' value: 'b'} remove: 'c'"},
      {"Upsert", "collection: 'a' points {id: '1' vector " + vector + " payload " + payload + "}"},
      {"Upsert", "collection: 'a' points {id: '40' vector {named {key: 'b' value: 1}}}"},
      {"UpsertStream", "collection: 'e' packed {ids: ['1', '2'] vectors " + packed(2) + "}"},
      {"Upsert", "collection: 'b' packed {ids: '1' vectors " + packed(1) + " payloads {fields " + payload + "}}"},
      {"Delete", "collection: 'a' ids: ['1', '2']"},
      {"Delete", "collection: 'a'" + filter},
      {"Get", "collection: 'a' ids: ['1', '3'] options {}"},
      {"Count", "collection: 'a' filter {any {filters {has: 'c'} filters {exclude_ids {ids: '1'}}}}"},
      {"Scroll", "collection: 'b' limit: 3 options {packed: true}" + filter},
      {"Search", query + " options {with_payload: true explain: true distance {ignore: 2}}"},
      {"Search", query + " options {effort {walk_width: 10} distance {p: 2}" + filter + "}"},
      {"Search", query + " options {exact: true distance {costs {values: [1, 2, 1, 2, 1, 2, 1, 2]} budget: 3}}"},
      {"Search", query + " options {distance {weights {named {key: 'a' value: 2}} mask: 'b' missing_gap: 1}}"},
      {"Search", "collection: 'd' query " + vector + " options {bicriteria: true}"},
      {"Search", "collection: 'b' id: '1' options {effort {} radius: 20}"},
      {"SearchBatch", "collection: 'b' packed " + packed(3) + " options {explain: true with_payload: true}"},
      {"SearchBatch", "collection: 'c' ids: ['1', '2'] options {recall: 0.5}"},
      {"Tune", "collection: 'a' packed " + packed(50) + " options {recall: 0.9}"},
      {"Patch", "collection: 'a' patches {id: '1' set {key: 'a' value: 2} clear: '3'}"},
      {"CreateCollection", "collection: 'f' settings {element_type: ELEMENT_TYPE_SPARSE center: true}"},
      {"Patch", "collection: 'f' ids: ['1', '2'] ratings " + sparse},
      {"Upsert", "collection: 'f' points {id: '3' vector {named {key: 'b' value: 1}}}"},
      {"Search", "collection: 'f' id: '1' options {explain: true distance {costs {named {key: 'a' value: 2}}}}"},
      {"Recommend", "collection: 'f' ratings {key: 'b' value: 1} options {allow {ids: 'a'} exclude: 'c'}"},
      {"RecommendBatch", "collection: 'f' packed {sparse " + sparse + "} options {neighbors: 1}"},
      {"AskShard", "shard {count: 1} describe {ids: ['a', 'e']}"},
      {"AskShard", ask + "get {ids: ['1', '3']}"},
      {"AskShard", ask + "scroll {limit: 3" + filter + "}"},
      {"AskShard", ask + "search {queries " + packed(2) + " hidden: ['1', 'x'] options {explain: true}}"},
      {"AskShard", ask + "ratings {totals: true}"},
      {"ChangeShard", "shard {count: 1} removal {collection: 'a'" + filter + "}"},
      {"CreateSnapshot", "collection: 'b' snapshot: 'b'"},
      {"RestoreSnapshot", "collection: 'b' snapshot: 'a' replace: true"},
      {"DeleteSnapshot", "snapshot: 'a'"},
  };
  std::vector<Example> examples;
  for (const server::Method& method : server::Methods()) examples.push_back(Parse(method.descriptor->name(), ""));
  for (const auto& [name, text] : texts) examples.push_back(Parse(name, text));
  return examples;
}

}  // namespace

std::span<const Example> Examples() {
  static const std::vector<Example> examples = ParseAll();
  return examples;
}

}  // namespace robustnn::fuzz
