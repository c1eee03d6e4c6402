package moduletest

import "bytes"

// Returns calls an export and fails the test unless its 32-bit result is want.
func (th *Thread) Returns(want uint32, export string, args ...any) {
	th.m.tb.Helper()
	if got := th.Call(export, args...).Uint32(); got != want {
		th.m.tb.Errorf("%s%v returned %#x, want %#x", export, args, got, want)
	}
}

// Writes calls an export with a buffer of size bytes as its last argument. The test fails unless
// the result is 0 and the buffer then holds prefix, followed by zeros.
func (th *Thread) Writes(size uint64, prefix string, export string, args ...any) {
	th.m.tb.Helper()
	out, want := th.m.Alloc(size), make([]byte, size)
	copy(want, prefix)
	th.Returns(0, export, append(args[:len(args):len(args)], out)...)
	if got := th.m.Bytes(out, size); !bytes.Equal(got, want) {
		th.m.tb.Errorf("%s%v wrote\n%x, want\n%x", export, args, got, want)
	}
}
