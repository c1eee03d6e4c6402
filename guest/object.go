package guest

import (
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/caliban-hle/caliban/framework/nid"
)

// An object is a binary as lld linked it.
type object struct {
	Binary
	prx      bool
	raw      []byte
	elf      *elf.File
	symbols  []elf.Symbol      // the dynamic ones, without the null symbol
	private  map[string]uint64 // the address of everything defined
	declared map[string]string // by IMPORT_FROM
}

func readObject(path string, b Binary, prx bool) (*object, error) {
	o := &object{Binary: b, prx: prx, private: map[string]uint64{}, declared: map[string]string{}}
	var err error
	if o.raw, err = os.ReadFile(path); err != nil {
		return nil, err
	}
	if o.elf, err = elf.NewFile(bytes.NewReader(o.raw)); err != nil {
		return nil, err
	}
	if o.symbols, err = o.elf.DynamicSymbols(); err != nil && !errors.Is(err, elf.ErrNoSymbols) {
		return nil, err
	}
	all, err := o.elf.Symbols()
	if err != nil {
		return nil, err
	}
	for _, s := range all {
		if defined(s) {
			o.private[s.Name] = s.Value
		}
	}
	for _, s := range o.symbols {
		if s.Name == "main" && !defined(s) {
			return nil, errors.New("no source defines main")
		}
	}
	_, declarations := o.section(".import_libraries")
	for declaration := range strings.SplitSeq(string(declarations), "\x00") {
		if symbol, library, ok := strings.Cut(declaration, "="); ok {
			o.declared[symbol] = library
		}
	}
	return o, nil
}

func defined(s elf.Symbol) bool { return s.Section != elf.SHN_UNDEF }

// section returns a section's address and bytes, or zeros if there is none.
func (o *object) section(name string) (uint64, []byte) {
	s := o.elf.Section(name)
	if s == nil {
		return 0, nil
	}
	return s.Addr, o.raw[s.Offset:][:s.Size]
}

// identify returns a symbol's NID and library.
func (o *object) identify(s elf.Symbol, providers map[string]string) (nid.NID, string, error) {
	if text, library, literal := strings.Cut(s.Name, "#"); literal {
		id, err := nid.Parse(text)
		if err != nil {
			return 0, "", fmt.Errorf("BY_NID: %w", err)
		}
		return id, library, nil
	}
	if defined(s) {
		return nid.Of(s.Name), o.Name, nil
	}
	return nid.Of(s.Name), o.libraryOf(s.Name, providers), nil
}

func (o *object) libraryOf(name string, providers map[string]string) string {
	if library := o.Libraries[name]; library != "" {
		return library
	}
	for n := len(name); n >= 0; n-- {
		if library := o.Libraries[name[:n]+"*"]; library != "" {
			return library
		}
	}
	for _, libraries := range []map[string]string{o.declared, providers} {
		if library := libraries[name]; library != "" {
			return library
		}
	}
	if known, ok := nid.Lookup(nid.Of(name)); ok {
		return known.Library
	}
	return likelyLibrary(name)
}

// likelyLibrary places an unknown name beside the known one that shares most of its start. Only
// the system's own names, and the thread functions, are prefixed regularly enough for that.
func likelyLibrary(name string) string {
	library, longest := "libc", len("sceXyz")-1
	if bare := strings.TrimLeft(name, "_"); !strings.HasPrefix(bare, "sce") && !strings.HasPrefix(bare, "pthread_") {
		return library
	}
	for _, known := range nid.Known() {
		for longest < len(name) && strings.HasPrefix(known.Name, name[:longest+1]) {
			library = known.Library
			longest++
		}
	}
	return library
}
