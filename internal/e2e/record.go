package e2e

import (
	"github.com/caliban-hle/caliban/framework/moduletest"
	"github.com/caliban-hle/caliban/loader"
)

// recordImports counts what a test's own title imports as used, since such a title is written to check those calls.
func (u *User) recordImports(args []string) {
	if len(args) < 2 || args[0] != "run" {
		return
	}
	title, err := loader.OpenTitle(args[1])
	if err != nil {
		return
	}
	defer title.Close()
	for _, m := range append(title.Modules, loader.Module{File: title.Eboot}) {
		if m.File == nil {
			continue
		}
		for _, symbol := range m.File.Imports {
			if err := moduletest.Record(symbol.NID); err != nil {
				u.t.Error(err)
			}
		}
	}
}
