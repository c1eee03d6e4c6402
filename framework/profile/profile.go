// Package profile reads, checks and merges the TOML files that say how a title runs.
//
// A key is one field of [Profile]. Its toml tag names it, its doc tag describes it, and an enum tag lists its values.
// Checking, environment variables, --set and the JSON Schema all derive from those fields.
package profile

import (
	"cmp"
	"path"
	"strings"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/nid"
)

// Profile is the result of merging all layers.
type Profile struct {
	Missing Missing          `toml:"missing" enum:"stop,stub" doc:"What a call to an import that nobody provides does: stop with a report, or return 0 and log once."`
	Log     Log              `toml:"log" doc:"Caliban's own log, on standard error."`
	GPU     GPU              `toml:"gpu" doc:"The host's graphics device."`
	CPU     CPU              `toml:"cpu" doc:"The host's processor."`
	Patches map[string]Patch `toml:"patches" doc:"Changes to the bytes of the title's files, each under a name of your choice."`
	Modules Modules          `toml:"modules" doc:"Settings for each PRX library, by any of its names, in any letter case."`

	settings []Setting
	warnings []string
	names    *names
}

// Missing is what a call to an import that nobody provides does.
type Missing string

// The values of Missing.
const (
	MissingStop Missing = "stop"
	MissingStub Missing = "stub"
)

// Log configures the log.
type Log struct {
	Level  string `toml:"level" enum:"trace,debug,info,warn,error,off" doc:"The least severe level that is shown."`
	Format string `toml:"format" enum:"console,json" doc:"Lines for people, or one JSON object a line."`
}

// GPU chooses the Vulkan device.
type GPU struct {
	Name string `toml:"name" doc:"Part of the device's name, in any letter case. By default a discrete GPU comes first."`
}

// Mode says who provides a library or an export.
type Mode string

// The modes.
const (
	ModeAuto   Mode = "auto"   // the title's own PRX if it ships one, else Caliban's module
	ModeHLE    Mode = "hle"    // Caliban's module
	ModeTitle  Mode = "title"  // the title's own PRX
	ModeStub   Mode = "stub"   // a function that returns a constant
	ModeOff    Mode = "off"    // nobody
	ModePlugin Mode = "plugin" // an executable
)

// Modules holds each library's settings under one of its names. [Profile.Module] looks them up by any name.
type Modules map[string]Module

// Module is the settings of one library.
type Module struct {
	Mode     Mode           `toml:"mode" enum:"auto,hle,title,stub,off,plugin" doc:"Who provides the library."`
	Plugin   framework.Path `toml:"plugin" doc:"The plugin's executable, relative to this file."`
	SHA256   Digest         `toml:"sha256" doc:"The SHA-256 that the plugin's executable must have, in hexadecimal."`
	LogLevel string         `toml:"log_level" enum:"trace,debug,info,warn,error,off" doc:"The log level of this module alone."`
	Exports  Exports        `toml:"exports" doc:"Overrides for single exports, by name or NID, or for a family of names with *."`
	Options  OptionValues   `toml:"options" doc:"The module's own options."`
}

// Exports holds a library's overrides by name, NID or pattern.
type Exports map[string]Export

// Export overrides the library's mode for one export.
type Export struct {
	Mode   Mode   `toml:"mode" enum:"auto,hle,title,stub,off,plugin" doc:"Who provides the export."`
	Return *int64 `toml:"return" doc:"Make the export a stub that returns this value."`
}

// Rule is what a profile says of one export.
type Rule struct {
	Mode   Mode
	Return int64 // the result under ModeStub
	// Override is true if the rule comes from the library's exports table.
	Override bool
}

// LibraryName returns the name under which a library's settings are kept: one for all its aliases and letter cases.
func (p *Profile) LibraryName(library string) string { return p.names.canonical(library) }

// Module returns a library's settings.
func (p *Profile) Module(library string) Module { return p.Modules[p.LibraryName(library)] }

// Rule returns the rule for an export, whose name may be unknown ("").
// Its own override comes first, then the longest pattern that matches, then the library's mode.
func (p *Profile) Rule(library string, id nid.NID, name string) Rule {
	module := p.Module(library)
	export, found := module.Exports.find(id, name)
	switch {
	case export.Return != nil:
		return Rule{Mode: ModeStub, Return: *export.Return, Override: true}
	case found && export.Mode != "":
		return Rule{Mode: export.Mode, Override: true}
	}
	return Rule{Mode: cmp.Or(module.Mode, ModeAuto)}
}

// UsesPlugin reports whether the library, or any of its exports, has the mode plugin.
func (m Module) UsesPlugin() bool {
	for _, export := range m.Exports {
		if export.Mode == ModePlugin {
			return true
		}
	}
	return m.Mode == ModePlugin
}

// Warnings returns what looked like a mistake but did not stop the profile from loading.
func (p *Profile) Warnings() []string { return p.warnings }

func (e Exports) find(id nid.NID, name string) (Export, bool) {
	best := ""
	for key := range e {
		switch {
		case !isPattern(key):
			if key == name || key == id.String() || nid.Of(key) == id {
				return e[key], true
			}
		case matches(key, name) && cmp.Or(cmp.Compare(len(key), len(best)), cmp.Compare(key, best)) > 0:
			best = key
		}
	}
	export, found := e[best]
	return export, found
}

func isPattern(key string) bool { return strings.Contains(key, "*") }

func matches(pattern, name string) bool {
	ok, _ := path.Match(strings.ToLower(pattern), strings.ToLower(name)) // a malformed pattern matches nothing
	return ok
}
