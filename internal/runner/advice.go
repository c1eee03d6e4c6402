package runner

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/process"
	"github.com/caliban-hle/caliban/framework/profile"
)

// remedy returns the setting that would take a run past a stop, if there is one.
func (p *Plan) remedy(stop *process.Stop) (profile.Setting, bool) {
	if symbol := stop.Export; symbol.Library != "" {
		key := profile.Key{"modules", p.Profile.LibraryName(symbol.Library), "exports", cmp.Or(symbol.Name, symbol.NID.String())}
		return profile.Setting{Key: key, Value: map[string]any{"return": 0}}, true
	}
	// The stop is in the title's own code. If that is a PRX for which there is a module, the module may do better.
	for _, file := range p.Boot {
		if !strings.HasPrefix(stop.At, file.Name+"+") && !strings.HasPrefix(stop.At, filepath.Base(file.Path)+"+") {
			continue
		}
		for _, library := range file.Libraries {
			if ours := framework.FindLibrary(library); ours != nil {
				return profile.Setting{Key: profile.Key{"modules", ours.Name, "mode"}, Value: string(profile.ModeHLE)}, true
			}
		}
	}
	return profile.Setting{}, false
}

// advice says how to go on from a stop.
func (p *Plan) advice(stop *process.Stop, stubs []process.CallCount) string {
	var out strings.Builder
	if len(stubs) > 0 {
		out.WriteString("stubs called earlier, which may be the cause:\n")
		for _, stub := range stubs {
			fmt.Fprintf(&out, "  %v: %s\n", stub.Symbol, stub.Support.Note)
		}
	}
	setting, ok := p.remedy(stop)
	if !ok {
		out.WriteString("The stop is in the title's own code, so no profile line gets past it. --trace '*' shows the calls that led there.\n")
		return out.String()
	}
	file := "a file for --profile"
	if id := p.Title.Param.TitleID; id != "" {
		file = filepath.Join(configDir(), "titles", id+".toml") + " or " + file
	}
	last := len(setting.Key) - 1
	fmt.Fprintf(&out, "To get past this, put these lines in %s:\n  [%v]\n  %v = %s\n", file, setting.Key[:last], setting.Key[last:], profile.FormatValue(setting.Value))
	if missing, ok := errors.AsType[*MissingImport](stop); ok {
		fmt.Fprintf(&out, "--set missing=stub does the same for every missing import.")
		if missing.Mode == profile.ModeAuto {
			out.WriteString(" `caliban module new --help` shows how to write the real thing.")
		}
	}
	return out.String()
}
