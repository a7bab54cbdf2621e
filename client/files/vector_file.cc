#include "client/files/vector_file.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <utility>

#include "client/files/binary_formats.h"
#include "client/files/cell_text.h"
#include "client/files/input_file.h"
#include "client/files/json_lines_reader.h"
#include "client/files/line_reader.h"
#include "client/files/table_reader.h"
#include "core/runtime/status_macros.h"

namespace robustnn::files {
namespace {

// Enough to tell the formats apart.
constexpr size_t kMagicBytes = 256;

// Turns the numbers that stand for a missing value into NaN, for which bytes become floats.
class MissingValueReader final : public VectorReader {
 public:
  MissingValueReader(std::unique_ptr<VectorReader> file, std::vector<float> markers)
      : file_(std::move(file)), markers_(std::move(markers)), info_(file_->info()) {
    info_.holds_bytes = false;
  }

  const VectorFileInfo& info() const override { return info_; }

  absl::StatusOr<VectorBatch> Read(size_t max_rows) override {
    ASSIGN_OR_RETURN(VectorBatch batch, file_->Read(max_rows));
    if (const auto* bytes = std::get_if<std::vector<uint8_t>>(&batch.values)) {
      batch.values = std::vector<float>(bytes->begin(), bytes->end());
    }
    for (const float marker : markers_) std::ranges::replace(std::get<std::vector<float>>(batch.values), marker, NAN);
    return batch;
  }

 private:
  const std::unique_ptr<VectorReader> file_;
  const std::vector<float> markers_;
  VectorFileInfo info_;
};

std::vector<float> NumbersAmong(const std::vector<std::string>& texts) {
  std::vector<float> numbers;
  std::string plain;
  for (const std::string& text : texts) {
    const char mark = text.find(',') == std::string::npos ? '.' : ',';
    if (const auto number = NumberIn(text, {.decimal_mark = mark}, plain))
      numbers.push_back(static_cast<float>(*number));
  }
  return numbers;
}

// Null unless it is a format that people often have, and that is not read.
const char* WhyUnreadable(std::string_view magic) {
  if (magic.starts_with("PK\3\4")) {
    return "this is a zip archive; unzip an .npz and give one of its .npy files, or save a workbook as CSV";
  }
  if (magic.starts_with("\xD0\xCF\x11\xE0")) return "this is a workbook; save it as CSV";
  if (magic.starts_with("PAR1\x15"))
    return "this is Parquet; load it with pandas and the Python client, or save it as CSV";
  return nullptr;
}

// An array of anything counts, so that the error can say what JSON should look like. "[mV],[s]" is a header.
bool IsJson(std::string_view line) {
  const size_t first = line.find_first_not_of("[ \t");
  if (first == std::string_view::npos || line[first] == '{') return true;
  return line.starts_with('[') && (line[first] == '-' || IsDigits(line.substr(first, 1)));
}

// The first line that is not blank, passing over a few remarks. Empty if there is none.
absl::StatusOr<std::string> TellingLine(LineReader& lines) {
  // The rows of a table may all look like remarks.
  constexpr size_t kMostRemarks = 100;
  std::string telling;
  while (telling.empty() || (StartsAsRemark(telling) && lines.line() < kMostRemarks)) {
    ASSIGN_OR_RETURN(const std::optional<std::string_view> line, lines.Next());
    if (!line) break;
    if (!Trimmed(*line).empty()) telling = Trimmed(*line);
  }
  return telling;
}

struct Text {
  LineReader lines;
  bool is_json = false;
};

absl::StatusOr<Text> OpenText(InputFile file, const FileOptions& options, std::string_view if_binary) {
  ASSIGN_OR_RETURN(const std::string magic, file.Peek(kMagicBytes));
  if (const char* cause = WhyUnreadable(magic)) return file.Error(cause);
  ASSIGN_OR_RETURN(LineReader lines, LineReader::Open(std::move(file), options.encoding));
  ASSIGN_OR_RETURN(const std::string first, TellingLine(lines));
  if (first.empty()) return lines.FileError("the file is empty");
  if (std::ranges::any_of(first, [](unsigned char byte) { return byte < '\t'; })) {
    return lines.FileError(std::string(if_binary) + ", or --encoding for UTF-16 without a byte order mark");
  }
  return Text{.lines = std::move(lines), .is_json = IsJson(first)};
}

// Ignoring these would store other coordinates than the user chose.
absl::Status CheckTableFlags(const std::string& path, const VectorFileInfo& info, const FileOptions& options) {
  if (info.is_table || options.table == TableOptions()) return absl::OkStatus();
  return absl::InvalidArgumentError(path + " is not a table (" + info.format + "); leave out the flags for tables");
}

}  // namespace

absl::StatusOr<std::unique_ptr<VectorReader>> OpenVectorFile(const std::string& path, const FileOptions& options) {
  ASSIGN_OR_RETURN(InputFile file, InputFile::Open(path));
  ASSIGN_OR_RETURN(const std::string magic, file.Peek(kMagicBytes));
  const BinaryOptions binary = {.extension = options.extension, .dataset = options.dataset, .queries = options.queries};
  ASSIGN_OR_RETURN(std::unique_ptr<VectorReader> reader, OpenBinary(file, magic, path, binary));
  if (reader == nullptr) {
    ASSIGN_OR_RETURN(Text text,
                     OpenText(std::move(file), options,
                              "unknown format; give --file-format for .fvecs, .fbin and their kin under another name"));
    ASSIGN_OR_RETURN(reader, text.is_json ? OpenJsonLinesReader(std::move(text.lines), options)
                                          : OpenTableReader(std::move(text.lines), options));
  }
  RETURN_IF_ERROR(CheckTableFlags(path, reader->info(), options));
  if (options.queries && reader->info().dimension == 0) {
    return absl::InvalidArgumentError(path + " has sparse points, which are no queries; search with --id or --ratings");
  }
  std::vector<float> markers = NumbersAmong(options.missing);
  if (markers.empty()) return reader;
  return std::make_unique<MissingValueReader>(std::move(reader), std::move(markers));
}

absl::StatusOr<SparseFile> OpenSparseFile(const std::string& path, const FileOptions& options) {
  ASSIGN_OR_RETURN(InputFile file, InputFile::Open(path));
  ASSIGN_OR_RETURN(Text text, OpenText(std::move(file), options, "it is not text; give a table of ratings"));
  if (!text.is_json) return ReadRatings(std::move(text.lines), options);
  ASSIGN_OR_RETURN(std::unique_ptr<VectorReader> reader, OpenJsonLinesReader(std::move(text.lines), options));
  RETURN_IF_ERROR(CheckTableFlags(path, reader->info(), options));
  if (reader->info().dimension == 0) return SparseFile(std::move(reader));
  return absl::InvalidArgumentError(path +
                                    R"( has lists of numbers; a sparse "vector" is an object of ratings by item)");
}

absl::StatusOr<VectorBatch> ReadVectorFile(const std::string& path, const FileOptions& options) {
  ASSIGN_OR_RETURN(const std::unique_ptr<VectorReader> reader, OpenVectorFile(path, options));
  return reader->Read(reader->info().rows.value_or(SIZE_MAX));
}

}  // namespace robustnn::files
