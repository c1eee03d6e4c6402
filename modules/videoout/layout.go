package videoout

import "image"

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
	if f.encoding == srgb8 && l.size.X%blockSize == 0 && l.size.Y%blockSize == 0 {
		l.readBlocks(to, buffer)
		return
	}
	s, height := swizzles[f.bytes], l.tileHeight()
	row := make([]byte, tileWidth*f.bytes)
	for top := 0; top < l.size.Y; top += height {
		for left := 0; left < l.size.X; left += tileWidth {
			tile, visible := (*[tileBytes]byte)(buffer), row[:min(tileWidth, l.size.X-left)*f.bytes]
			buffer = buffer[tileBytes:]
			for y := top; y < min(top+height, l.size.Y); y++ {
				gather(row, tile, s.rows[y%len(s.rows)], s.runs)
				f.convert(to.Pix[to.PixOffset(left, y):], visible, f.swap)
			}
		}
	}
}

func gather(row []byte, tile *[tileBytes]byte, offset uint16, runs []uint16) {
	for i, run := range runs {
		from := int((offset ^ run) &^ (runBytes - 1)) // the mask spares a bounds check
		*(*[runBytes]byte)(row[i*runBytes:]) = [runBytes]byte(tile[from : from+runBytes])
	}
}
