package videoout

import (
	"image"
	"unsafe"
)

// A layout says where each pixel of a buffer is.
type layout struct {
	format pixelFormat
	size   image.Point
	pitch  int // pixels from one row to the next, if linear
	tiled  bool
}

// A tile is 64 KiB and 128 pixels wide. Its pixels are stored in runs of 16 bytes.
const (
	tileBytes = 1 << 16
	tileWidth = 128
	runBytes  = 16

	bandHeight = 8
)

// A swizzle gives the offset of a run in its tile as rows[y] ^ runs[x]. The rows repeat
// every 128, even where a tile is less high.
type swizzle struct{ runs, rows []uint16 }

// swizzles has AMD's SW_64KB_R_X by bytes per pixel. Each set bit of a coordinate flips the
// listed bits of the offset. The 4-byte pattern is that of SDL's PS5 back end; the 8-byte one
// is KytyPS5's.
var swizzles = map[int]swizzle{
	4: {spread(0x80, 0x100, 0x2200, 0x800, 0x8400), spread(0x10, 0x20, 0x40, 0x1100, 0x200, 0x400, 0x4800)},
	8: {spread(0x20, 0x40, 0x2100, 0x200, 0x800, 0x8400), spread(0x10, 0x80, 0x1000, 0x100, 0x4200, 0x400, 0x800)},
}

func spread(bits ...uint16) []uint16 {
	offsets := []uint16{0}
	for _, bit := range bits {
		for _, offset := range offsets {
			offsets = append(offsets, offset^bit)
		}
	}
	return offsets
}

func (l layout) tileHeight() int { return tileBytes / tileWidth / l.format.bytes }

// bytes returns how much memory a buffer takes.
func (l layout) bytes() uint64 {
	if !l.tiled {
		return uint64(((l.size.Y-1)*l.pitch + l.size.X) * l.format.bytes)
	}
	return uint64(divideUp(l.size.X, tileWidth) * divideUp(l.size.Y, l.tileHeight()) * tileBytes)
}

func divideUp(n, by int) int { return (n + by - 1) / by }

// read converts a whole buffer.
func (l layout) read(to *image.RGBA, buffer []byte) {
	f := l.format
	if !l.tiled {
		for y := range l.size.Y {
			f.convert(to.Pix[y*to.Stride:], buffer[y*l.pitch*f.bytes:][:l.size.X*f.bytes], f.swap)
		}
		return
	}
	// Rows are gathered eight at a time, since those share cache lines.
	rowBytes := divideUp(l.size.X, tileWidth) * tileWidth * f.bytes
	band := make([]byte, bandHeight*rowBytes)
	for top := 0; top < l.size.Y; top += bandHeight {
		tiles := buffer[top/l.tileHeight()*l.tileHeight()*rowBytes:]
		swizzles[f.bytes].gather(band, tiles, top)
		for y := top; y < min(top+bandHeight, l.size.Y); y++ {
			f.convert(to.Pix[y*to.Stride:], band[(y-top)*rowBytes:][:l.size.X*f.bytes], f.swap)
		}
	}
}

// gather fills a band with the rows from top on, out of a row of tiles.
func (s swizzle) gather(band, tiles []byte, top int) {
	type run = [runBytes]byte
	rows := (*[bandHeight]uint16)(s.rows[top%len(s.rows):])
	// Bounds checks would take longer than the copies. Offsets are 16 bits, and so within the tile.
	to, rowBytes := unsafe.Pointer(unsafe.SliceData(band)), len(band)/bandHeight
	for x := 0; x < rowBytes; tiles = tiles[tileBytes:] {
		tile := unsafe.Pointer((*[tileBytes]byte)(tiles))
		for _, column := range s.runs {
			for y, row := range rows {
				*(*run)(unsafe.Add(to, y*rowBytes+x)) = *(*run)(unsafe.Add(tile, row^column))
			}
			x += runBytes
		}
	}
}
