// glslang fills a table of several megabytes when it is loaded. Page by page, that takes a quarter
// of the time of a small import. So the libraries' large tables are mapped at once, before their
// constructors run.

#include <cstdint>
#include <initializer_list>

#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

namespace {

int mapLargeTables(dl_phdr_info *library, size_t /*size*/, void * /*data*/) {
  constexpr size_t kLarge = 4 << 20;
  for (int index = 0; index < library->dlpi_phnum; ++index) {
    const ElfW(Phdr) &segment = library->dlpi_phdr[index];
    if (segment.p_type != PT_LOAD || segment.p_memsz - segment.p_filesz < kLarge)
      continue;
    uintptr_t start = library->dlpi_addr + segment.p_vaddr, page = getpagesize();
    uintptr_t zeros = (start + segment.p_filesz + page - 1) / page * page;
    // Both are hints, which a kernel may refuse.
    for (int advice : {MADV_HUGEPAGE, MADV_POPULATE_WRITE})
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers.
      madvise(reinterpret_cast<void *>(zeros), start + segment.p_memsz - zeros, advice);
  }
  return 0;
}

void prefault() { dl_iterate_phdr(mapLargeTables, nullptr); }

[[gnu::used, gnu::section(".preinit_array")]] void (*const kBeforeConstructors)() = prefault;

} // namespace
