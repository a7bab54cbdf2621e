#include "tests/core/properties.h"

#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <string>

namespace robustnn::testing {

size_t Random::Dimension() {
  if (Chance(0.5)) return Between(1, Chance(0.8) ? 70 : 1025);
  return OneOf<size_t>({2, 4, 8, 16, 32, 64, 128, 256, 1024}) + Between(0, 2) - 1;
}

void ForEachSeed(int cases, const std::function<void(Random&)>& property) {
  for (int seed = 0; seed < cases && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    Random random(seed);
    property(random);
  }
}

void ForEachTargetAndSeed(int cases, const std::function<void(Random&)>& property) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    ForEachSeed(cases, property);
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace robustnn::testing
