#ifndef ROBUSTNN_TESTS_CORE_DURABLE_CATALOG_H_
#define ROBUSTNN_TESTS_CORE_DURABLE_CATALOG_H_

#include <gtest/gtest.h>

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "core/collection/catalog.h"
#include "core/storage/rocks_store.h"
#include "tests/core/datasets.h"
#include "tests/core/scratch_folder.h"

namespace robustnn::testing {

// A catalogue on disk that can be started again and again.
class DurableCatalog {
 public:
  explicit DurableCatalog(EngineOptions options = EagerEngine()) : options_(std::move(options)) {
    options_.index_folder = folder("indexes");
    options_.warn = [this](const std::string& message) {
      const std::scoped_lock lock(mutex_);
      warnings_.push_back(message);
    };
    Start();
  }

  Catalog& operator*() const { return *catalog_; }
  Catalog* operator->() const { return catalog_.get(); }
  std::filesystem::path folder(const char* name) const { return scratch_.path() / name; }

  void Stop() { catalog_.reset(); }
  std::unique_ptr<Store> OpenStore() const { return OpenRocksStore({.folder = folder("store")}).value(); }
  void Start() {
    Stop();
    catalog_ = std::make_unique<Catalog>(options_, OpenStore());
    EXPECT_EQ(catalog_->Load(), absl::OkStatus());
  }

  std::vector<std::string> warnings() {
    const std::scoped_lock lock(mutex_);
    return warnings_;
  }

 private:
  ScratchFolder scratch_;
  EngineOptions options_;
  std::mutex mutex_;
  std::vector<std::string> warnings_;
  std::unique_ptr<Catalog> catalog_;
};

}  // namespace robustnn::testing

#endif  // ROBUSTNN_TESTS_CORE_DURABLE_CATALOG_H_
