#ifndef ROBUSTNN_CLIENT_CLI_PROGRESS_H_
#define ROBUSTNN_CLIENT_CLI_PROGRESS_H_

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace robustnn::cli {

// Writes a line to standard error.
void Note(std::string_view text);

// "1 point", "2 points".
std::string Counted(size_t count, std::string_view one, std::string_view many);

double SecondsSince(std::chrono::steady_clock::time_point start);

// Shows on standard error that a long step is moving: one redrawn line on a terminal, a plain line
// every few seconds elsewhere, and nothing if the step is quick.
class Progress {
 public:
  explicit Progress(std::string step);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { Erase(); }

  // `share` is how much is done, from 0 to 1, if that is known. Cheap enough to call often.
  void Update(std::optional<double> share);
  void Update(size_t done, std::optional<size_t> total);

  // Frees the terminal's line for other output, until the next update.
  void Erase();

 private:
  const std::string step_;
  const bool on_terminal_;
  const std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double next_report_seconds_;
  bool drawn_ = false;
};

}  // namespace robustnn::cli

#endif  // ROBUSTNN_CLIENT_CLI_PROGRESS_H_
