package pm4

import "testing"

func TestPlainAgreesWithCheckAndWords(t *testing.T) {
	for kind := range Header(4) {
		for op := range Header(256) {
			for _, count := range []Header{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 0x3ffe, 0x3fff} {
				h, want := kind<<30|count<<16|op<<8|Predicated, 0
				if kind == 3 && count != 0x3fff && h.Check() == nil {
					want = h.Words()
				}
				if got := h.Plain(); got != want {
					t.Fatalf("%#x: %d words, want %d", uint32(h), got, want)
				}
			}
		}
	}
}
