package runner

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/process"
	"github.com/caliban-hle/caliban/framework/profile"
	"github.com/caliban-hle/caliban/loader"
)

// remedy returns the setting that would take a run past the cause of its stop, or nil.
func (p *Plan) remedy(cause error) *profile.Setting {
	setMode := func(library string, mode profile.Mode) *profile.Setting {
		return &profile.Setting{Key: profile.Key{"modules", library, "mode"}, Value: string(mode)}
	}
	if stop, ok := errors.AsType[*process.ModuleStop](cause); ok {
		return setMode(stop.Library, profile.ModeStub)
	}
	stop, ok := errors.AsType[*process.Stop](cause)
	if !ok {
		return nil
	}
	if symbol := stop.Export; symbol.Library != "" {
		key := profile.Key{"modules", p.Profile.LibraryName(symbol.Library), "exports", cmp.Or(symbol.Name, symbol.NID.String())}
		return &profile.Setting{Key: key, Value: map[string]any{"return": 0}}
	}
	// The stop is in the title's own code. If that is a PRX for which there is a module, the module may do better.
	for _, file := range files(p.Title) {
		for _, library := range file.Libraries {
			if ours := framework.FindLibrary(library); ours != nil && file.Shared && strings.HasPrefix(stop.At, loader.Base(file.Path)+"+") {
				return setMode(ours.Name, profile.ModeHLE)
			}
		}
	}
	return nil
}

// advice says how to go on from a stop, given the calls that were counted.
func (p *Plan) advice(cause error, calls []process.CallCount) []string {
	var lines []string
	for _, call := range calls {
		if call.Support.Level == framework.LevelStub {
			lines = append(lines, fmt.Sprintf("  %v: %s", call.Symbol, call.Support.Note))
		}
	}
	if len(lines) > 0 {
		lines = slices.Insert(lines, 0, "stubs called, which may be the cause:")
	}
	setting := p.remedy(cause)
	if setting == nil {
		return append(lines, "No profile line is known to get past this. --trace '*' shows the calls that led here.")
	}
	file := "a file for --profile"
	if id := p.Title.Param.TitleID; id != "" {
		file = filepath.Join(configDir(), "titles", id+".toml") + " or " + file
	}
	table, key := setting.Key[:len(setting.Key)-1], setting.Key[len(setting.Key)-1:]
	lines = append(lines, "To get past this, put these lines in "+file+":",
		fmt.Sprintf("  [%v]", table), fmt.Sprintf("  %v = %s", key, profile.FormatValue(setting.Value)))
	if _, ok := errors.AsType[*MissingImport](cause); ok {
		lines = append(lines, "--set missing=stub does the same for every missing import. `caliban module new --help` shows how to write one.")
	}
	if stop, ok := errors.AsType[*process.Stop](cause); ok && stop.Crash && stop.Export.Library != "" {
		lines = append(lines, "That only hides the crash: its cause is more likely an earlier call.")
	}
	return lines
}
