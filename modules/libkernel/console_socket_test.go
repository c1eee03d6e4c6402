package libkernel_test

import (
	"bytes"
	"encoding/hex"
	"testing"

	mt "github.com/caliban-hle/caliban/framework/moduletest"
)

// These are the calls about addresses and sockets in prosper's posix recording.

func unhex(text string) []byte {
	data, _ := hex.DecodeString(text) // the tests' own literals
	return data
}

// padded returns data, followed by bytes that nothing has written.
func padded(data []byte, size int) []byte {
	return append(data, bytes.Repeat([]byte{mt.Poison}, size-len(data))...)
}

func TestConsoleAddresses(t *testing.T) {
	const v4, v6 = 2, 28
	r := newReplay(t)
	for _, c := range []struct {
		family     int
		text, want string
	}{
		{v4, "1.2.3.4", "01020304"}, {v4, "0.0.0.0", "00000000"}, {v4, "255.255.255.255", "ffffffff"},
		{v4, "256.1.1.1", ""}, {v4, "1.2.3", ""}, {v4, "", ""}, {v4, "1.2.3.4x", ""}, {v4, "01.2.3.4", ""},
		{v6, "::1", "00000000000000000000000000000001"}, {v6, "2001:db8:0:0:0:0:2:1", "20010db8000000000000000000020001"},
		{v6, "fe80::1:2", "fe800000000000000000000000010002"}, {v6, "::ffff:1.2.3.4", "00000000000000000000ffff01020304"}, {v6, "1:2:3", ""},
	} {
		out := r.Alloc(16)
		if r.want(uint64(min(len(c.want), 1)), "inet_pton", c.family, c.text, out); !bytes.Equal(r.Bytes(out, 16), padded(unhex(c.want), 16)) {
			t.Errorf("%q gave %x", c.text, r.Bytes(out, 16))
		}
	}
	r.Returns(0xffffffff, "inet_pton", 99, "1.2.3.4", r.Alloc(0))

	for _, c := range []struct {
		family, size int
		address      string
		want         []byte
	}{
		{v4, 32, "01020304", []byte("1.2.3.4\x00")}, {v4, 8, "01020304", []byte("1.2.3.4\x00")}, {v4, 7, "01020304", nil}, {99, 32, "01020304", nil},
		{v6, 64, "00000000000000000000000000000001", []byte("::1\x00")},
		{v6, 64, "20010db8000000000000000000020001", []byte("2001:db8::2:1\x00")},
	} {
		out := r.Alloc(64)
		if r.want(uint64(out)*uint64(min(len(c.want), 1)), "inet_ntop", c.family, unhex(c.address), out, c.size); !bytes.Equal(r.Bytes(out, 64), padded(c.want, 64)) {
			t.Errorf("%s into %d bytes gave %q", c.address, c.size, r.Bytes(out, 64))
		}
	}
}

func TestConsoleSockets(t *testing.T) {
	r := newReplay(t)
	// Any write to out fails the test, since it has no room.
	address, out := unhex("02000050010203040000000000000000"), r.Alloc(0)
	for export, args := range map[string][]any{
		"bind": {address, 16}, "listen": {1}, "accept": {out, out}, "connect": {address, 16}, "shutdown": {2},
		"send": {"ABCD", 4, 0}, "recv": {out, 16, 0}, "sendto": {"ABCD", 4, 0, address, 16}, "recvfrom": {out, 16, 0, out, out},
		"getsockname": {out, out}, "getpeername": {out, out}, "getsockopt": {0xffff, 4, out, out}, "setsockopt": {0xffff, 4, unhex("01000000"), 4},
	} {
		r.Returns(0xffffffff, export, append([]any{-1}, args...)...)
	}
	r.want(minusOne, "socket", 99, 1, 0)
	r.want(minusOne, "socket", 2, 99, 0)
}
