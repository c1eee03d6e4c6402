package render

import (
	"bytes"
	"slices"

	"github.com/caliban-hle/caliban/internal/gpu"
	"github.com/caliban-hle/caliban/internal/gpu/regs"
)

// tableKey is all that a draw's launch table depends on, but for the content of its indices.
type tableKey struct {
	gpu.Draw
	assembly             regs.Assembly
	shape                regs.GroupShape
	restart              bool
	restartIndex, offset uint32
}

// knownTable is the launch table of one instance of a draw.
type knownTable struct {
	indices []byte
	words   []uint32
	groups  uint32
}

// tables spares a draw that repeats from being assembled again.
type tables struct {
	known   map[tableKey]knownTable
	bytes   int
	scratch []byte
}

// maxTableBytes is where all the tables are forgotten. Those in use come back within a frame.
const maxTableBytes = 128 << 20

func (n *groups) keyOf(g *gpu.Registers, d *gpu.Draw) tableKey {
	a := &n.assembler
	key := tableKey{*d, a.Assembly, n.geometry.Shape, a.Restart, a.RestartIndex, g.UserConfig[regs.IndexOffset]}
	key.Instances = 0
	return key
}

// findTable returns a draw's table, if it has one and its indices are the same.
func (r *Renderer) findTable(key *tableKey) (table knownTable, found bool) {
	t := &r.graphics.groups.tables
	if table, found = t.known[*key]; !found || len(table.indices) == 0 {
		return table, found
	}
	t.scratch = slices.Grow(t.scratch[:0], len(table.indices))[:len(table.indices)]
	return table, r.cache.Read(key.Indices, t.scratch) == nil && bytes.Equal(t.scratch, table.indices)
}

// keep copies a table, into the memory of the one that it replaces.
func (t *tables) keep(key *tableKey, table knownTable) {
	const overhead = 256
	if t.known == nil || t.bytes > maxTableBytes {
		t.known, t.bytes = map[tableKey]knownTable{}, 0
	}
	old, replaces := t.known[*key]
	table.indices, table.words = append(old.indices[:0], table.indices...), append(old.words[:0], table.words...)
	if t.bytes += cap(table.indices) - cap(old.indices) + 4*(cap(table.words)-cap(old.words)); !replaces {
		t.bytes += overhead
	}
	t.known[*key] = table
}
