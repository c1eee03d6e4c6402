package texels

import "github.com/caliban-hle/caliban/host/vulkan"

// A driver for the CPU runs tile.comp many times more slowly than Go does the same, and has to compile it first.

// Plain reports whether LoadOnHost and StoreOnHost can move a plane: it has one sample, and needs no conversion.
func (p *Plane) Plain() bool {
	return p.Layout.Samples == 1 && p.rowElement() == log2(p.Layout.ElementBytes)
}

// hostRows returns mapped memory for rows. Fresh pages would cost more than the tiling, so it keeps some.
func (m *Mover) hostRows(size uint64) (*vulkan.Buffer, error) {
	if m.host != nil && m.hostUsed > m.stream.Finished() {
		m.stream.Discard(m.host)
		m.host = nil
	}
	m.hostUsed = m.stream.Serial()
	err := m.grow(&m.host, size, vulkan.HostMemory)
	return m.host, err
}

// LoadOnHost is Load from bytes, which it reads at once.
func (m *Mover) LoadOnHost(p *Plane, part Part, from []byte) error {
	pieces, size := p.pieces(part)
	rows, err := m.hostRows(size)
	if err != nil {
		return err
	}
	commands := m.step()
	for _, piece := range pieces {
		p.tileOnHost(piece, rows.Bytes, from, part.Lo, false)
		commands.CopyToImage(p.Image.Image, piece.Region, rows, piece.offset)
	}
	return nil
}

// StoreOnHost is Store to bytes. Unlike the rest, it submits and waits.
func (m *Mover) StoreOnHost(p *Plane, lo uint64, to []byte) error {
	for part := range p.Parts(lo, lo+uint64(len(to))) {
		pieces, size := p.pieces(part)
		rows, err := m.hostRows(size)
		if err != nil {
			return err
		}
		commands := m.step()
		for _, piece := range pieces {
			commands.CopyFromImage(rows, piece.offset, p.Image.Image, piece.Region)
		}
		if err := m.stream.Wait(m.stream.Serial()); err != nil {
			return err
		}
		for _, piece := range pieces {
			p.tileOnHost(piece, rows.Bytes, to, lo, true)
		}
	}
	return nil
}

// tileOnHost is tile.comp. surface is the bytes from offset lo on, and elements outside it are skipped.
func (p *Plane) tileOnHost(of piece, rows, surface []byte, lo uint64, retile bool) {
	l, run := p.Layout, p.run()
	element, inBlock := uint64(l.ElementBytes), uint64(1)<<l.BlockBytes-1
	// An offset is a row's first block, plus a column's block, plus the XOR of what each does within a block.
	columns := make([]uint64, of.pitch>>run)
	for i := range columns {
		x := uint32(i) << run
		columns[i] = uint64(x>>l.Block[0])<<l.BlockBytes | uint64(l.Equation.Offset(x, 0, 0, 0)^p.Flip)
	}
	// Going by small rectangles uses each cache line up before its set is needed for the next block.
	const across, down = 16, 16
	var firsts [down]uint64
	pitch, width, runBytes := uint64(of.pitch)*element, uint64(of.width)*element, element<<run
	for z := range of.Slices {
		for top := uint32(0); top < of.height; top += down {
			band := firsts[:min(down, of.height-top)]
			for y := range band {
				band[y] = l.Offset(of.Level, 0, top+uint32(y), of.FirstSlice+z, 0)
			}
			for left := 0; left < len(columns); left += across {
				at := of.offset + uint64(z*of.height+top)*pitch
				for _, first := range band {
					row := rows[at+uint64(left)*runBytes : at+width]
					moveRuns(row, surface, columns[left:min(left+across, len(columns))], first&^inBlock-lo, first&inBlock, runBytes, retile)
					at += pitch
				}
			}
		}
	}
}

func moveRuns(row, surface []byte, columns []uint64, start, flip, runBytes uint64, retile bool) {
	for i, column := range columns {
		at := start + (column ^ flip) // which wraps round before the surface
		if at >= uint64(len(surface)) {
			continue
		}
		to, from := row[uint64(i)*runBytes:], surface[at:]
		if retile {
			to, from = from, to
		}
		switch size := min(int(runBytes), len(to), len(from)); size {
		case 16:
			*(*[16]byte)(to) = [16]byte(from)
		case 8:
			*(*[8]byte)(to) = [8]byte(from)
		default:
			copy(to[:size], from)
		}
	}
}
