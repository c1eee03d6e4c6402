// Mktitle builds a PS5-format title from C, C++ and assembly files.
//
//	go run ./guest/cmd/mktitle -o DIR [flags] SOURCE...
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"strings"

	"github.com/caliban-hle/caliban/guest"
)

func main() {
	var title guest.Title
	common := guest.Binary{Libraries: map[string]string{}}
	dir := flag.String("o", "", "the title's `folder`")
	flag.StringVar(&title.ID, "id", "", "the title id (default PPSA99999)")
	flag.StringVar(&title.Name, "name", "", "the title's name")
	flag.BoolVar(&common.PlainELF, "elf", false, "write plain ELF files, with no SELF wrapper")
	flag.BoolVar(&common.PS4Magic, "ps4-magic", false, "use the PS4's SELF magic")
	flag.BoolVar(&common.PS4Dialect, "ps4-dialect", false, "use the PS4's dynamic tags")
	flag.BoolVar(&common.Deflate, "deflate", false, "compress the segments")
	flag.BoolVar(&common.NoStartup, "no-startup", false, "leave out the kit's start-up code")
	flag.Func("cflag", "a `flag` for clang; may be repeated", func(value string) error {
		common.Flags = append(common.Flags, value)
		return nil
	})
	pairFlag("library", "`SYMBOL=LIBRARY`: where a symbol, or a PREFIX*, is imported from", func(symbol, library string) {
		common.Libraries[symbol] = library
	})
	pairFlag("prx", "`NAME=SOURCE,...`: also build sce_module/NAME.prx", func(name, sources string) {
		title.Modules = append(title.Modules, guest.Binary{Name: name, Sources: strings.Split(sources, ",")})
	})
	flag.Parse()
	if *dir == "" || flag.NArg() == 0 {
		fmt.Fprintln(os.Stderr, "usage: mktitle -o DIR [flags] SOURCE...")
		flag.PrintDefaults()
		os.Exit(2)
	}

	title.Eboot = common
	title.Eboot.Sources = flag.Args()
	for i, module := range title.Modules {
		title.Modules[i] = common
		title.Modules[i].Name, title.Modules[i].Sources = module.Name, module.Sources
	}
	if err := guest.Build(*dir, title); err != nil {
		fmt.Fprintln(os.Stderr, "mktitle:", err)
		os.Exit(1)
	}
}

// pairFlag defines a repeatable flag of the form KEY=VALUE.
func pairFlag(name, usage string, set func(key, value string)) {
	flag.Func(name, usage+"; may be repeated", func(text string) error {
		key, value, _ := strings.Cut(text, "=")
		if key == "" || value == "" {
			return errors.New(`it needs text on both sides of an "="`)
		}
		set(key, value)
		return nil
	})
}
