#version 450
// A constant that is one ULP off makes the run fail, and the difference says where and by how much.

// RUN: sed 's/^const float GAIN = .*/const float GAIN = 1.00000012;/' %s > %t.comp
// RUN: spv-roundtrip compare %s %s | FileCheck %s --check-prefix=SAME
// RUN: rm -rf %t.kept
// RUN: (spv-roundtrip compare %s %t.comp --seed 7 --keep %t.kept --json %t.json; echo "exit $?") \
// RUN:   | FileCheck %s
// RUN: FileCheck %s --check-prefix=JSON < %t.json
// RUN: ls %t.kept | FileCheck %s --check-prefix=KEPT

// A tolerance exists only on request, and is on record.
// RUN: spv-roundtrip compare %s %t.comp --tolerance-ulps 2 | FileCheck %s --check-prefix=TOLERANT
// RUN: not spv-roundtrip compare %s %t.comp --tolerance-ulps 0

// SAME: run pass [256 words written, 1 of 1 block, 6 fills]

// CHECK:      run fail: buffer 'samples' at 0.3, items[0].gain:
// CHECK-SAME: 1 (0x3f800000) became 1.0000001 (0x3f800001), 1 ULP apart;
// CHECK-SAME: 128 words differ; largest error 1.19e-07 absolute, 1.19e-07 relative, 1 ULP (--seed 7 --fill plain)
// CHECK-COUNT-4: {{changed|store}}, {{.*}} | void main()
// CHECK-NEXT: simulation fail: as above; the device confirms it
// CHECK-NEXT: interface pass
// CHECK-NEXT: device: {{.+}}, {{.+}}
// CHECK-NEXT: exit 1

// JSON: "version": 1
// JSON: "run": {
// JSON-NEXT: "status": "fail"
// JSON: "place": "items[0].gain"
// JSON: "ulps": 1,
// JSON-NEXT: "words": 128,

// KEPT: run.after.png
// KEPT: run.before.png
// KEPT: run.difference.png

// TOLERANT: run pass
// TOLERANT-NEXT: note: floats may be 2 ULPs apart

layout(local_size_x = 128) in;

struct Item { uint index; float gain; };
layout(binding = 3) writeonly buffer Samples { Item items[]; } samples;

const float GAIN = 1.0;

void main() { samples.items[gl_LocalInvocationIndex] = Item(gl_LocalInvocationIndex, GAIN); }
