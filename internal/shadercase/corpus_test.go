package shadercase_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/host/vulkan/vulkantest"
	"github.com/caliban-hle/caliban/internal/shadercase"
	"github.com/caliban-hle/caliban/internal/shadercase/reference"
)

var (
	all       = flag.Bool("all", false, "run every variant on Vulkan, not a spread of them")
	seed      = flag.Int("seed", 1, "the first random kernel")
	kernels   = flag.Int("kernels", 4, "how many random kernels to build")
	objectDir = flag.String("objectdir", "", "keep assembled probes here, to run them where there is no LLVM")
	kernelDir = flag.String("kerneldir", "", "run the cases that random_kernels.py wrote here")
)

// corpus returns the cases' folders. Each kernel's eight variants are adjacent.
func corpus(t *testing.T) []string {
	t.Helper()
	folders, err := filepath.Glob("testdata/corpus/cases/*")
	if err != nil || len(folders) != 504 {
		t.Fatalf("found %d cases: %v", len(folders), err)
	}
	return folders
}

func runCase(backend shadercase.Backend, folder string) error {
	c, err := shadercase.Load(folder)
	if err != nil {
		return err
	}
	memory, err := backend.Run(c)
	if err != nil {
		return err
	}
	return c.Check(memory)
}

func checkCase(t *testing.T, backend shadercase.Backend, folder string) {
	t.Run(filepath.Base(folder), func(t *testing.T) {
		if err := runCase(backend, folder); err != nil {
			t.Error(err)
		}
	})
}

// cpu has a limit so that a wrong translation fails rather than hangs.
var cpu = shadercase.CPU{MaxSteps: 1 << 30}

// vectorWidth sets lavapipe's subgroup size, at 32 bits for each lane. It is read once in a process.
const vectorWidth = "LP_NATIVE_VECTOR_WIDTH"

func openVulkan(t *testing.T) shadercase.Vulkan {
	backend := shadercase.NewVulkan(vulkantest.Open(t))
	t.Logf("%s, %s: %+v", backend.Device.Name, backend.Device.Driver, backend.Target)
	if width := os.Getenv(vectorWidth); width != "" && backend.Device.Type == vulkan.CPU && width != fmt.Sprint(32*backend.Target.SubgroupSize) {
		t.Fatalf("%s=%s gave subgroups of %d", vectorWidth, width, backend.Target.SubgroupSize)
	}
	return backend
}

// TestSubgroupsOfFour runs the corpus and the wave opcodes again, in a process with a narrower lavapipe.
func TestSubgroupsOfFour(t *testing.T) {
	if os.Getenv(vectorWidth) != "" || openVulkan(t).Device.Type != vulkan.CPU {
		t.Skip("this is for lavapipe at its default width")
	}
	t.Setenv(vectorWidth, "128")
	selection := "Corpus/vulkan/(wave_.*w32|wave_ballot|lds_reduce|atomic_lds)"
	if *all {
		selection = "Corpus/vulkan|Opcodes/vulkan/wave"
	}
	command(t, "", os.Args[0], "-test.run="+selection, fmt.Sprint("-all=", *all))
}

// TestReference checks the oracle of the opcode tests against results that came from an x86 CPU.
func TestReference(t *testing.T) {
	for i, folder := range corpus(t) {
		if *all || i%8 == i/8%8 {
			checkCase(t, new(reference.Machine), folder)
		}
	}
}

func TestCorpus(t *testing.T) {
	folders := corpus(t)
	t.Run("cpu", func(t *testing.T) {
		for _, folder := range folders {
			checkCase(t, cpu, folder)
		}
	})
	t.Run("vulkan", func(t *testing.T) {
		backend := openVulkan(t)
		for i, folder := range folders {
			// One variant of each kernel, which changes from kernel to kernel and with the subgroup size.
			if *all || i%8 == (i/8+backend.Target.SubgroupSize/2)%8 {
				checkCase(t, backend, folder)
			}
		}
	})
}

// TestRandomKernels runs kernels from random_kernels.py, whose results come from the host's CPU.
func TestRandomKernels(t *testing.T) {
	dir := *kernelDir
	if dir == "" {
		need(t, "python3", "clang-19", "llc-19", "ld.lld-19")
		dir = t.TempDir()
		command(t, "", "python3", "testdata/corpus/random_kernels.py", dir, fmt.Sprint(*seed), fmt.Sprint(*kernels))
	}
	built, _ := filepath.Glob(filepath.Join(dir, "cases/*"))
	// Where the reference disagrees with the host, the machine code does not mean what the source
	// does: LLVM may merge or split the lanes at a wave operation, and has its bugs.
	folders := slices.DeleteFunc(slices.Clone(built), func(folder string) bool {
		err := runCase(new(reference.Machine), folder)
		if err != nil {
			t.Logf("leaving out %s: %v", filepath.Base(folder), err)
		}
		return err != nil
	})
	if len(folders) <= len(built)*3/4 {
		t.Errorf("only %d of %d cases are usable", len(folders), len(built))
	}
	each := func(t *testing.T, backend shadercase.Backend, folders []string) {
		for _, folder := range folders {
			checkCase(t, backend, folder)
		}
	}
	t.Run("cpu", func(t *testing.T) { each(t, cpu, folders) })
	if !*all {
		folders = folders[:1] // lavapipe takes seconds to compile each
	}
	t.Run("vulkan", func(t *testing.T) { each(t, openVulkan(t), folders) })
}
