// Package defaults holds the registers' default values, in the keyed blocks by which titles look them up.
//
// The keys and values are the console's, as KytyPS5 and AnyPS5 record them. In defaults.tsv a register
// is "offset+stride=value": the stride separates the copies of a block, and a missing value is 0.
package defaults

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/caliban-hle/caliban/internal/gpu"
)

// Table is the set that a title uses, or the one that the SDK's own libraries do.
type Table string

// The tables.
const (
	Public   Table = "public"
	Internal Table = "internal"
)

// File is the register file of a block, numbered as in the tables that titles read.
type File uint32

// The files. Index holds user-config registers that need an indexed write.
const (
	Context File = iota
	Shader
	UserConfig
	Index
	Files
)

var fileNames = []string{"context", "shader", "userconfig", "index"}

// Current is the version of today's system software, which also serves for any later one.
const Current = 11

const latest = 12

// Block is the defaults of one of the SDK's register types.
type Block struct {
	Key  uint32
	File File
	// Registers holds Copies runs of equal length: one for each render target, say.
	Registers []gpu.Register
	Copies    int
}

//go:embed defaults.tsv
var rows string

// Blocks returns a table's blocks in the console's order.
func Blocks(table Table, version uint32) []Block {
	if version > latest {
		version = Current
	}
	var blocks []Block
	for row := range strings.Lines(rows) {
		if cells := strings.Split(row, "\t"); cells[0] == string(table) && includes(cells[1], version) {
			blocks = append(blocks, parse(cells[2:]))
		}
	}
	return blocks
}

func includes(ranges string, version uint32) bool {
	return slices.ContainsFunc(strings.Split(ranges, ","), func(r string) bool {
		first, last, isRange := strings.Cut(r, "-")
		return number("%d", first) == version || isRange && number("%d", first) < version && version <= number("%d", last)
	})
}

// number reads a cell of our own table, in which an empty one is 0.
func number(format, text string) (n uint32) {
	_, _ = fmt.Sscanf(text, format, &n)
	return n
}

func parse(cells []string) Block {
	b := Block{Key: number("%x", cells[0]), File: File(slices.Index(fileNames, cells[1])), Copies: int(number("%d", cells[2]))}
	for i := range uint32(b.Copies) {
		for register := range strings.FieldsSeq(cells[3]) {
			place, value, _ := strings.Cut(register, "=")
			offset, stride, _ := strings.Cut(place, "+")
			b.Registers = append(b.Registers, gpu.Register{Offset: number("%x", offset) + i*number("%d", stride), Value: number("%x", value)})
		}
	}
	return b
}

// State returns the registers that a queue starts with. Callers must not change it.
var State = sync.OnceValue(func() *gpu.Registers {
	state := new(gpu.Registers)
	files := [Files][]uint32{state.Context[:], state.Shader[:], state.UserConfig[:], state.UserConfig[:]}
	for _, b := range slices.Concat(Blocks(Internal, Current), Blocks(Public, Current)) {
		for _, r := range b.Registers {
			files[b.File][r.Offset] = r.Value
		}
	}
	return state
})
