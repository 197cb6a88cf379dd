#pragma once

// Vulkan-Hpp as this library uses it. Its exceptions, and ours, end in Executor.

#define VK_NO_PROTOTYPES
#define VULKAN_HPP_NO_CONSTRUCTORS
#define VULKAN_HPP_NO_SETTERS
#define VULKAN_HPP_NO_SMART_HANDLE
#define VULKAN_HPP_NO_SPACESHIP_OPERATOR
#include <vulkan/vulkan_raii.hpp>

#include <stdexcept>

namespace spvrt::vulkan {

/// Thrown when the device lacks something. The message is a noun phrase that names it.
struct Lacking : std::runtime_error {
  using std::runtime_error::runtime_error;
};

template <typename Container>
uint32_t countOf(const Container &container) {
  return static_cast<uint32_t>(container.size());
}

constexpr uint64_t roundUp(uint64_t value, uint64_t unit) {
  return (value + unit - 1) / unit * unit;
}

} // namespace spvrt::vulkan
