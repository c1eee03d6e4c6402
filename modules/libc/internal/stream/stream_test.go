package stream_test

import (
	"bytes"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/caliban-hle/caliban/modules/libc/internal/stream"
)

// Whatever the buffering, a stream must act like a slice with a position.
func TestActsLikeAnUnbufferedFile(t *testing.T) {
	for _, mode := range []stream.Flags{0, stream.LineBuffered, stream.Unbuffered} {
		file, err := os.Create(filepath.Join(t.TempDir(), "file"))
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		source := rand.NewChaCha8([32]byte{byte(mode)})
		r, s := rand.New(source), stream.New(file, new(mode|stream.ReadWrite))
		var model []byte
		at := 0
		for step := range 3000 {
			data := make([]byte, r.IntN(1<<r.IntN(17)))
			switch r.IntN(4) {
			case 0:
				_, _ = source.Read(data)
				_, err = s.Write(data)
				model = append(model, data[copy(model[at:], data):]...)
				at += len(data)
			case 1:
				*s.Flags &^= stream.AtEnd
				want := model[at:min(at+len(data), len(model))]
				if got := data[:s.Fill(data)]; !bytes.Equal(got, want) || s.Has(stream.AtEnd) != (len(want) < len(data)) {
					t.Fatalf("mode %d, step %d: read %d bytes wrongly; want %d", mode, step, len(got), len(want))
				}
				at += len(want)
			case 2:
				to := r.IntN(len(model) + 1)
				_, err = s.Seek(int64(to-at), io.SeekCurrent)
				at = to
			case 3:
				for n := min(at, r.IntN(4)); n > 0; n-- {
					at--
					s.Unget(model[at])
				}
			}
			if position, _ := s.Position(); err != nil || position != int64(at) {
				t.Fatalf("mode %d, step %d: at %d, want %d: %v", mode, step, position, at, err)
			}
		}
		err = s.Flush()
		if written, _ := os.ReadFile(file.Name()); err != nil || !bytes.Equal(written, model) {
			t.Errorf("mode %d: the file differs: %v", mode, err)
		}
	}
}
