package guest_test

import (
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/framework/nid"
	"github.com/caliban-hle/caliban/guest"
	"github.com/caliban-hle/caliban/guest/guesttest"
	"github.com/caliban-hle/caliban/loader"
)

func TestImportLibraries(t *testing.T) {
	title, err := loader.OpenTitle(guesttest.Build(t, "testdata/kit.c", guesttest.ID("TEST00001"),
		guesttest.PRX("libgreeter", "testdata/greeter.cpp"), guesttest.Library("libSceOption", "from*")))
	if err != nil {
		t.Fatal(err)
	}
	defer title.Close()
	if title.Param.TitleID != "TEST00001" || title.Param.Name != "kit" {
		t.Errorf("parameters: %+v", title.Param)
	}
	imports := map[string]loader.Import{}
	for _, i := range title.Eboot.Imports {
		imports[i.NID.String()] = i
	}
	named := func(name string) loader.Import { return imports[nid.Of(name).String()] }
	for name, library := range map[string]string{
		"fromOption": "libSceOption", "strcmp": "libSceLibcInternal", "greet": "libgreeter",
		"scePadInit": "libScePad", "scePadNotYetKnown": "libScePad", "optional": "libc",
	} {
		if got := named(name); got.Library != library || got.Weak != (name == "optional") {
			t.Errorf("%s: got %+v, want it from %s", name, got, library)
		}
	}
	if got := imports["23LRUSvY+-M"]; got.Library != "libSceAgc" {
		t.Errorf("the import by NID: %+v", got)
	}
	if got := named("greetings"); got.Kind != loader.ThreadLocal {
		t.Errorf("the thread-local import: %+v", got)
	}
}

func TestBuildErrorsGiveTheCause(t *testing.T) {
	guesttest.Build(t, guesttest.Source(t, "fine.c", "int main(void) { return 0; }"))
	for source, cause := range map[string]string{
		"int main(void) { return absent; }": "undeclared identifier 'absent'",
		"int other;":                        "no source defines main",
		`int f(void) __asm__("x#libc"); int main(void) { return f(); }`: "BY_NID",
	} {
		err := guest.Build(t.TempDir(), guest.Title{Eboot: guest.Binary{Sources: []string{guesttest.Source(t, "bad.c", source)}}})
		if err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got %v, want %q", source, err, cause)
		}
	}
}
