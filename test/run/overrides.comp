#version 450
// Users can set what is otherwise generated, and a setting that has no place is an error.

// RUN: spv-roundtrip compare %s %s --dispatch 3x2 --spec COUNT=5 | FileCheck %s --check-prefix=SIZE
// RUN: spv-roundtrip compare %s %s --dispatch 6 --spec 7=5 | FileCheck %s --check-prefix=SIZE
// SIZE: run pass [30 words written

// This change shows for one key only, which no fill has.
// RUN: sed 's/^const uint MASK = .*/const uint MASK = 1u;/' %s > %t.comp
// RUN: printf 'open' > %t.bin
// RUN: %unsettled spv-roundtrip compare %s %t.comp --launches 0
// RUN: not spv-roundtrip compare %s %t.comp --buffer 1.2=%t.bin | FileCheck %s --check-prefix=KEY
// RUN: not spv-roundtrip compare %s %t.comp --buffer Key=%t.bin | FileCheck %s --check-prefix=KEY
// KEY: run fail: buffer 'Words' at 0.0, words[0]: 0 (0x00000000) became 1 (0x00000001);

// RUN: printf 'no' > %t.short
// RUN: for flag in --spec=SIZE=1 --spec=COUNT=1.5 --buffer=0.9=%t.bin --buffer=Key=%t.short \
// RUN:     --dispatch=0 --image-size=8 --seed=-1 --timeout=0 --device=abacus; do \
// RUN:   spv-roundtrip compare %s %s $flag || echo "exit $?"; \
// RUN: done 2>&1 | FileCheck %s --check-prefix=BAD --implicit-check-not="exit {{[^2]}}"
// BAD: overrides.comp: error: the module has no specialization constant 'SIZE'
// BAD: '1.5' is no value for the specialization constant 'COUNT'
// BAD: the shader uses no buffer '0.9'
// BAD: the contents given for buffer 'Key' at 1.2 have 2 bytes, but it needs 4
// BAD: --dispatch: '0' is not a size
// BAD: --image-size: '8' is not a size such as 64x48
// BAD: --seed: '-1' is not a whole number
// BAD: --timeout: '0' is not a positive number
// BAD: no Vulkan device matches 'abacus'; there are 0:

// RUN: spv-roundtrip compare %root/shaders/raymarch_water.frag %root/shaders/raymarch_water.frag \
// RUN:   --image-size 5x3 | FileCheck %s --check-prefix=IMAGE
// IMAGE: run pass [60 words written

layout(constant_id = 7) const uint COUNT = 2u;
layout(binding = 0) writeonly buffer Words { uint words[]; };
layout(set = 1, binding = 2) uniform Key { uint key; };

const uint MASK = 0u;

void main() {
  uint group = gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x;
  for (uint i = 0u; i < COUNT; i++)
    words[group * COUNT + i] = key * 3u == 0x6E65706Fu * 3u ? MASK : 9u;
}
