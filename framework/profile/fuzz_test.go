package profile_test

import (
	"errors"
	"testing"
	"testing/fstest"

	"github.com/caliban-hle/caliban/framework/profile"
)

// FuzzLoad checks that a mistake is always an Error, and that what is accepted can be printed and set again.
func FuzzLoad(f *testing.F) {
	f.Add("missing = 'stub'\n[log]\nlevel = 'warn'", "modules.libScePad.mode=off", "LOG_LEVEL=off")
	f.Add("[modules.libScePad]\nexports = { 'scePad*' = { mode = 'stub' }, scePadOpen = { return = -1 } }", `modules."a.b".mode=stub`, "MODULES_LIBC_MODE=hle")
	f.Add("[modules.libscepad.options]\ndelay = '1s'\ngain = 0.5\norder = [1, 2]\nkeys = { a = 'b' }\ndatabase = 'x'", "modules.libScePad.options.dead_zone=7", "BIN=x")
	f.Add("[modules.libSceOdd_x]\nplugin = 'p'\nmode = 'plugin'\noptions = { a = [{ b = 1979-05-27 }] }", "modules.libSceOdd_x.options.c=[1]", "MODULES_X_OPTIONS_A__B=1")
	f.Add("[patches.a]\noffset = 0x10\nold = '74 05'\nnew = '90 90'", "cpu.lower_amd=TRUE", "GPU_NAME=a")
	f.Fuzz(func(t *testing.T, file, set, variable string) {
		s := sources()
		s.Embedded, s.Sets, s.Environ = fstest.MapFS{"default.toml": {Data: []byte(file)}}, []string{set}, []string{"CALIBAN_" + variable}
		p, err := profile.Load(s)
		if err != nil {
			if _, ok := errors.AsType[*profile.Error](err); !ok {
				t.Fatalf("%T: %v", err, err)
			}
			return
		}
		_ = p.Options("libScePad").Decode(new(padOptions)) // a plugin's options are checked only later
		again := sources()
		for _, setting := range p.Settings() {
			again.Sets = append(again.Sets, setting.String())
		}
		if _, err := profile.Load(again); err != nil {
			t.Fatalf("%q: %v", again.Sets, err)
		}
	})
}
