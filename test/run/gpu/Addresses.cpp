// The address space of a GPU. lavapipe's device addresses are the host's, so the host's page
// protection can stand in for that of a GPU.

#include "Driver.h"

#include <array>
#include <atomic>
#include <csignal>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include <sys/mman.h>
#include <unistd.h>

namespace simulated {
namespace {

const size_t pageSize = sysconf(_SC_PAGESIZE);
size_t wholePages(size_t size) { return (size + pageSize - 1) / pageSize * pageSize; }

/// Pages whose first use is a fault of the device. They change only between submissions.
std::span<char> trap;
std::vector<std::span<char>> tables;
std::atomic<bool> hasFaulted;

/// The access is let through, so that the submission ends.
void onSegmentationFault(int signal, siginfo_t *info, void *) {
  auto *address = static_cast<char *>(info->si_addr);
  auto admit = [&](std::span<char> pages) {
    return address >= pages.data() && address < pages.data() + pages.size() &&
           mprotect(pages.data(), pages.size(), PROT_READ | PROT_WRITE) == 0;
  };
  bool isOurs = admit(trap);
  for (std::span<char> table : tables)
    isOurs |= admit(table);
  if (isOurs)
    hasFaulted = true;
  else
    std::signal(signal, SIG_DFL);
}

std::span<char> reserve(size_t size) {
  struct sigaction action{};
  action.sa_sigaction = onSegmentationFault;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, nullptr);
  return {static_cast<char *>(
              mmap(nullptr, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)),
          size};
}

/// A copy of a table that ends where the protected pages begin. The host must have filled it.
VkStridedDeviceAddressRegionKHR fenceIn(VkStridedDeviceAddressRegionKHR table) {
  constexpr size_t kFence = 256 << 20;
  size_t open = wholePages(table.size);
  char *pages = tables.emplace_back(reserve(open + kFence)).data();
  mprotect(pages, open, PROT_READ | PROT_WRITE);
  char *copy = pages + open - table.size;
  if (table.size != 0) // NOLINTNEXTLINE(performance-no-int-to-ptr)
    std::memcpy(copy, reinterpret_cast<const void *>(table.deviceAddress), table.size);
  table.deviceAddress = reinterpret_cast<VkDeviceAddress>(copy);
  return table;
}

void traceRays(VkCommandBuffer commands, const VkStridedDeviceAddressRegionKHR *generation,
               const VkStridedDeviceAddressRegionKHR *miss,
               const VkStridedDeviceAddressRegionKHR *hit,
               const VkStridedDeviceAddressRegionKHR *callable, uint32_t x, uint32_t y,
               uint32_t z) {
  std::array own{*generation, *miss, *hit, *callable};
  if (setting("FAULTS"))
    for (VkStridedDeviceAddressRegionKHR &table : own)
      table = fenceIn(table);
  REAL(vkCmdTraceRaysKHR)(commands, own.data(), &own[1], &own[2], &own[3], x, y, z);
}

} // namespace

uint64_t trapAddress() {
  if (trap.empty())
    trap = reserve(64 << 10);
  return reinterpret_cast<uint64_t>(trap.data());
}

bool takeFault() {
  for (std::span<char> table : tables)
    munmap(table.data(), table.size());
  tables.clear();
  mprotect(trap.data(), trap.size(), PROT_NONE);
  return hasFaulted.exchange(false);
}

void *mapLowMemory(size_t size) {
  static uint64_t next = setting("ADDRESSES_FROM");
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  void *wanted = reinterpret_cast<void *>(std::exchange(next, next + wholePages(size)));
  void *memory = mmap(wanted, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);
  return memory == wanted ? memory : nullptr;
}

const Hooks &addressHooks() {
  static const Hooks hooks{HOOK(vkCmdTraceRaysKHR, traceRays)};
  return hooks;
}

} // namespace simulated
