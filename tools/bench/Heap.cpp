// Counts the heap by standing in front of glibc's allocator.

#include "Heap.h"

#include <algorithm>
#include <cerrno>
#include <climits>

#include <malloc.h>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): these are glibc's names.
extern "C" {
void *__libc_malloc(size_t);
void *__libc_calloc(size_t, size_t);
void *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t);
void __libc_free(void *);
}

namespace {

bool counting = false;
ptrdiff_t held = 0, peak = 0;

void *count(void *block, ptrdiff_t sign = 1) {
  if (counting) [[unlikely]] {
    held += sign * static_cast<ptrdiff_t>(malloc_usable_size(block));
    peak = std::max(peak, held);
  }
  return block;
}

} // namespace

extern "C" {
void *malloc(size_t size) noexcept { return count(__libc_malloc(size)); }
void *calloc(size_t items, size_t size) noexcept { return count(__libc_calloc(items, size)); }
void *realloc(void *old, size_t size) noexcept {
  return count(__libc_realloc(count(old, -1), size));
}
void *aligned_alloc(size_t alignment, size_t size) noexcept {
  return count(__libc_memalign(alignment, size));
}
int posix_memalign(void **block, size_t alignment, size_t size) noexcept {
  return (*block = count(__libc_memalign(alignment, size))) ? 0 : ENOMEM;
}
void free(void *block) noexcept { __libc_free(count(block, -1)); }
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace spvrt::bench {

void keepFreedMemory() {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, INT_MAX);
}

size_t peakHeapOf(const std::function<void()> &work) {
  held = peak = 0;
  counting = true;
  work();
  counting = false;
  return peak;
}

} // namespace spvrt::bench
