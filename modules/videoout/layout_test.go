package videoout

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"math/rand/v2"
	"testing"
)

func TestPixelFormats(t *testing.T) {
	orange := color.RGBA{255, 188, 0, 255} // half of the light is 188 in sRGB
	for _, c := range []struct {
		code, pixel uint64
		want        color.RGBA
	}{
		{0x8000000022000000, 0x0000bcff, orange},
		{0x8000000000000000, 0x12ffbc00, orange},
		{0x8100000022000000, 1023 | 754<<10, orange},
		{0x8100000000000000, 1023<<20 | 754<<10 | 3<<30, orange},
		{0x8100000622000000, 1023 | 512<<10, orange},
		{0x8100000600000000, 1023<<20 | 512<<10, orange},
		{0xc001000622000000, 0x3c00 | 0x3800<<16 | 0xbc00<<32, orange}, // 1, 0.5, -1
		{0xc001000600000000, 0x7e00 | 0x3800<<16 | 0x7c00<<32, orange}, // NaN, 0.5, infinity
		// Code 520 is 100 nits: 0.49 of paper white.
		{0x8100070422000000, 520 * 0x100401, color.RGBA{186, 186, 186, 255}},
		{0x8100070400000000, 1023 << 20, color.RGBA{255, 0, 0, 255}},
		{0x80002200, 0x0000bcff, orange},
		{0x80000000, 0x00ffbc00, orange},
		{0x88000000, 1023<<20 | 754<<10, orange},
		{0x88060000, 1023<<20 | 512<<10, orange},
		{0x88740000, 1023 << 20, color.RGBA{255, 0, 0, 255}},
		{0xc1060000, 0x3800<<16 | 0x3c00<<32, orange},
	} {
		l := layout{format: pixelFormats[c.code], size: image.Pt(11, 2), pitch: 12}
		var buffer []byte
		for range 24 {
			buffer = append(buffer, le.AppendUint64(nil, c.pixel)[:l.format.bytes]...)
		}
		got := image.NewRGBA(image.Rectangle{Max: l.size})
		l.read(got, buffer[:l.bytes()])
		if got.At(0, 0) != c.want || got.At(10, 1) != c.want {
			t.Errorf("format %#x: got %v and %v, want %v", c.code, got.At(0, 0), got.At(10, 1), c.want)
		}
	}
}

// The offsets here are AMD's equations as shifts and masks, which is not how the package states them.
func TestTiledLayouts(t *testing.T) {
	size := image.Pt(301, 150)
	for _, c := range []struct {
		code   uint64
		white  uint64
		bytes  uint64
		offset func(x, y int) int
	}{
		{0x8000000022000000, 0xffffff, 6 << 16, func(x, y int) int {
			return (y/128*3+x/128)<<16 + (y<<4&0x70 ^ y<<5&0xf00 ^ y<<9&0x1000 ^ y<<8&0x4000 ^
				x<<2&0xc ^ x<<5&0x380 ^ x<<4&0x400 ^ x<<6&0x800 ^ x<<9&0xa000)
		}},
		{0xc001000622000000, 0x3c003c003c00, 9 << 16, func(x, y int) int {
			return (y/64*3+x/128)<<16 + (y<<4&0x10 ^ y<<6&0x80 ^ y<<5&0xf00 ^ y<<10&0x5000 ^
				x<<3&0x8 ^ x<<4&0x460 ^ x<<5&0x300 ^ x<<6&0x800 ^ x<<10&0x2000 ^ x<<9&0x8000)
		}},
	} {
		l := layout{format: pixelFormats[c.code], size: size, tiled: true}
		if l.bytes() != c.bytes {
			t.Fatalf("format %#x takes %#x bytes, want %#x", c.code, l.bytes(), c.bytes)
		}
		lit := func(x, y int) bool { return (x*x*31+y*y*17+x*y)%7 < 3 }
		buffer, got := make([]byte, c.bytes), image.NewRGBA(image.Rectangle{Max: size})
		for i := range size.X * size.Y {
			if x, y := i%size.X, i/size.X; lit(x, y) {
				copy(buffer[c.offset(x, y):], le.AppendUint64(nil, c.white)[:l.format.bytes])
			}
		}
		l.read(got, buffer)
		for i := range size.X * size.Y {
			if x, y := i%size.X, i/size.X; (got.RGBAAt(x, y).G == 255) != lit(x, y) {
				t.Fatalf("format %#x: pixel (%d, %d) is %v", c.code, x, y, got.At(x, y))
			}
		}
	}
}

func TestWholeBlocksMatchTheGeneralPath(t *testing.T) {
	for _, code := range []uint64{0x8000000022000000, 0x8000000000000000} {
		general := layout{format: pixelFormats[code], size: image.Pt(297, 137), tiled: true}
		blocks := layout{format: general.format, size: image.Pt(296, 136), tiled: true}
		buffer := make([]byte, general.bytes())
		_, _ = rand.NewChaCha8([32]byte{}).Read(buffer)
		want, got := image.NewRGBA(image.Rectangle{Max: general.size}), image.NewRGBA(image.Rectangle{Max: general.size})
		general.read(want, buffer)
		draw.Draw(want, image.Rect(296, 0, 297, 137), image.Transparent, image.Point{}, draw.Src)
		draw.Draw(want, image.Rect(0, 136, 297, 137), image.Transparent, image.Point{}, draw.Src)
		if blocks.read(got, buffer); !bytes.Equal(got.Pix, want.Pix) {
			t.Errorf("format %#x differs", code)
		}
	}
}

// BenchmarkConvert1080p compares turning a tiled frame into rows with copying it.
func BenchmarkConvert1080p(b *testing.B) {
	l := layout{format: pixelFormats[0x8000000022000000], size: image.Pt(1920, 1080), tiled: true}
	buffer, to := make([]byte, l.bytes()), image.NewRGBA(image.Rectangle{Max: l.size})
	for i := range buffer {
		buffer[i] = byte(i)
	}
	b.Run("copy", func(b *testing.B) {
		for b.Loop() {
			copy(to.Pix, buffer)
		}
	})
	b.Run("tiled", func(b *testing.B) {
		for b.Loop() {
			l.read(to, buffer)
		}
	})
}
