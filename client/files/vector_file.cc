#include "client/files/vector_file.h"

#include <utility>

#include "client/files/array_layout.h"
#include "client/files/array_reader.h"
#include "client/files/idx_header.h"
#include "client/files/input_file.h"
#include "client/files/npy_header.h"
#include "core/runtime/status_macros.h"

namespace robustnn::files {
namespace {

// Enough to tell the formats apart.
constexpr size_t kMagicBytes = 6;

absl::StatusOr<ArrayLayout> ReadHeader(InputFile& file) {
  ASSIGN_OR_RETURN(const std::string magic, file.Peek(kMagicBytes));
  if (magic.empty()) return file.Error("the file is empty");
  if (IsNpy(magic)) return ReadNpyHeader(file);
  if (IsIdx(magic)) return ReadIdxHeader(file);
  if (magic.starts_with("PK\3\4")) {
    return file.Error("this is a zip archive, such as .npz; unzip it and give one of its .npy files");
  }
  return file.Error("unknown format; expected a NumPy .npy file or an IDX file, plain or gzipped");
}

}  // namespace

absl::StatusOr<std::unique_ptr<VectorReader>> OpenVectorFile(const std::string& path) {
  ASSIGN_OR_RETURN(InputFile file, InputFile::Open(path));
  ASSIGN_OR_RETURN(ArrayLayout layout, ReadHeader(file));
  return OpenArrayReader(std::move(file), std::move(layout));
}

absl::StatusOr<VectorBatch> ReadVectorFile(const std::string& path) {
  ASSIGN_OR_RETURN(const std::unique_ptr<VectorReader> reader, OpenVectorFile(path));
  return reader->Read(reader->info().rows);
}

}  // namespace robustnn::files
