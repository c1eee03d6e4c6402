package gputitles

import (
	"encoding/binary"
	"encoding/hex"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/internal/e2e"
	"github.com/caliban-hle/caliban/internal/shadercase"
	"github.com/caliban-hle/caliban/shadercore/abi"
)

var allCases = flag.Bool("all", false, "run every compute case through the dispatch title, not a sample")

// job is the head of the file that guest/titles/src/dispatch.c reads.
type job struct {
	Threads, Groups    [3]uint32
	Program, Resources [2]uint32
	Wave32, UserCount  uint32
	User               [16]uint32
	RegionCount, _     uint32
	Regions            [16]struct{ Address, Size uint64 }
}

// titleFor returns a copy of the dispatch title with a case as its job.
func titleFor(t *testing.T, c *shadercase.Case) title {
	entry := (c.CodeAddress + c.EntryOffset) >> 8
	j := job{
		Threads: c.GroupSize, Groups: c.Groups,
		Program: [2]uint32{uint32(entry), uint32(entry >> 32)}, Resources: [2]uint32{c.Rsrc1, c.Rsrc2},
		UserCount: uint32(len(c.UserSGPRs)), RegionCount: uint32(len(c.Regions)),
	}
	if copy(j.User[:], c.UserSGPRs); c.WaveSize == 32 {
		j.Wave32 = 1
	}
	var contents []byte
	for i, r := range c.Regions {
		j.Regions[i].Address, j.Regions[i].Size = r.Address, r.Size
		contents = append(contents, r.Data...)
	}
	dir := t.TempDir()
	head, err := binary.Append(nil, binary.LittleEndian, j)
	if err = errors.Join(err, os.CopyFS(dir, os.DirFS(e2e.Title("dispatch"))),
		os.WriteFile(filepath.Join(dir, "job.bin"), append(head, contents...), 0o644)); err != nil {
		t.Fatal(err)
	}
	return title(dir)
}

// printed returns the memory that the title printed, a region to a line.
func printed(t *testing.T, c *shadercase.Case, r e2e.Result) abi.Regions {
	lines, memory := strings.Fields(r.Stdout), c.Memory()
	if len(lines) != len(c.Regions) {
		t.Fatalf("want %d lines from %s", len(c.Regions), r)
	}
	for i, region := range c.Regions {
		bytes, err := hex.DecodeString(lines[i])
		if err != nil || uint64(len(bytes)) != region.Size {
			t.Fatalf("region %q has %d bytes: %v", region.Name, len(bytes), err)
		}
		copy(region.In(memory), bytes)
	}
	return memory
}

// The title sets no scratch ring up, so it cannot run the cases that need one.
func TestComputeCasesThroughPM4(t *testing.T) {
	// The stride reaches each of the eight variants that a kernel has.
	const stride = 65
	folders, err := filepath.Glob(e2e.Root("internal", "shadercase", "testdata", "corpus", "cases", "*"))
	if err != nil || len(folders) == 0 {
		t.Fatal("there are no cases:", err)
	}
	for i, folder := range folders {
		if !*allCases && i%stride != 0 {
			continue
		}
		c, err := shadercase.Load(folder)
		if err != nil {
			t.Fatal(err)
		}
		if c.ScratchBytes != 0 {
			continue
		}
		t.Run(c.Name, func(t *testing.T) {
			mode := option([]string{"copy_memory=false", "copy_memory=true"}[i%2])
			if err := c.Check(printed(t, c, titleFor(t, c).run(t, mode).WantStatus(0))); err != nil {
				t.Error(err)
			}
		})
	}
}
