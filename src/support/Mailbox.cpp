#include "support/Mailbox.h"

#include "support/Format.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <cstring>

#include <sys/shm.h>

namespace spvrt {
namespace {

Error cannotShare() {
  return {ErrorKind::System,
          formatted("error: cannot share memory with a worker process: {}", std::strerror(errno))};
}

} // namespace

/// Messages take turns at two slots, so the last whole one is never written to.
struct Mailbox::Memory {
  struct Slot {
    size_t size;
    std::array<char, kLargestMessage> bytes;
  };
  std::atomic<uint64_t> posted;
  std::array<Slot, 2> slots;
};

void Mailbox::Detach::operator()(Memory *attached) const { shmdt(attached); }

// A mapped file would count against a limit on the size of files, which System V's memory does not.
Result<Mailbox> Mailbox::create() {
  int id = shmget(IPC_PRIVATE, sizeof(Memory), 0600);
  if (id < 0)
    return cannotShare();
  Result<Mailbox> mailbox = open(id);
  shmctl(id, IPC_RMID, nullptr); // Linux lets others open it all the same.
  return mailbox;
}

Result<Mailbox> Mailbox::open(int id) {
  void *address = shmat(id, nullptr, 0);
  if (reinterpret_cast<intptr_t>(address) == -1)
    return cannotShare();
  return Mailbox(id, static_cast<Memory *>(address));
}

void Mailbox::post(std::string_view message) {
  Memory::Slot &slot = memory->slots[(memory->posted + 1) % 2];
  slot.size = message.copy(slot.bytes.data(), slot.bytes.size());
  ++memory->posted;
}

std::optional<std::string> Mailbox::take() {
  std::optional<std::string> message;
  // If another is posted meanwhile, the slot may be overwritten while it is read.
  for (uint64_t posted = memory->posted; posted != taken; posted = memory->posted) {
    const Memory::Slot &slot = memory->slots[posted % 2];
    message.emplace(slot.bytes.data(), std::min(slot.size, slot.bytes.size()));
    std::atomic_thread_fence(std::memory_order_acquire);
    taken = posted;
  }
  return message;
}

} // namespace spvrt
