// Package pngdec is libScePngDec.
package pngdec

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"image/color"
	"image/png"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

func init() {
	fw.Register("libScePngDec", func(fw.Host) (module, error) { return module{}, nil },
		fw.Func1("scePngDecQueryMemorySize", module.memorySize, fw.Partial("it is far less than a console's")),
		fw.Func4("scePngDecCreate", module.create, fw.Full),
		fw.Func1("scePngDecDelete", module.delete, fw.Full),
		fw.Func2("scePngDecParseHeader", module.parseHeader, fw.Full),
		fw.Func3("scePngDecDecode", module.decode, fw.Full),
	)
}

type status uint32

// The codes and layouts are KytyPS5's.
const (
	errAddress    status = 0x80690001
	errSize       status = 0x80690002
	errParam      status = 0x80690003
	errHandle     status = 0x80690004
	errWorkMemory status = 0x80690005
	errData       status = 0x80690010
	errDecode     status = 0x80690012
)

type createParam struct{ Size, Deep, MaxWidth uint32 }

type parseParam struct {
	PNG  fw.Ptr[byte]
	Size uint32
}

type decodeParam struct {
	PNG, Pixels        fw.Ptr[byte]
	Size, Room         uint32
	BlueFirst, Opacity uint16 // the opacity is for a picture that has none
	Pitch              uint32
}

type info struct {
	Width, Height uint32
	Space, Depth  uint16
	Flags         uint32
}

const (
	flagInterlaced  = 1
	flagTransparent = 2
	spaceHasAlpha   = 0x10
)

// spaces are the library's numbers for PNG's colour types.
var spaces = map[byte]uint16{0: 2, 2: 3, 3: 4, 4: spaceHasAlpha | 2, 6: spaceHasAlpha | 3}

// A decoder has no state, so it is only a mark in the title's memory.
type decoder = fw.Ptr[uint64]

const (
	mark     = 0x636564676e70
	markSize = 8
)

type module struct{}

func checkCreate(t *fw.Thread, in fw.Ptr[createParam]) status {
	p, readable := in.Load(t)
	return cmp.Or(kit.Unless(readable && p.Deep <= 1, errParam), kit.Unless(p.MaxWidth != 0, errSize))
}

func (module) memorySize(t *fw.Thread, in fw.Ptr[createParam]) status {
	return cmp.Or(checkCreate(t, in), markSize)
}

func (module) create(t *fw.Thread, in fw.Ptr[createParam], memory decoder, size uint32, out fw.Ptr[decoder]) status {
	if s := cmp.Or(checkCreate(t, in), kit.Unless(memory.At(t) != nil, errAddress), kit.Unless(size >= markSize, errWorkMemory)); s != 0 {
		return s
	}
	memory.Set(t, mark)
	return kit.Store(t, out, memory, errParam)
}

func check(t *fw.Thread, d decoder) status {
	found, _ := d.Load(t)
	return kit.Unless(found == mark, errHandle)
}

func (module) delete(t *fw.Thread, d decoder) status {
	if s := check(t, d); s != 0 {
		return s
	}
	return kit.Store(t, d, 0, errHandle)
}

// describe reads the chunks before the pixels. The png package does not say what it found in them.
func describe(t *fw.Thread, at fw.Ptr[byte], size uint32) ([]byte, info, status) {
	const start, headerEnd = "\x89PNG\r\n\x1a\n\x00\x00\x00\x0dIHDR", 33
	data, readable := at.Readable(t, uint64(size))
	if !readable || at == 0 {
		return nil, info{}, errAddress
	} else if len(data) < headerEnd || !bytes.HasPrefix(data, []byte(start)) {
		return nil, info{}, errData
	}
	be := binary.BigEndian
	i := info{be.Uint32(data[16:]), be.Uint32(data[20:]), spaces[data[25]], uint16(data[24]), uint32(data[28] & flagInterlaced)}
	for rest := data[headerEnd:]; len(rest) >= 8 && string(rest[4:8]) != "IDAT"; rest = rest[min(len(rest), 12+int(be.Uint32(rest))):] {
		if string(rest[4:8]) == "tRNS" {
			i.Flags |= flagTransparent
		}
	}
	return data, i, kit.Unless(i.Width != 0 && i.Height != 0 && i.Space != 0, errData)
}

func (module) parseHeader(t *fw.Thread, in fw.Ptr[parseParam], out fw.Ptr[info]) status {
	p, readable := in.Load(t)
	_, i, s := describe(t, p.PNG, p.Size)
	if s = cmp.Or(kit.Unless(readable, errParam), s); s != 0 {
		return s
	}
	return kit.Store(t, out, i, errParam)
}

// straight keeps the colour of a transparent pixel, which a conversion by way of RGBA would lose.
func straight(c color.Color) color.NRGBA {
	if deep, isDeep := c.(color.NRGBA64); isDeep {
		return color.NRGBA{uint8(deep.R >> 8), uint8(deep.G >> 8), uint8(deep.B >> 8), uint8(deep.A >> 8)}
	}
	return color.NRGBAModel.Convert(c).(color.NRGBA)
}

// decode returns the width and the height in 16 bits each, or 0 if they do not fit.
func (module) decode(t *fw.Thread, d decoder, in fw.Ptr[decodeParam], out fw.Ptr[info]) status {
	p, readable := in.Load(t)
	data, i, s := describe(t, p.PNG, p.Size)
	pixels, writable := p.Pixels.Writable(t, uint64(p.Room))
	row := 4 * uint64(i.Width)
	pitch := cmp.Or(uint64(p.Pitch), row)
	if s = cmp.Or(check(t, d), kit.Unless(readable && p.BlueFirst <= 1, errParam), s, kit.Unless(writable, errAddress),
		kit.Unless(row <= min(pitch, uint64(p.Room)) && pitch*uint64(i.Height-1)+row <= uint64(p.Room), errSize)); s != 0 {
		return s
	}
	picture, err := png.Decode(bytes.NewReader(data))
	if err != nil {
		return errDecode
	}
	opaque := i.Space&spaceHasAlpha == 0 && i.Flags&flagTransparent == 0
	for y := range int(i.Height) {
		for x := range int(i.Width) {
			c := straight(picture.At(x, y))
			if opaque {
				c.A = uint8(min(p.Opacity, 255))
			}
			if p.BlueFirst != 0 {
				c.R, c.B = c.B, c.R
			}
			copy(pixels[y*int(pitch)+4*x:], []byte{c.R, c.G, c.B, c.A})
		}
	}
	if s = kit.StoreOptional(t, out, i, errParam); s != 0 || max(i.Width, i.Height) >= 1<<15 {
		return s
	}
	return status(i.Width<<16 | i.Height)
}
