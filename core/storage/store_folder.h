#ifndef ROBUSTNN_CORE_STORAGE_STORE_FOLDER_H_
#define ROBUSTNN_CORE_STORAGE_STORE_FOLDER_H_

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace robustnn {

// The folder of a store, held against other openers for as long as this lives.
//
// It keeps the watermark: the number of a commit that is known to be synced. A log that is cut short
// or damaged reads just like one that was torn by a crash, and only a record outside it can tell them
// apart. The watermark is not synced with each commit, so it may lag after a power loss, but never leads.
class StoreFolder {
 public:
  static constexpr std::string_view kWatermarkFile = "ACKNOWLEDGED";
  // A local copy may be erased at any time, so this file sets it apart from a store, however damaged either is.
  static constexpr std::string_view kCopyFile = "COPY_OF_POSTGRESQL";

  enum class Use : uint8_t { kStore, kCopy };

  // Creates the folder if it is absent, and changes nothing in it but to label a new copy. Refuses one that
  // has had the other use.
  static absl::StatusOr<std::unique_ptr<StoreFolder>> Claim(const std::filesystem::path& path, Use use);

  StoreFolder(const StoreFolder&) = delete;
  StoreFolder& operator=(const StoreFolder&) = delete;
  ~StoreFolder();

  // Whether a store was ever completed here, whatever is left of it.
  bool WasUsed() const;

  // Empty if the file is absent or damaged.
  std::optional<uint64_t> ReadWatermark() const;
  // Syncs it. Call it before RaiseWatermark.
  absl::Status ResetWatermark(uint64_t commit);
  void RaiseWatermark(uint64_t commit) const;

 private:
  StoreFolder(std::filesystem::path path, int folder) : path_(std::move(path)), folder_(folder) {}

  absl::Status Dedicate(Use use) const;

  const std::filesystem::path path_;
  // File descriptors.
  const int folder_;
  int watermark_ = -1;
};

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_STORAGE_STORE_FOLDER_H_
