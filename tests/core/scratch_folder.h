#ifndef ROBUSTNN_TESTS_CORE_SCRATCH_FOLDER_H_
#define ROBUSTNN_TESTS_CORE_SCRATCH_FOLDER_H_

#include <filesystem>
#include <random>
#include <string>

namespace robustnn::testing {

// A new folder that is removed with everything in it.
class ScratchFolder {
 public:
  ScratchFolder() { std::filesystem::create_directory(path_); }
  ~ScratchFolder() { std::filesystem::remove_all(path_); }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_ =
      std::filesystem::temp_directory_path() / ("robustnn-test-" + std::to_string(std::random_device()()));
};

}  // namespace robustnn::testing

#endif  // ROBUSTNN_TESTS_CORE_SCRATCH_FOLDER_H_
