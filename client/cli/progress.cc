#include "client/cli/progress.h"

#include <unistd.h>

#include <iostream>
#include <utility>

#include "fmt/core.h"

namespace robustnn::cli {
namespace {

constexpr double kSecondsBeforeDrawing = 0.5;
constexpr double kSecondsBetweenDraws = 0.1;
constexpr double kSecondsBetweenLines = 5;
constexpr std::string_view kEraseLine = "\r\x1b[K";

}  // namespace

void Note(std::string_view text) { std::cerr << fmt::format("{}\n", text); }

std::string Counted(size_t count, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", count, count == 1 ? one : many);
}

double SecondsSince(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

Progress::Progress(std::string step)
    : step_(std::move(step)),
      on_terminal_(isatty(STDERR_FILENO) != 0),
      next_report_seconds_(on_terminal_ ? kSecondsBeforeDrawing : kSecondsBetweenLines) {}

void Progress::Update(std::optional<double> share) {
  const double seconds = SecondsSince(start_);
  if (seconds < next_report_seconds_) return;
  next_report_seconds_ = seconds + (on_terminal_ ? kSecondsBetweenDraws : kSecondsBetweenLines);
  const std::string line = share ? fmt::format("{}: {:.0f}% after {:.0f} s", step_, 100 * *share, seconds)
                                 : fmt::format("{}: {:.0f} s", step_, seconds);
  if (on_terminal_) {
    std::cerr << fmt::format("{}{}", kEraseLine, line);
    drawn_ = true;
  } else {
    Note(line);
  }
}

void Progress::Update(size_t done, std::optional<size_t> total) {
  Update(total ? std::optional(static_cast<double>(done) / static_cast<double>(*total)) : std::nullopt);
}

void Progress::Erase() {
  if (std::exchange(drawn_, false)) std::cerr << kEraseLine;
}

}  // namespace robustnn::cli
