// Reads any bytes as a file of vectors, or of ratings. The first two choose the flags.

#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <set>
#include <string>

#include "client/files/line_reader.h"
#include "client/files/vector_file.h"

namespace robustnn::files {
namespace {

void Require(bool holds) {
  if (!holds) std::abort();
}

FileOptions OptionsFrom(uint8_t format, uint8_t flags) {
  constexpr std::array kExtensions = {"fvecs", "bvecs", "ivecs", "fbin", "u8bin", "i8bin"};
  FileOptions options;
  if (format < kExtensions.size()) options.extension = kExtensions[format];
  if (format == 'w') options.encoding = "windows-1252";
  if (format == 's') options.table.separator = ' ';
  if (format == 'c') options.table.columns = {"b", "3-4"};
  if (format == 'p') options.table.payload_columns = {"2"};
  if (flags & 1) options.table.header = (flags & 2) != 0;
  if (flags & 4) options.table.decimal_mark = ',';
  if (flags & 8) options.missing = {"-200", "x"};
  if (flags & 16) options.known_coordinates = [] { return KnownCoordinates{.dimension = 2, .names = {"a", "B"}}; };
  options.queries = (flags & 32) != 0;
  return options;
}

// A file must be refused, or give just what its reader promised.
bool ReadsSoundly(const std::string& path, const FileOptions& options) {
  const absl::StatusOr<std::unique_ptr<VectorReader>> reader = OpenVectorFile(path, options);
  if (!reader.ok()) return absl::IsInvalidArgument(reader.status());
  const VectorFileInfo& info = (*reader)->info();
  Require(info.names.empty() || info.names.size() == info.dimension);
  for (size_t rows = 0;;) {
    const absl::StatusOr<VectorBatch> batch = (*reader)->Read(7);
    if (!batch.ok()) return absl::IsInvalidArgument(batch.status());
    if (batch->rows() == 0) return rows > 0 && info.rows == rows;
    rows += batch->rows();
    Require(batch->dimension == info.dimension);
    Require(batch->ids.size() == (info.has_ids ? batch->rows() : 0));
    Require(batch->payloads.size() == (info.has_payloads ? batch->rows() : 0));
    for (const std::string& id : batch->ids) Require(!id.empty() && IsUtf8(id));
  }
}

bool ReadsRatingsSoundly(const std::string& path, const FileOptions& options) {
  const absl::StatusOr<SparseFile> file = OpenSparseFile(path, options);
  if (!file.ok()) return absl::IsInvalidArgument(file.status());
  const auto* table = std::get_if<RatingTable>(&*file);
  if (table == nullptr) return true;
  for (size_t user = 0; user < table->users.size(); ++user) {
    Require(!table->users[user].empty() && IsUtf8(table->users[user]) && !table->Of(user).empty());
    std::set<uint32_t> rated;
    for (const auto [item, value] : table->Of(user)) {
      Require(item < table->items.size() && IsUtf8(table->items[item]) && rated.insert(item).second &&
              std::isfinite(value));
    }
  }
  return !table->users.empty() && table->starts.back() == table->ratings.size();
}

}  // namespace
}  // namespace robustnn::files

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace files = robustnn::files;
  if (size < 2) return 0;
  const int file = memfd_create("input", 0);
  files::Require(write(file, data + 2, size - 2) == static_cast<ssize_t>(size - 2));
  const auto reads_soundly = data[1] & 64 ? files::ReadsRatingsSoundly : files::ReadsSoundly;
  files::Require(reads_soundly("/proc/self/fd/" + std::to_string(file), files::OptionsFrom(data[0], data[1])));
  close(file);
  return 0;
}
