#ifndef ROBUSTNN_TESTS_CORE_PROPERTIES_H_
#define ROBUSTNN_TESTS_CORE_PROPERTIES_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <random>

namespace robustnn::testing {

// The random choices of one test case.
class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  // Both ends included.
  size_t Between(size_t low, size_t high) { return std::uniform_int_distribution(low, high)(engine_); }
  bool Chance(double probability) { return std::bernoulli_distribution(probability)(engine_); }
  double Normal() { return std::normal_distribution()(engine_); }
  template <class T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Between(0, choices.size() - 1)];
  }
  // From 1 to 1,025, most often near a multiple of some vector width.
  size_t Dimension();

 private:
  std::mt19937_64 engine_;
};

// Runs `property` on the seeds 0 to cases - 1, and stops at the first that fails, naming it.
void ForEachSeed(int cases, const std::function<void(Random&)>& property);

// Likewise on each instruction set that this machine has.
void ForEachTargetAndSeed(int cases, const std::function<void(Random&)>& property);

}  // namespace robustnn::testing

#endif  // ROBUSTNN_TESTS_CORE_PROPERTIES_H_
