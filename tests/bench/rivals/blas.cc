#include "tests/bench/rivals/blas.h"

#include <cblas.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "tests/bench/measure.h"
#include "tests/bench/rivals/scan.h"

namespace robustnn::bench {
namespace {

std::vector<float> Floats(const Matrix& matrix) {
  if (matrix.type == ElementType::kUint8) return {matrix.bytes.begin(), matrix.bytes.end()};
  std::vector<float> values(matrix.rows * matrix.dimension);
  std::memcpy(values.data(), matrix.bytes.data(), matrix.bytes.size());
  return values;
}

// Values beyond four robust deviations of the base become its median.
void ReplaceOutliers(std::vector<float>& base, std::vector<float>& queries) {
  constexpr float kQuartileRangeInDeviations = 1.349F;
  std::vector<float> sample(base.data(), base.data() + std::min<size_t>(base.size(), 1'000'000));
  std::ranges::sort(sample);
  const float median = sample[sample.size() / 2];
  const float reach = 4 * (sample[sample.size() * 3 / 4] - sample[sample.size() / 4]) / kQuartileRangeInDeviations;
  const auto is_outlier = [&](float value) { return std::abs(value - median) > reach; };
  std::ranges::replace_if(base, is_outlier, median);
  std::ranges::replace_if(queries, is_outlier, median);
}

// The rows of lowest score. Trimming now and then is faster than keeping a heap.
class Shortlist {
 public:
  explicit Shortlist(size_t size) : size_(size) {}

  // The score of row `first + i` is products[i] + norms[i].
  void OfferBlock(const float* products, const float* norms, size_t first, size_t count) {
    const float bound = bound_;
    for (size_t i = 0; i < count; ++i) {
      if (const float score = products[i] + norms[i]; score < bound) hits_.emplace_back(score, first + i);
    }
    if (hits_.size() >= 2 * size_) Trim();
  }

  // At least `size` rows must have been offered.
  const Hits& Trim() {
    std::ranges::nth_element(hits_, hits_.begin() + size_ - 1, {}, [](const auto& hit) { return hit.first; });
    hits_.resize(size_);
    bound_ = hits_.back().first;
    return hits_;
  }

 private:
  size_t size_;
  float bound_ = std::numeric_limits<float>::max();
  Hits hits_;
};

class MatrixProduct {
 public:
  explicit MatrixProduct(const Workload& workload)
      : workload_(workload),
        dimension_(static_cast<int>(workload.base.dimension)),
        base_(Floats(workload.base)),
        queries_(Floats(workload.queries)),
        norms_(workload.base.rows),
        products_(workload.queries.rows * kBlockRows) {
    if (workload.base.type == ElementType::kFloat32) ReplaceOutliers(base_, queries_);
    for (size_t row = 0; row < norms_.size(); ++row) norms_[row] = cblas_sdot(dimension_, Row(row), 1, Row(row), 1);
  }

  Answers Search(size_t fetch) {
    std::vector<Shortlist> lists = Candidates(fetch);
    Answers answers(lists.size());
    for (size_t query = 0; query < answers.size(); ++query) {
      for (const auto& [score, row] : lists[query].Trim()) {
        Offer(answers[query], workload_.limit, workload_.Trimmed(query, workload_.base.Row(row)), row);
      }
    }
    return answers;
  }

 private:
  static constexpr size_t kBlockRows = 512;

  const float* Row(size_t row) const { return &base_[row * dimension_]; }

  // Each query's nearest `fetch` rows by L2.
  std::vector<Shortlist> Candidates(size_t fetch) {
    const size_t count = workload_.queries.rows;
    std::vector<Shortlist> lists(count, Shortlist(fetch));
    for (size_t first = 0; first < norms_.size(); first += kBlockRows) {
      const int size = static_cast<int>(std::min(kBlockRows, norms_.size() - first));
      cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasTrans, static_cast<int>(count), size, dimension_, -2,
                  queries_.data(), dimension_, Row(first), dimension_, 0, products_.data(), size);
      for (size_t query = 0; query < count; ++query) {
        lists[query].OfferBlock(&products_[query * size], &norms_[first], first, size);
      }
    }
    return lists;
  }

  const Workload& workload_;
  int dimension_;
  std::vector<float> base_;
  std::vector<float> queries_;
  std::vector<float> norms_;
  std::vector<float> products_;
};

}  // namespace

void MeasureBlas(const Workload& workload, const Judge& judge) {
  openblas_set_num_threads(1);
  MatrixProduct product(workload);
  const auto trial = [&](size_t fetch) {
    return Trial{.setting = fmt::format("fetch={} kernel={}", fetch, openblas_get_corename()),
                 .run = [&product, fetch] { return product.Search(fetch); }};
  };
  BestRates best = {};
  Sweep(judge, "blas",
        {.first = 2 * workload.limit, .last = std::min<size_t>(5000, workload.base.rows), .trial = trial}, best);
}

}  // namespace robustnn::bench
