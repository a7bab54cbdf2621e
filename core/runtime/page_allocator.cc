#include "core/runtime/page_allocator.h"

#include <sys/mman.h>
#include <unistd.h>

#include <memory>
#include <new>

namespace robustnn {
namespace {

constexpr size_t kSmallestMapping = size_t{1} << 20;

}  // namespace

void* AllocatePages(size_t bytes) {
  if (bytes < kSmallestMapping) return ::operator new(bytes, std::align_val_t{kCacheLine});
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) throw std::bad_alloc();
  AdviseHugePages(memory, bytes);
  return memory;
}

void FreePages(void* memory, size_t bytes) {
  if (bytes < kSmallestMapping) {
    ::operator delete(memory, std::align_val_t{kCacheLine});
  } else {
    munmap(memory, bytes);
  }
}

void AdviseHugePages(void* memory, size_t bytes) {
  // A kernel without huge pages refuses, and small pages serve as well.
  if (bytes >= kSmallestMapping && std::align(getpagesize(), 1, memory, bytes) != nullptr) {
    madvise(memory, bytes, MADV_HUGEPAGE);
  }
}

}  // namespace robustnn
