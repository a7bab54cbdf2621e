#ifndef ROBUSTNN_TESTS_CLIENT_TEMPORARY_FILE_H_
#define ROBUSTNN_TESTS_CLIENT_TEMPORARY_FILE_H_

#include <unistd.h>
#include <zlib.h>

#include <cstdlib>
#include <string>

#include "gtest/gtest.h"

namespace robustnn::files {

// A file that is removed at the end of the test.
class TemporaryFile {
 public:
  explicit TemporaryFile(const std::string& content, bool gzipped = false) {
    close(mkstemp(path_.data()));
    gzFile file = gzopen(path_.c_str(), gzipped ? "wb" : "wbT");
    gzwrite(file, content.data(), static_cast<unsigned>(content.size()));
    gzclose(file);
  }
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile() { unlink(path_.c_str()); }

  const std::string& path() const { return path_; }

 private:
  std::string path_ = ::testing::TempDir() + "vectors-XXXXXX";
};

}  // namespace robustnn::files

#endif  // ROBUSTNN_TESTS_CLIENT_TEMPORARY_FILE_H_
