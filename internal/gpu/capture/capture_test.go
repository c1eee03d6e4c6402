package capture

import (
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/internal/gpu"
)

// records is written from the format's description: a mapping, a write, WRITE_DATA, a flip and an unmapping.
var records, _ = hex.DecodeString(strings.Join(strings.Fields(`
	01000000 00000000 0000000002000000 0040000000000000 0080000000000000 33000000 01
	03000000 04000000 0400000002000000 aabbccdd
	04000000 14000000 20000000 003703c0 00050000 08000000 02000000 11223344
	05000000 00000000 0000000002000000 0000000000000080 04000000 01000000 40000000 00
	02000000 00000000 0000000002000000 0040000000000000`), ""))

func file(records []byte) []byte {
	out := bytes.NewBufferString("Caliban capture 1\n")
	zip := gzip.NewWriter(out)
	_, _ = zip.Write(records)
	_ = zip.Close()
	return out.Bytes()
}

// transfers is a back end that only reads and writes.
type transfers struct {
	gpu.Backend
	space *memory.Space
}

var errRefused = errors.New("refused")

func (t transfers) with(at gpu.Address, size int, use func([]byte)) error {
	if at < gpu.Address(memory.Limit) {
		if data, _ := t.space.Backing(memory.Addr(at), uint64(size)); len(data) == size {
			use(data)
			return nil
		}
	}
	return errRefused
}

func (t transfers) Read(from gpu.Address, into []byte) error {
	return t.with(from, len(into), func(b []byte) { copy(into, b) })
}

func (t transfers) Write(to gpu.Address, data []byte) error {
	return t.with(to, len(data), func(b []byte) { copy(b, data) })
}

func (transfers) Draw(*gpu.Registers, *gpu.Draw) error         { return errRefused }
func (transfers) Dispatch(*gpu.Registers, *gpu.Dispatch) error { return errRefused }
func (transfers) Copy(_, _ gpu.Address, _ uint32) error        { return errRefused }
func (transfers) Fill(gpu.Address, uint32, uint32) error       { return errRefused }
func (transfers) Barrier()                                     {}
func (transfers) Label(gpu.Address) error                      { return nil }
func (transfers) Retire(done func(error))                      { done(nil) }
func (transfers) Flush() error                                 { return nil }

// play returns the list, with the first bytes of each flipped buffer.
func play(t *testing.T, capture []byte) (string, error) {
	space, err := memory.New()
	if err != nil {
		t.Fatal(err)
	}
	defer space.Close()
	var list strings.Builder
	err = Replay{List: &list, Backend: transfers{space: space}, Memory: space, Flip: func(b *framework.ScanBuffer) error {
		if b != nil {
			shown, _ := space.Backing(b.Address, 16)
			fmt.Fprintf(&list, "%x\n", shown)
		}
		return nil
	}}.Play(bytes.NewReader(capture))
	return list.String(), err
}

func TestTheDocumentedFormatPlays(t *testing.T) {
	const want = "1:1\t0x20\tWRITE_DATA control=0x500 address=0x200000008 0x44332211\n" +
		"1\tflip\taddress=0x200000000 size=4x1 format=0x8000000000000000 tiled=false\n00000000aabbccdd1122334400000000\n"
	if got, err := play(t, file(records)); got != want || err != nil {
		t.Errorf("got %v and\n%s", err, got)
	}
}

func TestBadFiles(t *testing.T) {
	flipped := file(records)
	flipped[len(flipped)-6] ^= 1
	for want, capture := range map[string][]byte{
		"not a capture":                 []byte("\x7fELF"),
		`has version "2"`:               []byte("Caliban capture 2\n"),
		"cut short":                     file(records[:50]),
		"damaged: gzip: invalid":        flipped,
		"kind 3 with 4294967295 bytes":  file([]byte("\x03\x00\x00\x00\xff\xff\xff\xff")),
		"a packet is malformed":         file([]byte("\x04\x00\x00\x00\x04\x00\x00\x00\x00\x00\x00\x00\x00\x37\x03\xc0")),
		"frame 1, packet 1 (WRITE_DATA": file(records[57:]),
	} {
		if _, err := play(t, capture); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

// FuzzPlay wants no panic or hang, and that whatever plays can be listed.
func FuzzPlay(f *testing.F) {
	random := rand.New(rand.NewPCG(2, 6))
	for range 200 {
		mutant := bytes.Clone(records)
		mutant[random.IntN(len(mutant))] = byte(random.Uint32())
		f.Add(mutant)
	}
	f.Fuzz(func(t *testing.T, records []byte) {
		listed := Replay{List: io.Discard, Flip: func(*framework.ScanBuffer) error { return nil }}.Play(bytes.NewReader(file(records)))
		if _, played := play(t, file(records)); listed != nil && played == nil {
			t.Errorf("it plays, but cannot be listed: %v", listed)
		}
	})
}
