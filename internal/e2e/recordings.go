package e2e

import (
	"bytes"
	"encoding/binary"
	"image"
	"image/png"
	"os"
	"testing"
)

// ReadPNG returns a screenshot, which must be opaque.
func ReadPNG(t testing.TB, path string) *image.RGBA {
	t.Helper()
	raw, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	decoded, err := png.Decode(bytes.NewReader(raw))
	pixels, opaque := decoded.(*image.RGBA)
	if !opaque {
		t.Fatalf("%s is not an opaque colour PNG: %T, %v", path, decoded, err)
	}
	return pixels
}

// ReadWAV returns the frames of a recording, which must be 48 kHz 16-bit stereo with true sizes.
func ReadWAV(t testing.TB, path string) [][2]int16 {
	t.Helper()
	raw, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	// This part of the header is as Python's wave module writes it.
	const format = "WAVEfmt \x10\x00\x00\x00\x01\x00\x02\x00\x80\xbb\x00\x00\x00\xee\x02\x00\x04\x00\x10\x00data"
	le := binary.LittleEndian
	if len(raw) < 44 || string(raw[:4]) != "RIFF" || string(raw[8:40]) != format ||
		int(le.Uint32(raw[4:])) != len(raw)-8 || int(le.Uint32(raw[40:])) != len(raw)-44 {
		t.Fatalf("%s has %d bytes and the header %.44q", path, len(raw), raw)
	}
	frames := make([][2]int16, (len(raw)-44)/4)
	if _, err := binary.Decode(raw[44:], le, frames); err != nil {
		t.Fatal(err)
	}
	return frames
}
