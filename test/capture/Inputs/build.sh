#!/usr/bin/env bash
# Makes the four modules of Application.cpp in a folder. The second argument is added to each result.
set -eu
inputs=$(dirname "$0")
mkdir -p "$1"
compile() { glslang --quiet -V --target-env vulkan1.2 "-DVALUE=$(($3 + $2))" -o "$1" "${@:4}"; }
compile "$1/module.spv" "$2" 10 "$inputs/kernel.comp"
compile "$1/chain.spv" "$2" 20 "$inputs/kernel.comp"
compile "$1/library.spv" "$2" 30 "$inputs/corners.vert" -e corners --source-entrypoint main
compile "$1/object.spv" "$2" 40 "$inputs/kernel.comp"
