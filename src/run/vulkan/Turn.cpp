#include "run/vulkan/Turn.h"

#include "support/Format.h"

#include <cerrno>
#include <system_error>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <unistd.h>

namespace spvrt::vulkan {

Turn::Turn(const vk::raii::PhysicalDevice &device) {
  auto chain =
      device.getProperties2<vk::PhysicalDeviceProperties2, vk::PhysicalDeviceIDProperties>();
  if (chain.get().properties.deviceType == vk::PhysicalDeviceType::eCpu)
    return;
  std::string name = formatted("/spv-roundtrip-{}-", getuid());
  for (uint8_t byte : chain.get<vk::PhysicalDeviceIDProperties>().deviceUUID)
    name += formatted("{:02x}", byte);
  lock = shm_open(name.c_str(), O_RDONLY | O_CREAT, 0600);
  if (lock < 0)
    throw std::system_error(errno, std::generic_category(),
                            "cannot create /dev/shm" + name + ", by which processes share a GPU");
}

Turn::~Turn() {
  if (isShared())
    close(lock);
}

void Turn::take() const {
  while (isShared() && flock(lock, LOCK_EX) != 0 && errno == EINTR) {
  }
}

void Turn::release() const {
  if (isShared())
    flock(lock, LOCK_UN);
}

} // namespace spvrt::vulkan
