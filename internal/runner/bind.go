package runner

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/process"
	"github.com/caliban-hle/caliban/framework/profile"
	"github.com/caliban-hle/caliban/framework/resolve"
	"github.com/caliban-hle/caliban/loader"
	"github.com/caliban-hle/caliban/loader/link"
)

// blankSize is the room given to a variable that nobody provides. Imports carry no size.
const blankSize = 4096

// MissingImport is why a run stops at a call to an import that nobody provides.
type MissingImport struct {
	Symbol framework.Symbol
	Mode   profile.Mode
}

func (m *MissingImport) Error() string {
	text := fmt.Sprintf("missing import: library %s, NID %v, name %s", m.Symbol.Library, m.Symbol.NID, cmp.Or(m.Symbol.Name, "unknown"))
	if note := modeNote(m.Mode); note != "" {
		text += "; " + note
	}
	return text
}

func modeNote(mode profile.Mode) string {
	if mode == profile.ModeAuto {
		return ""
	}
	return fmt.Sprintf("the profile sets its mode to %q", mode)
}

func stubNote(rule profile.Rule) string {
	return fmt.Sprintf("the profile makes it return %d", rule.Return)
}

// A binder gives addresses to the imports that the title's own files do not provide.
type binder struct {
	plan    *Plan
	process *process.Process

	mu sync.Mutex
	// standIns are shared between files, so that a function has one address and a variable one value.
	standIns map[framework.Symbol]framework.Addr
}

// target is the linker's way to resolve an import.
func (b *binder) target(importer *loader.File, imp loader.Import) (link.Target, error) {
	d := b.plan.decide(importer, imp)
	if d.Source == resolve.Title {
		return link.Target{File: d.Offer.Value.File, Export: d.Offer.Value.Export}, nil
	}
	address, err := b.bind(imp, d)
	return link.Target{Addr: address}, err
}

func (b *binder) bind(imp loader.Import, d Decision) (framework.Addr, error) {
	if d.Offer != nil {
		return d.Offer.Value.Bind(b.process)
	}
	if d.Source == resolve.Missing && imp.Weak {
		return 0, nil
	}
	symbol := framework.Symbol{Library: d.Library, Name: d.Name, NID: imp.NID}
	if imp.Kind == loader.ThreadLocal {
		log := b.plan.logs.of(symbol.Library)
		log.Warn().Stringer("import", symbol).Msg("nobody provides this thread-local, so using it will crash the title")
		return 0, nil
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	address, ok := b.standIns[symbol]
	if ok {
		return address, nil
	}
	var err error
	if d.Data || imp.Kind == loader.Object {
		log := b.plan.logs.of(symbol.Library)
		log.Warn().Stringer("import", symbol).Msg("nobody provides this variable, so it holds zeros")
		address, err = b.process.Space().Alloc(blankSize)
	} else {
		address, err = b.process.BindHandler(b.standIn(symbol, d))
	}
	if err == nil {
		b.standIns[symbol] = address
	}
	return address, err
}

// standIn returns the function for an import that is stubbed or missing.
func (b *binder) standIn(symbol framework.Symbol, d Decision) process.Binding {
	binding := process.Binding{Symbol: symbol, Handler: func(t *framework.Thread) { t.ReturnPair(uint64(d.Rule.Return), 0) }}
	switch {
	case d.Source == resolve.Stub:
		binding.Support = framework.Stubbed(stubNote(d.Rule))
	case b.plan.Profile.Missing == profile.MissingStub:
		binding.Support = framework.Stubbed("nobody provides it, so it returns 0")
	default:
		binding.Handler = func(t *framework.Thread) { t.Stop(&MissingImport{symbol, d.Rule.Mode}) }
	}
	return binding
}
