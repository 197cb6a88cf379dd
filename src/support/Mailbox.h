#pragma once

#include "spvrt/Core.h"

#include <memory>

namespace spvrt {

/// Shared memory that holds the last message of one process for another. To post one takes no
/// system call and wakes nobody, and it outlasts a crash of the sender.
class Mailbox {
public:
  static constexpr size_t kLargestMessage = 1 << 20;

  /// The system frees it with the last process that has it open.
  static Result<Mailbox> create();
  /// Opens the one that another process of this user has made.
  static Result<Mailbox> open(int id);

  int id() const { return number; }

  /// Replaces the message before. One that is too large is cut off.
  void post(std::string_view message);
  /// The last message, unless it has been taken before.
  std::optional<std::string> take();

private:
  struct Memory;
  struct Detach {
    void operator()(Memory *attached) const;
  };

  Mailbox(int number, Memory *memory) : number(number), memory(memory) {}

  int number;
  std::unique_ptr<Memory, Detach> memory;
  uint64_t taken = 0;
};

} // namespace spvrt
