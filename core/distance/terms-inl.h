// The arithmetic on bytes that every kernel shares. Highway includes this once for each
// instruction set, so the guard toggles.
#if defined(ROBUSTNN_CORE_DISTANCE_TERMS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef ROBUSTNN_CORE_DISTANCE_TERMS_INL_H_
#undef ROBUSTNN_CORE_DISTANCE_TERMS_INL_H_
#else
#define ROBUSTNN_CORE_DISTANCE_TERMS_INL_H_
#endif

#include <hwy/highway.h>

#include <type_traits>

#include "core/distance/capped_query.h"

HWY_BEFORE_NAMESPACE();
namespace robustnn::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

template <class D>
using Sums = hn::Repartition<uint32_t, D>;

template <class V>
HWY_INLINE V Gap(V a, V b) {
  return hn::Or(hn::SaturatedSub(a, b), hn::SaturatedSub(b, a));
}

// Highway 1.0 has neither a two-operand sum of absolute differences nor a byte dot product.
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSSE3

#define ROBUSTNN_X86_TERMS(Raw, prefix)                                                   \
  HWY_INLINE Raw RawSumGaps(Raw a, Raw b) { return prefix##_sad_epu8(a, b); }             \
  HWY_INLINE Raw RawSumByteSquares(Raw gap) {                                             \
    return prefix##_madd_epi16(prefix##_maddubs_epi16(gap, gap), prefix##_set1_epi16(1)); \
  }                                                                                       \
  HWY_INLINE Raw RawSumWordSquares(Raw words) { return prefix##_madd_epi16(words, words); }

ROBUSTNN_X86_TERMS(__m128i, _mm)
#if HWY_TARGET <= HWY_AVX2
ROBUSTNN_X86_TERMS(__m256i, _mm256)
#endif
#if HWY_TARGET <= HWY_AVX3
ROBUSTNN_X86_TERMS(__m512i, _mm512)
#endif
#undef ROBUSTNN_X86_TERMS
#define ROBUSTNN_HAS_RAW_TERMS 1

#else
#define ROBUSTNN_HAS_RAW_TERMS 0
#endif

// Each 32-bit lane becomes the sum of the squares of its two 16-bit halves, which are below 256.
template <class D, class V>
HWY_INLINE hn::Vec<D> SumWordSquares(D sums, V words) {
#if ROBUSTNN_HAS_RAW_TERMS
  (void)sums;
  return {RawSumWordSquares(words.raw)};
#else
  const auto squares = hn::BitCast(sums, hn::Mul(words, words));
  return hn::Add(hn::And(squares, hn::Set(sums, UINT16_MAX)), hn::ShiftRight<16>(squares));
#endif
}

template <class D>
HWY_INLINE hn::Vec<Sums<D>> AddSquares(D /*bytes*/, hn::Vec<Sums<D>> sum, hn::Vec<D> gap) {
  const hn::Repartition<uint16_t, D> words;
  const auto pairs = hn::BitCast(words, gap);
  return hn::Add(sum, hn::Add(SumWordSquares(Sums<D>(), hn::And(pairs, hn::Set(words, UINT8_MAX))),
                              SumWordSquares(Sums<D>(), hn::ShiftRight<8>(pairs))));
}

// For gaps up to 127.
template <class D>
HWY_INLINE hn::Vec<Sums<D>> AddSmallSquares(D /*bytes*/, hn::Vec<Sums<D>> sum, hn::Vec<D> gap) {
#if HWY_TARGET == HWY_AVX3_DL
  // Highway requires this instruction of the target, but does not enable its intrinsic.
  asm("vpdpbusd %1, %1, %0" : "+v"(sum.raw) : "v"(gap.raw));
  return sum;
#elif ROBUSTNN_HAS_RAW_TERMS
  return hn::Add(sum, decltype(sum){RawSumByteSquares(gap.raw)});
#else
  return AddSquares(D(), sum, gap);
#endif
}

// Adds the terms of the gaps between `a` and `b` to 32-bit partial sums. The terms of each eight
// bytes stay within the same 64 bits.
template <Term kTerm, class D>
HWY_INLINE hn::Vec<Sums<D>> AddTerms(D bytes, hn::Vec<Sums<D>> sum, hn::Vec<D> a, hn::Vec<D> b) {
#if ROBUSTNN_HAS_RAW_TERMS
  using Raw = decltype(sum);
  if constexpr (kTerm == Term::kGap) return hn::Add(sum, Raw{RawSumGaps(a.raw, b.raw)});
#else
  if constexpr (kTerm == Term::kGap) return hn::Add(sum, hn::BitCast(Sums<D>(), hn::SumsOf8(Gap(a, b))));
#endif
  if constexpr (kTerm == Term::kSmallSquare) {
    return AddSmallSquares(bytes, sum,
                           hn::BitCast(bytes, hn::Abs(hn::BitCast(hn::RebindToSigned<D>(), hn::Sub(a, b)))));
  }
  return AddSquares(bytes, sum, Gap(a, b));
}
#undef ROBUSTNN_HAS_RAW_TERMS

template <class D>
HWY_INLINE hn::TFromD<D> Total(D lanes, hn::Vec<D> values) {
  return hn::GetLane(hn::SumOfLanes(lanes, values));
}

// Calls kernel(term) with the term as a compile-time constant.
template <class Kernel>
HWY_INLINE auto WithTerm(Term term, const Kernel& kernel) {
  if (term == Term::kGap) return kernel(std::integral_constant<Term, Term::kGap>());
  if (term == Term::kSmallSquare) return kernel(std::integral_constant<Term, Term::kSmallSquare>());
  return kernel(std::integral_constant<Term, Term::kSquare>());
}

// Calls kernel(bytes), where `bytes` describes the widest vector that divides `stride`.
template <class Kernel>
HWY_INLINE auto WithWidth(size_t stride, const Kernel& kernel) {
  if (stride == CodeMatrix::kNarrowStride) return kernel(hn::CappedTag<uint8_t, CodeMatrix::kNarrowStride>());
  return kernel(hn::CappedTag<uint8_t, kCacheLine>());
}

template <class Kernel>
HWY_INLINE auto WithTermAndWidth(Term term, size_t stride, const Kernel& kernel) {
  return WithTerm(term, [&](auto constant) HWY_ATTR {
    return WithWidth(stride, [&](auto bytes) HWY_ATTR { return kernel(constant, bytes); });
  });
}

}  // namespace robustnn::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif  // ROBUSTNN_CORE_DISTANCE_TERMS_INL_H_
