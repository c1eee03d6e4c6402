package nid

import "testing"

func TestOfMatchesAnIndependentLinker(t *testing.T) {
	// Read from a binary that SharpProspero linked.
	for name, want := range map[string]string{"_init_env": "bzQExy189ZI", "__tls_get_addr": "vNe1w4diLCs", "cosf": "-P6FNMzk2Kc"} {
		if got := Of(name).String(); got != want {
			t.Errorf("Of(%q) = %s, want %s", name, got, want)
		}
		if got, err := Parse(want); err != nil || got != Of(name) {
			t.Errorf("Parse(%q) = %v, %v", want, got, err)
		}
	}
}

func TestParseRefusesOtherText(t *testing.T) {
	for _, text := range []string{"", "printf", "bzQExy189ZI=", "bzQExy189Z/", "bzQExy189ZJ", "bzQExy189\n\n"} {
		if n, err := Parse(text); err == nil {
			t.Errorf("Parse(%q) = %v, want an error", text, n)
		}
	}
}

func TestKnownNamesHashToTheirNIDs(t *testing.T) {
	for _, s := range Known() {
		if s.NID == 0 || s.Name != "" && Of(s.Name) != s.NID {
			t.Errorf("bad row %+v", s)
		}
	}
	if got := Name(Of("scePadOpen")); got != "scePadOpen" {
		t.Errorf("Name = %q", got)
	}
}
