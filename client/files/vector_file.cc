#include "client/files/vector_file.h"

#include <cstdint>
#include <utility>

#include "client/files/array_layout.h"
#include "client/files/array_reader.h"
#include "client/files/idx_header.h"
#include "client/files/input_file.h"
#include "client/files/json_lines_reader.h"
#include "client/files/line_reader.h"
#include "client/files/npy_header.h"
#include "core/runtime/status_macros.h"

namespace robustnn::files {
namespace {

// Enough to tell the formats apart, after any blank lines.
constexpr size_t kMagicBytes = 256;

std::string_view WhyUnreadable(std::string_view magic) {
  if (magic.starts_with("PK\3\4")) {
    return "this is a zip archive, such as .npz; unzip it and give one of its .npy files";
  }
  if (magic.starts_with("\xFF\xFE") || magic.starts_with("\xFE\xFF")) return "it is UTF-16; save it as UTF-8";
  if (Trimmed(magic).starts_with('[')) {
    return R"(this is a JSON array; give one {"vector":[...]} object on each line, as jq -c '.[]' writes them)";
  }
  return "unknown format; expected NumPy .npy, IDX or JSON Lines, plain or gzipped";
}

}  // namespace

absl::StatusOr<std::unique_ptr<VectorReader>> OpenVectorFile(const std::string& path) {
  ASSIGN_OR_RETURN(InputFile file, InputFile::Open(path));
  ASSIGN_OR_RETURN(const std::string magic, file.Peek(kMagicBytes));
  if (IsNpy(magic) || IsIdx(magic)) {
    ASSIGN_OR_RETURN(ArrayLayout layout, IsNpy(magic) ? ReadNpyHeader(file) : ReadIdxHeader(file));
    return OpenArrayReader(std::move(file), std::move(layout));
  }
  const std::string_view text = Trimmed(magic);
  if (text.empty() || text.starts_with('{')) return OpenJsonLinesReader(std::move(file));
  return file.Error(WhyUnreadable(magic));
}

absl::StatusOr<VectorBatch> ReadVectorFile(const std::string& path) {
  ASSIGN_OR_RETURN(const std::unique_ptr<VectorReader> reader, OpenVectorFile(path));
  return reader->Read(reader->info().rows.value_or(SIZE_MAX));
}

}  // namespace robustnn::files
