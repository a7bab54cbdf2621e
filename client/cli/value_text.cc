#include "client/cli/value_text.h"

#include <cmath>
#include <string_view>
#include <type_traits>

#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "fmt/format.h"
#include "nlohmann/json.hpp"

namespace robustnn::cli {
namespace {

template <typename T>
constexpr bool kIsAbsent = std::is_same_v<std::decay_t<T>, std::monostate>;

std::string PlainText(const Value& value, std::string_view absent) {
  return std::visit(
      [&](const auto& held) {
        if constexpr (kIsAbsent<decltype(held)>) {
          return std::string(absent);
        } else {
          return fmt::format("{}", held);
        }
      },
      value);
}

bool LooksLikeFormula(const std::string& text) {
  double number = 0;
  if (text.starts_with('-')) return !absl::SimpleAtod(text, &number) || !std::isfinite(number);
  return text.find_first_of("=+@\t\r") == 0;
}

}  // namespace

std::string TableText(const Value& value) {
  if (const auto* number = std::get_if<double>(&value)) return fmt::format("{:.6g}", *number);
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr) return PlainText(value, "-");
  const std::string quoted = fmt::format("{:?}", *text);
  const bool only_quotes_added = quoted.size() == text->size() + 2;
  return only_quotes_added ? *text : quoted;
}

std::string CsvText(const Value& value) {
  const auto* text = std::get_if<std::string>(&value);
  if (text == nullptr) return PlainText(value, "");
  std::string cell = LooksLikeFormula(*text) ? "'" + *text : *text;
  // Spreadsheets in many locales split cells at semicolons or tabs.
  if (cell.find_first_of(",\"\r\n;\t") == std::string::npos) return cell;
  return fmt::format("\"{}\"", absl::StrReplaceAll(cell, {{"\"", "\"\""}}));
}

bool IsUtf8(const std::string& text) {
  try {
    return !nlohmann::ordered_json(text).dump().empty();
  } catch (const nlohmann::ordered_json::type_error&) {
    return false;
  }
}

std::string JsonText(const Record& record) {
  nlohmann::ordered_json object = nlohmann::ordered_json::object();
  for (const Field& field : record) {
    nlohmann::ordered_json& member = object[std::string(field.name)];
    std::visit(
        [&](const auto& held) {
          if constexpr (!kIsAbsent<decltype(held)>) member = held;
        },
        field.value);
  }
  return object.dump(/*indent=*/-1, ' ', /*ensure_ascii=*/false, nlohmann::ordered_json::error_handler_t::replace);
}

}  // namespace robustnn::cli
