package videoout

import (
	"image"

	"github.com/caliban-hle/caliban/internal/gpu/tiling"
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
)

// A swizzle gives the offset of a run in its tile as rows[y] ^ runs[x]. The rows repeat
// every 128, even where a tile is less high.
type swizzle struct{ runs, rows []uint16 }

// swizzles has AMD's SW_64KB_R_X by bytes per pixel.
var swizzles = map[int]swizzle{4: newSwizzle(4), 8: newSwizzle(8)}

func newSwizzle(bytes uint32) (s swizzle) {
	l, err := tiling.New(tiling.Shape{
		Mode: tiling.RenderTarget, ElementBytes: bytes, Width: tileWidth, Height: tileWidth, Slices: 1, Levels: 1, Samples: 1,
	})
	if err != nil {
		panic(err)
	}
	for x := uint32(0); x < tileWidth; x += runBytes / bytes {
		s.runs = append(s.runs, uint16(l.Offset(0, x, 0, 0, 0)))
	}
	for y := range uint32(tileWidth) {
		s.rows = append(s.rows, uint16(l.Offset(0, 0, y, 0, 0)))
	}
	return s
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
