#!/bin/sh
# Compiles the shaders in this folder, so that building Caliban needs no glslang.
set -eu
cd "$(dirname "$0")"
compile() {
	output=$1.spv
	shift
	glslangValidator --quiet --target-env vulkan1.2 -g0 -o "$output" "$@"
	spirv-opt -O -o "$output" "$output"
}
for source in *.comp *.vert *.frag; do
	compile "$source" "$source"
done
compile fetch-depth.comp -DDEPTH fetch.comp
compile paint-depth.frag -DDEPTH paint.frag
compile paint-stencil.frag -DSTENCIL paint.frag
