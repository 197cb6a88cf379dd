#!/usr/bin/env bash
# usage: elsewhere.sh ARCHIVES HIDDEN...
# Unpacks and runs the archives in ARCHIVES/full and ARCHIVES/small, with the folders HIDDEN out of
# reach. It needs a mount namespace of its own.
set -ex

mount -t tmpfs none /mnt
mkdir '/mnt/with space' /mnt/small
tar -xzf "$1"/full/*.tar.gz -C '/mnt/with space' --strip-components 1
tar -xzf "$1"/small/*-small.tar.gz -C /mnt/small --strip-components 1
cp "$(dirname "$0")"/pick.comp /mnt
cd /mnt
for hidden in "${@:2}"; do mount -t tmpfs none "$hidden"; done
tool='/mnt/with space/bin/spv-roundtrip'

env -i "$tool" --strict pick.comp | grep 'glsl_run  *pass'
env -i "$tool" --strict --no-glsl --scf-passes cse --via llvm pick.comp | grep 'cpu_run  *pass'
env -i "$tool" --version | grep '^device: .*llvmpipe'
env -i "$tool" reduce pick.comp --no-guards --passes sccp -o reduced
grep -q OpReturnValue reduced/reduced.spvasm
for archive in 'with space' small; do
  env -i "$archive/bin/spv-roundtrip" capture --strict -o "$archive.capture" -- "$tool" pick.comp --no-glsl
  grep -q host_dispatch "$archive.capture/capture.toml"
done

# Of the machine's libraries, only the C library is needed.
find 'with space' small -type f -path '*/bin/*' -o -name '*.so*' -type f | while read -r file; do
  ldd "$file"
done > loaded
grep -q libLLVM loaded
if grep -E 'not found|=> /(usr/)?lib' loaded | grep -vE 'lib(c|m|dl|rt|pthread)\.so'; then exit 1; fi

ls 'with space'/share/licenses/spv-roundtrip/{mesa-lavapipe,glslang,spirv-tools,libvulkan-loader,libjemalloc,libz3}*/*
ls small/share/man/man1/spv-roundtrip.1 small/share/bash-completion/completions/spv-roundtrip
env -i small/bin/spv-roundtrip --no-run --passes cse pick.comp | grep 'glsl  *pass'
ls small/libexec/spv-roundtrip/lib/libz3.so* small/share/licenses/spv-roundtrip/libz3*/*
test ! -e small/bin/spv-roundtrip-cpu
test ! -e small/libexec/spv-roundtrip/lib/libvulkan_lvp.so

# The small archive qualifies a driver that it does not carry.
env -i VK_DRIVER_FILES='/mnt/with space/libexec/spv-roundtrip/share/vulkan/icd.d' \
  small/bin/spv-roundtrip qualify pick.comp --launches 20 -o qualification | grep '^qualified'
