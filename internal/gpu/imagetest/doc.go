// Package imagetest holds only tests and benchmarks. Each draws twice on one device: as a title does,
// with packets and RDNA code, and in plain Vulkan with the same GLSL. See docs/gpu-tests.md.
package imagetest
