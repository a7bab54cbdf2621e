#include "client/cli/value_text.h"

#include <cmath>
#include <type_traits>

#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "fmt/format.h"
#include "nlohmann/json.hpp"

namespace robustnn::cli {
namespace {

using Json = nlohmann::ordered_json;

std::string Quoted(const std::string& text) {
  return fmt::format("\"{}\"", absl::StrReplaceAll(text, {{"\"", "\"\""}}));
}

// Writes any alternative of Value, without escaping the whole.
struct TextWriter {
  // Whether to round numbers and cut long lists.
  bool brief = false;

  std::string operator()(std::monostate /*absent*/) const { return ""; }
  std::string operator()(bool value) const { return fmt::to_string(value); }
  std::string operator()(uint64_t number) const { return fmt::to_string(number); }
  std::string operator()(double number) const { return brief ? fmt::format("{:.6g}", number) : fmt::to_string(number); }
  std::string operator()(const std::string& text) const { return text; }
  std::string operator()(const JsonObject& object) const { return object.text; }

  template <typename List>
  std::string operator()(const List& list) const {
    constexpr size_t kBriefItems = 12;
    // Dropped gaps are the answer that the user asked for.
    const bool cut = brief && list.size() > kBriefItems && !std::is_same_v<List, DroppedGaps>;
    std::vector<std::string> items;
    for (const auto& item : list) {
      if (cut && items.size() == kBriefItems) break;
      items.push_back(Item(item));
    }
    if (cut) items.push_back(fmt::format("... ({} in all)", list.size()));
    return fmt::to_string(fmt::join(items, ","));
  }

  std::string Item(double number) const { return (*this)(number); }
  static std::string Item(const std::string& name) {
    return name.find_first_of(",\"") == std::string::npos ? name : Quoted(name);
  }
  std::string Item(const NamedNumbers::value_type& named) const { return Item(named.first) + "=" + Item(named.second); }
  std::string Item(const DroppedGap& dropped) const {
    return Item(NamedNumbers::value_type(dropped.name.empty() ? fmt::to_string(dropped.coordinate) : dropped.name,
                                         dropped.gap));
  }
};

struct JsonWriter {
  Json operator()(std::monostate /*absent*/) const { return nullptr; }
  Json operator()(const JsonObject& object) const { return Json::parse(object.text); }

  Json operator()(double number) const {
    if (!std::isinf(number)) return number;
    return number > 0 ? "Infinity" : "-Infinity";
  }

  Json operator()(const Numbers& numbers) const {
    Json array = Json::array();
    for (const double number : numbers) array.push_back((*this)(number));
    return array;
  }

  Json operator()(const DroppedGaps& gaps) const {
    Json array = Json::array();
    for (const DroppedGap& dropped : gaps) {
      array.push_back({{"coordinate", dropped.coordinate},
                       {"name", dropped.name.empty() ? Json() : Json(dropped.name)},
                       {"gap", (*this)(dropped.gap)}});
    }
    return array;
  }

  template <typename Plain>
  Json operator()(const Plain& value) const {
    return value;
  }
};

bool NeedsEscapes(const std::string& text) { return fmt::format("{:?}", text).size() != text.size() + 2; }

// Still JSON, rather than a string with every quote escaped.
std::string PrintableJson(const std::string& text) {
  if (!NeedsEscapes(absl::StrReplaceAll(text, {{"\"", ""}, {"\\", ""}}))) return text;
  return Json::parse(text).dump(/*indent=*/-1, ' ', /*ensure_ascii=*/true);
}

bool LooksLikeFormula(const std::string& text) {
  double number = 0;
  if (text.starts_with('-')) return !absl::SimpleAtod(text, &number) || !std::isfinite(number);
  return text.find_first_of("=+@\t\r") == 0;
}

}  // namespace

std::string PlainText(const Value& value) { return std::visit(TextWriter{}, value); }

std::string TableText(const Value& value) {
  if (std::holds_alternative<std::monostate>(value)) return "-";
  const std::string text = std::visit(TextWriter{.brief = true}, value);
  if (std::holds_alternative<JsonObject>(value)) return PrintableJson(text);
  return NeedsEscapes(text) ? fmt::format("{:?}", text) : text;
}

std::string CsvText(const Value& value) {
  std::string cell = PlainText(value);
  if (LooksLikeFormula(cell)) cell.insert(0, "'");
  // Spreadsheets in many locales split cells at semicolons or tabs.
  return cell.find_first_of(",\"\r\n;\t") == std::string::npos ? cell : Quoted(cell);
}

std::string JsonText(const Record& record) {
  Json object = Json::object();
  for (const Field& field : record) object[std::string(field.name)] = std::visit(JsonWriter{}, field.value);
  return object.dump(/*indent=*/-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
}

}  // namespace robustnn::cli
