// Package shadercase loads compute test cases and runs them on the CPU or through Vulkan.
//
// A case is a folder with a case.json, as testdata/corpus/README.md describes.
package shadercase

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/caliban-hle/caliban/shadercore"
	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

// FileName is the file that makes a folder a case.
const FileName = "case.json"

// Case is one dispatch, with all the memory that it sees.
type Case struct {
	Name         string    `json:"name"`
	Target       string    `json:"target"`
	WaveSize     int       `json:"wave_size"`
	GroupSize    [3]uint32 `json:"workgroup_size"`
	Groups       [3]uint32 `json:"group_count"`
	Rsrc1        uint32    `json:"pgm_rsrc1"`
	Rsrc2        uint32    `json:"pgm_rsrc2"`
	ScratchBytes uint32    `json:"scratch_bytes_per_lane"`
	UserSGPRs    []uint32  `json:"user_sgprs"`
	CodeAddress  uint64    `json:"code_address"`
	EntryOffset  uint64    `json:"entry_offset"`
	Regions      []Region  `json:"regions"`

	dir string
}

// Region is a named range of guest memory.
type Region struct {
	Name    string  `json:"name"`
	Address uint64  `json:"address"`
	Size    uint64  `json:"size"`
	Init    string  `json:"init"`
	Expect  string  `json:"expect"`
	Compare string  `json:"compare"`
	AbsTol  float64 `json:"abs_tol"`
	RelTol  float64 `json:"rel_tol"`

	// Data is the initial content. If it is nil, the region starts as zeros.
	Data []byte `json:"-"`
}

// Limits that keep a mistyped number from exhausting the machine.
const (
	maxMemory = 1 << 30
	maxLanes  = 1024
)

// Load reads a case and its initial memory. The path is the folder or its case.json.
func Load(path string) (*Case, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		path = filepath.Join(path, FileName)
	}
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is not a case: it has no %s", filepath.Dir(path), FileName)
	}
	if err != nil {
		return nil, err
	}
	c := &Case{dir: filepath.Dir(path)}
	if err := c.parse(bytes.TrimPrefix(text, []byte("\uFEFF"))); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return c, nil
}

func (c *Case) parse(text []byte) error {
	if err := json.Unmarshal(text, c); err != nil {
		return err
	}
	if err := c.validate(); err != nil {
		return err
	}
	for i := range c.Regions {
		if r := &c.Regions[i]; r.Init != "" {
			var err error
			if r.Data, err = c.read(r, r.Init); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *Case) read(r *Region, file string) ([]byte, error) {
	path := filepath.Join(c.dir, file)
	info, err := os.Stat(path)
	if err != nil {
		return nil, fmt.Errorf("region %q: %w", r.Name, err)
	}
	if !info.Mode().IsRegular() || uint64(info.Size()) != r.Size {
		return nil, fmt.Errorf("region %q: %q is not a file of %d bytes", r.Name, file, r.Size)
	}
	return os.ReadFile(path)
}

func (c *Case) validate() error {
	if _, err := isa.ParseTarget(c.Target); err != nil {
		return err
	}
	lanes := uint64(1)
	for _, n := range c.GroupSize {
		lanes *= uint64(min(n, maxLanes+1))
	}
	state := c.state()
	switch {
	case c.WaveSize != 32 && c.WaveSize != 64:
		return fmt.Errorf("wave_size is %d, not 32 or 64", c.WaveSize)
	case lanes == 0 || lanes > maxLanes:
		return fmt.Errorf("workgroup_size %v does not give 1 to %d lanes", c.GroupSize, maxLanes)
	case min(c.Groups[0], c.Groups[1], c.Groups[2]) == 0:
		return fmt.Errorf("group_count %v does not have three positive numbers", c.Groups)
	case len(c.UserSGPRs) < state.UserSGPRs():
		return fmt.Errorf("pgm_rsrc2 asks for %d user SGPRs, and user_sgprs has %d", state.UserSGPRs(), len(c.UserSGPRs))
	}
	return c.validateRegions(state.Address)
}

func (c *Case) validateRegions(entry uint64) error {
	var total uint64
	hasEntry := false
	for i, r := range c.Regions {
		total += min(r.Size, maxMemory+1)
		switch {
		case r.Name == "" || strings.ContainsAny(r.Name, "/\\\x00"):
			return fmt.Errorf("region name %q cannot be used as a file name", r.Name)
		case total > maxMemory:
			return fmt.Errorf("region %q: a case may have at most %d MiB of memory", r.Name, maxMemory>>20)
		case r.Address > 1<<abi.AddressBits-r.Size:
			return fmt.Errorf("region %q does not lie below 2^%d", r.Name, abi.AddressBits)
		}
		for _, other := range c.Regions[:i] {
			if other.Name == r.Name {
				return fmt.Errorf("two regions are named %q", r.Name)
			}
			if r.Address < other.Address+other.Size && other.Address < r.Address+r.Size {
				return fmt.Errorf("regions %q and %q overlap", other.Name, r.Name)
			}
		}
		hasEntry = hasEntry || entry-r.Address < r.Size
	}
	if !hasEntry {
		return fmt.Errorf("no region holds the entry point, %#x", entry)
	}
	return nil
}

func (c *Case) state() abi.State {
	target, _ := isa.ParseTarget(c.Target)
	return abi.State{
		Stage:        abi.Compute,
		Address:      c.CodeAddress + c.EntryOffset,
		WaveSize:     c.WaveSize,
		GFX1030:      target == isa.GFX1030,
		Rsrc1:        c.Rsrc1,
		Rsrc2:        c.Rsrc2,
		ScratchBytes: c.ScratchBytes,
		Compute:      abi.ComputeState{GroupSize: c.GroupSize},
	}
}

// Request returns the case's program, to be compiled against memory from [Case.Memory].
func (c *Case) Request(memory abi.Regions) *shadercore.Request {
	// Nil user data would mean that it is unknown.
	return &shadercore.Request{State: c.state(), Memory: memory, UserData: append([]uint32{}, c.UserSGPRs...)}
}
