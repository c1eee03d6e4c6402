package servicetest

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"testing"

	_ "github.com/caliban-hle/caliban/modules/pngdec"
)

func TestPngDec(t *testing.T) {
	c := open(t, "libScePngDec")
	param := in[uint32](c, 12, 0, 64)
	size := c.id("QueryMemorySize", param)
	decoder := get[uint64](c, "Create", param, c.Alloc(uint64(size)), size)
	column := image.Rect(0, 0, 1, 2)
	for name, test := range map[string]struct {
		picture      image.Image
		space, depth uint16
		flags        uint32
		top, bottom  string // blue first
	}{
		"grey":    {&image.Gray{Pix: []byte{1, 2}, Stride: 1, Rect: column}, 2, 8, 0, "\x01\x01\x01\x09", "\x02\x02\x02\x09"},
		"alpha":   {&image.NRGBA{Pix: []byte{1, 2, 3, 0, 5, 6, 7, 8}, Stride: 4, Rect: column}, 19, 8, 0, "\x03\x02\x01\x00", "\x07\x06\x05\x08"},
		"deep":    {&image.NRGBA64{Pix: []byte{1, 9, 2, 9, 3, 9, 15: 0}, Stride: 8, Rect: column}, 19, 16, 0, "\x03\x02\x01\x00", "\x00\x00\x00\x00"},
		"palette": {&image.Paletted{Pix: []byte{0, 0}, Stride: 1, Rect: column, Palette: color.Palette{color.NRGBA{1, 2, 3, 4}}}, 4, 1, 2, "\x03\x02\x01\x04", "\x03\x02\x01\x04"},
	} {
		var file bytes.Buffer
		if err := png.Encode(&file, test.picture); err != nil {
			t.Fatal(name, err)
		}
		data, length, pixels, info := c.Copy(file.Bytes()), uint32(file.Len()), c.Alloc(12), c.Alloc(16)
		described := [16]byte(pack([]uint32{1, 2}, test.space, test.depth, test.flags))
		decode := func(length, room uint32) []byte {
			return pack(data, pixels, length, room, uint16(1), uint16(9), uint32(8))
		}
		gives(c, described, "ParseHeader", pack(data, length, 4))
		c.is(0x80690002, "Decode", decoder, decode(length, 11), info)
		c.is(0x80690010, "Decode", decoder, decode(20, 12), info)
		c.is(0x80690012, "Decode", decoder, decode(length-20, 12), info)
		c.is(1<<16|2, "Decode", decoder, decode(length, 12), info)
		c.holds(pixels, test.top, poison(4), test.bottom)
		c.holds(info, described)
	}
	c.ok("Delete", decoder)
	c.is(0x80690004, "Delete", decoder)
}
