#include "client/files/npy_header.h"

#include <endian.h>

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "core/runtime/status_macros.h"
#include "fmt/core.h"

namespace robustnn::files {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";
// Only arrays of records, which are refused anyway, have headers of more than a few hundred bytes.
constexpr uint32_t kMaxHeaderBytes = 1 << 16;

// The header is a Python dictionary. It is returned without spaces and with one kind of quote, as in
// {'descr':'<f4','fortran_order':False,'shape':(3,4),}
absl::StatusOr<std::string> ReadDictionary(InputFile& file) {
  std::array<uint8_t, kMagic.size() + 2> start{};
  RETURN_IF_ERROR(file.Read(start));
  const int version = start[kMagic.size()];
  if (version < 1 || version > 3) return file.Error(fmt::format(".npy version {} is not 1, 2 or 3", version));

  std::array<uint8_t, 4> length_bytes{};
  RETURN_IF_ERROR(file.Read(std::span(length_bytes).first(version == 1 ? 2 : 4)));
  const uint32_t length = le32toh(std::bit_cast<uint32_t>(length_bytes));
  if (length > kMaxHeaderBytes) {
    return file.Error(fmt::format("its .npy header claims {} bytes; the limit is {}", length, kMaxHeaderBytes));
  }
  std::vector<uint8_t> text(length);
  RETURN_IF_ERROR(file.Read(text));
  std::erase_if(text, absl::ascii_isspace);
  return absl::StrReplaceAll(std::string(text.begin(), text.end()), {{"\"", "'"}});
}

// The text between the first `opening` and the next `closing`.
std::optional<std::string> Between(const std::string& text, std::string_view opening, char closing) {
  const size_t found = text.find(opening);
  if (found == std::string::npos) return std::nullopt;
  const size_t begin = found + opening.size();
  const size_t end = text.find(closing, begin);
  if (end == std::string::npos) return std::nullopt;
  return text.substr(begin, end - begin);
}

std::optional<std::vector<uint64_t>> ParseShape(const std::string& dictionary) {
  const std::optional<std::string> tuple = Between(dictionary, "'shape':(", ')');
  if (!tuple) return std::nullopt;
  std::vector<uint64_t> shape;
  for (const absl::string_view length : absl::StrSplit(*tuple, ',', absl::SkipEmpty())) {
    // Python 2 wrote long integers as 3L.
    if (!absl::SimpleAtoi(absl::StripSuffix(length, "L"), &shape.emplace_back())) return std::nullopt;
  }
  return shape;
}

}  // namespace

bool IsNpy(std::string_view first_bytes) { return first_bytes.starts_with(kMagic); }

absl::StatusOr<ArrayLayout> ReadNpyHeader(InputFile& file) {
  ASSIGN_OR_RETURN(const std::string dictionary, ReadDictionary(file));
  const auto contains = [&](std::string_view text) { return dictionary.find(text) != std::string::npos; };
  if (contains("'descr':[")) return file.Error("it holds records with named fields; save a plain array of numbers");

  const std::optional<std::string> descr = Between(dictionary, "'descr':'", '\'');
  const std::optional<std::vector<uint64_t>> shape = ParseShape(dictionary);
  const bool fortran_order = contains("'fortran_order':True");
  if (!descr || !shape || fortran_order == contains("'fortran_order':False")) {
    return file.Error("its .npy header is damaged: 'descr', 'fortran_order' or 'shape' cannot be read");
  }
  const bool states_order = descr->find_first_of("<>|=") == 0;
  const NumberType* type = FindNumberType(descr->substr(states_order ? 1 : 0));
  if (type == nullptr) {
    return file.Error(fmt::format("its elements are of type '{}'; save real numbers, as with astype('float32')",
                                  absl::CHexEscape(*descr)));
  }
  return ArrayLayout{.format = ".npy",
                     .type = type,
                     .byte_order = descr->starts_with('>') ? std::endian::big : std::endian::little,
                     .fortran_order = fortran_order,
                     .shape = *shape};
}

}  // namespace robustnn::files
