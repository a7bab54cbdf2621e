#include "core/collection/index_files.h"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/numbers.h"
#include "core/storage/checked_file.h"
#include "core/storage/folders.h"

namespace robustnn {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kIndexExtension = ".index";
constexpr std::string_view kTunedExtension = ".tuned";

std::string NameOf(uint64_t number) { return fmt::format("{:016x}", number); }

std::optional<uint64_t> NumberOf(const fs::path& path) {
  uint64_t number = 0;
  if (!absl::SimpleHexAtoi(path.stem().string(), &number) || path.stem() != NameOf(number)) return std::nullopt;
  return number;
}

void Remove(const fs::path& path) {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

std::vector<uint64_t> Stamps(const std::vector<Calibration>& tuned) {
  std::vector<uint64_t> stamps(tuned.size());
  std::ranges::transform(tuned, stamps.begin(), &Calibration::tuning);
  return stamps;
}

}  // namespace

IndexFiles::IndexFiles(const EngineOptions& options, CollectionKey key)
    : options_(options), folder_(options.index_folder.empty() ? fs::path() : options.index_folder / NameOf(key)) {}

IndexFiles::~IndexFiles() {
  if (discarded_ && !folder_.empty()) Remove(folder_);
}

void IndexFiles::KeepOnly(const EngineOptions& options, const std::set<CollectionKey>& keys) {
  for (const fs::path& folder : ListFolder(options.index_folder)) {
    if (const std::optional<uint64_t> key = NumberOf(folder); key && !keys.contains(*key)) Remove(folder);
  }
}

fs::path IndexFiles::PathOf(uint64_t serial, std::string_view extension) const {
  return folder_ / NameOf(serial).append(extension);
}

void IndexFiles::Warn(const absl::Status& status, std::string_view consequence) const {
  if (status.ok()) return;
  options_.warn(fmt::format("in {}: {}; {}", folder_.string(), std::string(status.message()), consequence));
}

std::vector<SavedSegment> IndexFiles::Load() {
  std::vector<SavedSegment> segments;
  for (const fs::path& path : ListFolder(folder_)) {
    const std::optional<uint64_t> serial = NumberOf(path);
    if (!serial || path.extension() != kIndexExtension) continue;
    std::optional<SavedIndex> saved;
    const auto read_index = [&](std::istream& in) {
      saved = ReadIndex(in);
      return saved ? absl::OkStatus() : absl::FailedPreconditionError("an index is of another version");
    };
    Warn(ReadCheckedFile(path, read_index), "its points are scanned until it has been built again");
    if (!saved) continue;
    SavedSegment& segment = segments.emplace_back(SavedSegment{*serial, *std::move(saved)});
    const auto read_tuned = [&](std::istream& in) {
      segment.tuned = ReadCalibrations(in);
      return absl::OkStatus();
    };
    // Whatever this lacks is measured again.
    ReadCheckedFile(PathOf(*serial, kTunedExtension), read_tuned).IgnoreError();
    saved_[*serial] = Stamps(segment.tuned);
  }
  std::ranges::reverse(segments);
  return segments;
}

void IndexFiles::Save(const Segment& segment) {
  const auto write = [&](std::string_view extension, const auto& contents) {
    const absl::Status status = WriteCheckedFile(PathOf(segment.serial, extension), [&](std::ostream& out) {
      contents(out);
      return absl::OkStatus();
    });
    Warn(status, "a restart will have to work it out again");
    return status.ok();
  };
  if (!saved_.contains(segment.serial) && !write(kIndexExtension, [&](auto& out) { WriteIndex(segment, out); })) return;
  std::vector<uint64_t>& stamps = saved_[segment.serial];
  if (stamps == Stamps(segment.tuned)) return;
  if (write(kTunedExtension, [&](auto& out) { WriteCalibrations(segment.tuned, out); })) stamps = Stamps(segment.tuned);
}

void IndexFiles::Save(const Contents& contents) {
  if (folder_.empty()) return;
  std::set<uint64_t> serials;
  for (const auto& segment : contents.segments) {
    if (!segment->index || discarded_) continue;
    Save(*segment);
    serials.insert(segment->serial);
  }
  std::erase_if(saved_, [&](const auto& saved) { return !serials.contains(saved.first); });
  for (const fs::path& path : ListFolder(folder_)) {
    if (const std::optional<uint64_t> serial = NumberOf(path); !serial || !saved_.contains(*serial)) Remove(path);
  }
}

}  // namespace robustnn
