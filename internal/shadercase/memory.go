package shadercase

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/caliban-hle/caliban/shadercore/abi"
)

func pageUp(n uint64) uint64 { return (n + abi.PageSize - 1) &^ (abi.PageSize - 1) }

// Memory returns a fresh copy of the initial memory. As on a GPU, it is mapped in whole pages.
func (c *Case) Memory() abi.Regions {
	var memory abi.Regions
	for _, r := range slices.SortedFunc(slices.Values(c.Regions), func(a, b Region) int { return cmp.Compare(a.Address, b.Address) }) {
		start := r.Address &^ (abi.PageSize - 1)
		if n := len(memory); n == 0 || start > memory[n-1].Address+uint64(len(memory[n-1].Data)) {
			memory = append(memory, abi.Region{Address: start})
		}
		span := &memory[len(memory)-1]
		if grow := int(pageUp(r.Address+r.Size)-span.Address) - len(span.Data); grow > 0 {
			span.Data = append(span.Data, make([]byte, grow)...)
		}
		copy(span.Data[r.Address-span.Address:], r.Data)
	}
	return memory
}

// In returns the region's bytes in memory.
func (r *Region) In(memory abi.Regions) []byte { return memory.Slice(r.Address, int(r.Size)) }

// Save writes each region of memory to dir/NAME.bin.
func (c *Case) Save(memory abi.Regions, dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	for _, r := range c.Regions {
		if err := os.WriteFile(filepath.Join(dir, r.Name+".bin"), r.In(memory), 0o666); err != nil {
			return err
		}
	}
	return nil
}

// Check compares memory with the case's expect files.
func (c *Case) Check(memory abi.Regions) error {
	var problems []error
	for _, r := range c.Regions {
		if r.Compare == "none" {
			continue
		}
		want, err := c.read(&r, r.Expect)
		if err == nil {
			err = r.compare(r.In(memory), want)
		}
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}

func (r *Region) compare(got, want []byte) error {
	if r.Compare != "exact" && r.Compare != "f32" {
		return fmt.Errorf("region %q: compare is %q, not exact, f32 or none", r.Name, r.Compare)
	}
	wrong, first := 0, ""
	for at := 0; at < len(want); at += 4 {
		var g, w [4]byte
		copy(g[:], got[at:])
		copy(w[:], want[at:])
		gotWord, wantWord := binary.LittleEndian.Uint32(g[:]), binary.LittleEndian.Uint32(w[:])
		if r.matches(gotWord, wantWord) {
			continue
		}
		if wrong++; wrong == 1 {
			first = fmt.Sprintf("dword %d is %#08x, want %#08x", at/4, gotWord, wantWord)
		}
	}
	if wrong > 0 {
		return fmt.Errorf("region %q has %d wrong dwords: %s", r.Name, wrong, first)
	}
	return nil
}

func (r *Region) matches(got, want uint32) bool {
	if r.Compare == "exact" {
		return got == want
	}
	g, w := float64(math.Float32frombits(got)), float64(math.Float32frombits(want))
	return math.Abs(g-w) <= r.AbsTol+r.RelTol*math.Abs(w)
}
