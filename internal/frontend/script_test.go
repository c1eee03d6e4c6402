package frontend

import (
	"strings"
	"testing"
	"unicode"
)

func FuzzScript(f *testing.F) {
	for _, seed := range []string{
		"0 +key.space\n3 -cross left_x=255 # a comment\r\n\n2 +CROSS +p3.l1", "18446744073709551616 +up", "1 +=", "1 =", "1 -", "1 left_x=", "\xff\x00 \x1b",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		changes, err := parseScript("script", text)
		if err != nil && (!strings.HasPrefix(err.Error(), "script:") || len(err.Error()) > 1000 || strings.ContainsFunc(err.Error(), unicode.IsControl)) {
			t.Errorf("the error is %q", err)
		}
		var state scripted
		for i, c := range changes {
			if c.apply(&state); i > 0 && changes[i-1].flip > c.flip {
				t.Errorf("flip %d comes after %d", c.flip, changes[i-1].flip)
			}
		}
	})
}

func TestScriptLinesMayEndInCarriageReturns(t *testing.T) {
	changes, err := parseScript("script", "1 +up # first\r2 -up\r")
	if err != nil || len(changes) != 2 {
		t.Errorf("%d changes, %v", len(changes), err)
	}
}
