#ifndef ROBUSTNN_CORE_RUNTIME_PAGE_ALLOCATOR_H_
#define ROBUSTNN_CORE_RUNTIME_PAGE_ALLOCATOR_H_

#include <cstddef>
#include <span>
#include <string>
#include <vector>

namespace robustnn {

inline constexpr size_t kCacheLine = 64;

// Memory aligned to a cache line. Large blocks are mapped on huge pages, which spares a graph
// search most of its TLB misses, and go back to the system when freed. Throws std::bad_alloc.
void* AllocatePages(size_t bytes);
void FreePages(void* memory, size_t bytes);

// Asks for huge pages under a block that a library allocated and has not touched yet.
void AdviseHugePages(void* memory, size_t bytes);

inline void PrefetchBytes(const void* memory, size_t bytes) {
  for (size_t offset = 0; offset < bytes; offset += kCacheLine) {
    __builtin_prefetch(static_cast<const char*>(memory) + offset);
  }
}

template <class T>
struct PageAllocator {
  using value_type = T;

  PageAllocator() = default;
  template <class U>
  explicit PageAllocator(const PageAllocator<U>& /*other*/) {}

  // NOLINTBEGIN(readability-identifier-naming): the standard library's names.
  T* allocate(size_t count) { return static_cast<T*>(AllocatePages(count * sizeof(T))); }
  void deallocate(T* memory, size_t count) { FreePages(memory, count * sizeof(T)); }
  // NOLINTEND(readability-identifier-naming)

  bool operator==(const PageAllocator&) const = default;
};

template <class T>
using PageVector = std::vector<T, PageAllocator<T>>;

// Memory that the calling thread reuses from call to call. Each `Use` has its own.
template <class T, class Use>
std::span<T> ThreadScratch(size_t size) {
  thread_local PageVector<T> scratch;
  if (scratch.size() < size) scratch.resize(size);
  return {scratch.data(), size};
}

template <class T, class Allocator>
size_t HeapBytes(const std::vector<T, Allocator>& values) {
  return values.capacity() * sizeof(T);
}

// With what the allocator adds.
inline size_t HeapBytes(const std::string& text) {
  constexpr size_t kOverhead = 24;
  return text.size() > std::string().capacity() ? text.size() + kOverhead : 0;
}

}  // namespace robustnn

#endif  // ROBUSTNN_CORE_RUNTIME_PAGE_ALLOCATOR_H_
