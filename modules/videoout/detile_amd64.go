package videoout

import "image"

// blockSize is the side of a square of 4-byte pixels that is contiguous in a tile.
const blockSize = 8

// The bytes to pick from four pixels to put red first.
var (
	fromRGBA = [16]byte{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}
	fromBGRA = [16]byte{2, 1, 0, 3, 6, 5, 4, 7, 10, 9, 8, 11, 14, 13, 12, 15}
)

// detileBlocks converts a block for each pair of runs, with AVX2, which titles need anyway.
//
//go:noescape
func detileBlocks(to *byte, stride int, tile *[tileBytes]byte, row uint16, runs []uint16, order *[16]byte)

// readBlocks is read for the usual buffer: tiled, 8 bits a channel, and of whole blocks.
func (l layout) readBlocks(to *image.RGBA, buffer []byte) {
	s, order := swizzles[4], &fromRGBA
	if l.format.swap {
		order = &fromBGRA
	}
	_ = to.Pix[to.PixOffset(l.size.X, l.size.Y-1)-1] // the last byte that will be written
	for top := 0; top < l.size.Y; top += blockSize {
		tiles := buffer[top/l.tileHeight()*divideUp(l.size.X, tileWidth)*tileBytes:]
		for left := 0; left < l.size.X; left, tiles = left+tileWidth, tiles[tileBytes:] {
			runs := s.runs[:min(tileWidth, l.size.X-left)*4/runBytes]
			detileBlocks(&to.Pix[to.PixOffset(left, top)], to.Stride, (*[tileBytes]byte)(tiles), s.rows[top%len(s.rows)], runs, order)
		}
	}
}
