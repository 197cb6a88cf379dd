#pragma once

#include "ir/passes/cpu/RuntimeInterface.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <tuple>
#include <vector>

#include <ucontext.h>

// Runs a compute shader's invocations one after the other, taking turns at barriers.
//
// Standard input is 32-bit words: 1 for the first of two runs and 2 for the second; the workgroups
// in x, y and z; the number of buffers, and for each its size and bytes; the number of descriptors,
// and for each its set, binding, element, buffer and offset. Standard output is the buffers' bytes.
//
// The second run goes through the invocations backwards and has other undefined values, so the two
// differ if the result depends on either. A first word of 3 asks for the first run, and for each
// buffer's marks after all bytes: for every 32 bytes, a word whose bits say which were read, and
// one for those that were written.

namespace spvrt::cpu {

struct Object {
  std::vector<unsigned char> bytes;
  std::vector<uint32_t> marks;
};

struct Invocation {
  ucontext_t context;
  std::vector<unsigned char> stack;
  Object memory;
  uint32_t index;
  bool isDone;
};

struct Machine {
  bool isSecond;
  std::array<uint32_t, 3> groups, group, size;
  uint64_t privateBytes, sharedBytes;
  std::vector<Object> buffers;
  std::vector<std::array<uint32_t, 5>> descriptors;
  Object shared;
  void (*shader)();
  ucontext_t scheduler;
  Invocation *current;
};
inline Machine machine;

[[noreturn]] inline void fault(const char *what) {
  std::fprintf(stderr, "invocation %u of workgroup (%u, %u, %u) %s\n", machine.current->index,
               machine.group[0], machine.group[1], machine.group[2], what);
  std::exit(kFaultStatus);
}

inline unsigned char garbage() { return machine.isSecond ? 0xA5 : 0; }

inline Object &objectAt(uint64_t address, uint64_t size) {
  uint64_t index = objectOf(address);
  if (index == kOutOfRangeObject)
    fault("uses an index that is out of range");
  if (index != kPrivateObject && index != kSharedObject && index >= machine.buffers.size())
    fault("uses an address that is in no buffer");
  Object &object = index == kPrivateObject  ? machine.current->memory
                   : index == kSharedObject ? machine.shared
                                            : machine.buffers[index];
  if (offsetOf(address) + size > object.bytes.size())
    fault("reaches past the end of a buffer");
  return object;
}

inline void mark(Object &object, uint64_t offset, uint32_t size, bool isWrite) {
  for (uint64_t byte = offset; byte < offset + size && !object.marks.empty(); ++byte)
    object.marks[byte / 32 * 2 + isWrite] |= 1U << byte % 32;
}

// The functions that generated code calls.

inline uint64_t spvLoad(uint64_t address, uint32_t size) {
  Object &object = objectAt(address, size);
  auto offset = offsetOf(address);
  mark(object, offset, size, false);
  uint64_t value = 0;
  std::memcpy(&value, &object.bytes[offset], size);
  return value;
}

inline void spvStore(uint64_t address, uint32_t size, uint64_t value) {
  Object &object = objectAt(address, size);
  auto offset = offsetOf(address);
  mark(object, offset, size, true);
  std::memcpy(&object.bytes[offset], &value, size);
}

inline void spvDescribe(uint32_t x, uint32_t y, uint32_t z, uint64_t privateBytes,
                        uint64_t sharedBytes) {
  machine.size = {x, y, z};
  machine.privateBytes = privateBytes;
  machine.sharedBytes = sharedBytes;
}
inline uint64_t spvUndefined() { return garbage() * 0x0101010101010101U; }
inline void spvForget(uint64_t address, uint64_t size) {
  std::fill_n(objectAt(address, size).bytes.begin() + offsetOf(address), size, garbage());
}
inline void spvZeroShared(uint64_t address, uint64_t size) {
  if (machine.current->index ==
      (machine.isSecond ? machine.size[0] * machine.size[1] * machine.size[2] - 1 : 0))
    std::fill_n(machine.shared.bytes.begin() + offsetOf(address), size, 0);
}
inline uint64_t spvBytesLeft(uint64_t address) {
  return objectAt(address, 0).bytes.size() - offsetOf(address);
}
inline uint64_t spvBufferArray(uint32_t set, uint32_t binding) {
  return uint64_t{set} << 32 | binding;
}
inline uint64_t spvBufferAt(uint64_t array, uint64_t element) {
  for (auto [set, binding, index, buffer, offset] : machine.descriptors)
    if (spvBufferArray(set, binding) == array && index == element)
      return portableAddress(buffer, offset);
  return portableAddress(kOutOfRangeObject, 0);
}
inline uint64_t spvBuffer(uint32_t set, uint32_t binding) {
  return spvBufferAt(spvBufferArray(set, binding), 0);
}

inline uint32_t spvBuiltIn(uint32_t kind, uint32_t axis) {
  uint32_t index = machine.current->index;
  auto [x, y, z] = machine.size;
  uint32_t local = std::array{index % x, index / x % y, index / x / y}[axis];
  return std::array{machine.groups[axis], machine.group[axis], local,
                    machine.group[axis] * machine.size[axis] + local, index}[kind];
}
inline void spvBarrier() { swapcontext(&machine.current->context, &machine.scheduler); }
inline void spvUnreachable() { fault("reaches OpUnreachable"); }

inline uint64_t spvCountBits(uint64_t x) { return std::popcount(x); }
inline uint64_t spvHighestBit(uint64_t x) { return static_cast<uint64_t>(std::bit_width(x)) - 1; }
inline uint64_t spvReverseBits(uint64_t x) {
  uint64_t result = 0;
  for (int i = 0; i < 64; ++i)
    result = result << 1 | (x >> i & 1);
  return result;
}
inline uint64_t spvMultiplyHigh(uint64_t x, uint64_t y, uint32_t isSigned) {
  auto high = static_cast<uint64_t>(static_cast<unsigned __int128>(x) * y >> 64);
  return isSigned ? high - (x >> 63) * y - (y >> 63) * x : high;
}
inline double spvLdexp(double x, uint32_t exponent) {
  return std::ldexp(x, static_cast<int32_t>(exponent));
}
inline uint32_t spvExponent(double x) {
  int exponent = 0;
  std::frexp(x, &exponent);
  return exponent;
}

inline void runWorkgroup(std::vector<Invocation> &invocations) {
  machine.shared.bytes.assign(machine.sharedBytes, garbage());
  for (size_t i = 0; i < invocations.size(); ++i) {
    Invocation &each = invocations[i];
    each.index = machine.isSecond ? invocations.size() - 1 - i : i;
    each.isDone = false;
    each.memory.bytes.assign(machine.privateBytes, garbage());
    each.stack.resize(1 << 18);
    getcontext(&each.context);
    each.context.uc_stack = {each.stack.data(), 0, each.stack.size()};
    each.context.uc_link = &machine.scheduler;
    makecontext(&each.context, [] { machine.shader(), machine.current->isDone = true; }, 0);
  }
  while (!std::all_of(invocations.begin(), invocations.end(),
                      [](auto &each) { return each.isDone; })) {
    for (Invocation &each : invocations) {
      machine.current = &each;
      if (!each.isDone)
        swapcontext(&machine.scheduler, &each.context);
    }
  }
}

/// The whole program. `setUp` calls spvDescribe, and `shader` is one invocation.
inline int runShader(void (*setUp)(), void (*shader)()) {
  auto read = [](void *into, size_t size) {
    if (size != 0 && std::fread(into, size, 1, stdin) != 1) {
      std::fputs("the input ends too soon\n", stderr);
      std::exit(2);
    }
  };
  auto word = [&] {
    uint32_t value = 0;
    return read(&value, sizeof value), value;
  };
  uint32_t mode = word();
  machine.isSecond = mode == 2;
  machine.groups = {word(), word(), word()};
  machine.buffers.resize(word());
  for (Object &buffer : machine.buffers) {
    buffer.bytes.resize(word());
    buffer.marks.resize(mode == 3 ? markWords(buffer.bytes.size()) : 0);
    read(buffer.bytes.data(), buffer.bytes.size());
  }
  machine.descriptors.resize(word());
  read(machine.descriptors.data(), machine.descriptors.size() * sizeof machine.descriptors[0]);

  setUp();
  machine.shader = shader;
  std::vector<Invocation> invocations(machine.size[0] * machine.size[1] * machine.size[2]);
  auto [x, y, z] = machine.groups;
  for (uint32_t i = 0; i < x * y * z; ++i) {
    uint32_t group = machine.isSecond ? x * y * z - 1 - i : i;
    machine.group = {group % x, group / x % y, group / x / y};
    runWorkgroup(invocations);
  }

  for (const Object &buffer : machine.buffers)
    if (!buffer.bytes.empty())
      std::fwrite(buffer.bytes.data(), 1, buffer.bytes.size(), stdout);
  for (const Object &buffer : machine.buffers)
    if (!buffer.marks.empty())
      std::fwrite(buffer.marks.data(), sizeof(uint32_t), buffer.marks.size(), stdout);
  return std::fflush(stdout) == 0 ? 0 : 2;
}

} // namespace spvrt::cpu
