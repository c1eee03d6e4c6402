// Package vulkantest opens Vulkan devices for tests.
package vulkantest

import (
	"os"
	"testing"

	"github.com/caliban-hle/caliban/host/vulkan"
)

// Open returns the best device of the drivers that the loader's variables (VK_DRIVER_FILES)
// allow, with the validation layer on. Anything that the layer reports fails the test,
// leaked objects included. Without a device or the layer the test is skipped, or fails if CI=true.
//
// VULKANTEST_VALIDATE=0 runs without the layer.
func Open(t testing.TB) *vulkan.Device {
	t.Helper()
	for _, name := range []string{"VK_DRIVER_FILES", "VK_ICD_FILENAMES", "LP_NATIVE_VECTOR_WIDTH"} {
		os.Getenv(name) // only C code reads these, which go test's cache would not notice
	}
	d, err := vulkan.Open(vulkan.Options{Validate: os.Getenv("VULKANTEST_VALIDATE") != "0"})
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	}
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() {
		if err := d.Close(); err != nil {
			t.Error(err)
		}
	})
	return d
}
