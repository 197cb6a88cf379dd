#include "run/plan/Arrays.h"

#include "run/plan/Format.h"

#include <algorithm>

namespace spvrt::plan {

uint64_t extentOf(const Field &field) {
  uint64_t end = field.scalar.size();
  for (const Field &member : field.members)
    end = std::max(end, member.offset + extentOf(member));
  return field.count ? uint64_t{field.count - 1} * field.stride + end : end;
}

std::vector<Array> arraysOf(const Resource &resource) {
  if (const Format *format = findFormat(resource.format))
    return {{.stride = format->size, .count = resource.shape.texels()}};
  std::vector<Array> arrays;
  const Field &block = resource.layout;
  for (const Field &field : block.count ? std::span(&block, 1) : block.members) {
    uint64_t stride = std::max<uint64_t>(field.count ? field.stride : extentOf(field), 1);
    uint64_t room = resource.data.size() - std::min<uint64_t>(field.offset, resource.data.size());
    arrays.push_back({field.name, field.offset, stride,
                      std::min<uint64_t>(std::max(field.count, 1U), (room + stride - 1) / stride),
                      field.count == 0});
  }
  std::ranges::sort(arrays, {}, &Array::offset);
  return arrays;
}

} // namespace spvrt::plan
