// Package guest builds PS5-format titles from C, C++ and assembly with clang and lld, and without
// Sony's tools.
package guest

import (
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

//go:embed include start
var kit embed.FS

// ErrNoToolchain is the cause given when clang or lld is not installed.
var ErrNoToolchain = errors.New("building a title needs clang and ld.lld (Debian's clang-19 and lld-19)")

// Format chooses among the forms that real files come in. The zero value is the usual one: a
// plaintext SELF with the PS5's magic and dynamic tags.
type Format struct {
	PlainELF   bool // no SELF wrapper
	PS4Magic   bool
	PS4Dialect bool // the PS4's dynamic tags and segment types
	Deflate    bool // compress the SELF's segments
}

// Binary describes an executable or a PRX.
type Binary struct {
	// Name is a PRX's file, module and library name, such as "libgreeter".
	Name string
	// Sources are .c, .cpp, .s and .S files to compile, or .o and .a files to link as they are.
	// A name such as blur.rdna.c, or blur.rdna64.c for wave64, is code for the GPU, and may be .ll too.
	Sources   []string
	Flags     []string // for clang, after the kit's own
	LinkFlags []string // for ld.lld
	// Libraries says which library a symbol is imported from. A key that ends in "*" is a prefix.
	Libraries map[string]string
	// NoStartup leaves out the kit's entry point and parameter blocks.
	NoStartup bool
	// Dir is where a PRX goes in the title's folder. The default is "sce_module".
	Dir string
	Format
}

// Title describes a title's folder.
type Title struct {
	ID      string // the default is "PPSA99999"
	Name    string
	Eboot   Binary
	Modules []Binary
}

// Build writes a title into dir: eboot.bin, sce_sys/param.json and each PRX.
//
// An import's library is the first of these that names it: Binary.Libraries; IMPORT_FROM in the
// source; another binary of the title that exports it; the table of known names; the known name
// that most resembles it; libc.
func Build(dir string, title Title) error {
	tools, err := newToolchain()
	if err != nil {
		return err
	}
	defer os.RemoveAll(tools.dir)

	title.Name = cmp.Or(title.Name, "title")
	title.Eboot.Name = cmp.Or(title.Eboot.Name, "eboot")
	var objects []*object
	providers := map[string]string{}
	for i, binary := range append(slices.Clone(title.Modules), title.Eboot) {
		o, err := tools.link(binary, i < len(title.Modules))
		if err != nil {
			return fmt.Errorf("building %s: %w", binary.Name, err)
		}
		objects = append(objects, o)
		for _, s := range o.symbols {
			if defined(s) && providers[s.Name] == "" {
				providers[s.Name] = binary.Name
			}
		}
	}
	for _, o := range objects {
		path := filepath.Join(dir, "eboot.bin")
		if o.prx {
			path = filepath.Join(dir, cmp.Or(o.Dir, "sce_module"), o.Name+".prx")
		}
		packed, err := o.pack(providers)
		if err != nil {
			return fmt.Errorf("packing %s: %w", o.Name, err)
		}
		if err := writeFile(path, packed); err != nil {
			return err
		}
	}
	return writeParam(dir, title)
}

func writeParam(dir string, title Title) error {
	text, err := json.MarshalIndent(map[string]any{
		"titleId":        cmp.Or(title.ID, "PPSA99999"),
		"contentVersion": "01.000.000",
		"localizedParameters": map[string]any{
			"defaultLanguage": "en-US",
			"en-US":           map[string]string{"titleName": title.Name},
		},
	}, "", "  ")
	if err != nil {
		return err
	}
	return writeFile(filepath.Join(dir, "sce_sys", "param.json"), append(text, '\n'))
}

func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o666)
}

// A toolchain is clang, lld and a temporary folder that holds the kit's files.
type toolchain struct {
	clang, lld, dir string
	outputs         int
}

func newToolchain() (*toolchain, error) {
	find := func(name string) string {
		path, err := exec.LookPath(name + "-19")
		if err != nil {
			path, _ = exec.LookPath(name)
		}
		return path
	}
	t := &toolchain{clang: find("clang"), lld: find("ld.lld")}
	if t.clang == "" || t.lld == "" {
		return nil, ErrNoToolchain
	}
	var err error
	if t.dir, err = os.MkdirTemp("", "caliban-kit-"); err != nil {
		return nil, err
	}
	if err := os.CopyFS(t.dir, kit); err != nil {
		return nil, errors.Join(err, os.RemoveAll(t.dir))
	}
	return t, nil
}

// compileFlags make every library call a real call (-fno-builtin), through the GOT as homebrew has it.
var compileFlags = []string{
	"--target=x86_64-unknown-freebsd", "-nostdlibinc", "-O2", "-fno-builtin", "-fno-plt", "-fvisibility=hidden",
	"-fno-direct-access-external-data", "-fno-stack-protector", "-fno-omit-frame-pointer",
	"-fasynchronous-unwind-tables", "-Wno-unused-command-line-argument",
}

var linkFlags = []string{
	"--eh-frame-hdr", "--hash-style=sysv", "--export-dynamic", "--unresolved-symbols=ignore-all",
	"-z", "norelro", "-z", "max-page-size=16384",
}

// link compiles and links a binary as an ordinary ELF.
func (t *toolchain) link(b Binary, prx bool) (*object, error) {
	compile := append(slices.Clone(compileFlags), "-I", filepath.Join(t.dir, "include"))
	link := append(slices.Clone(linkFlags), "-T", filepath.Join(t.dir, "start", "link.ld"))
	if prx {
		compile, link = append(compile, "-fPIC", "-DPRX="), append(link, "-shared", "-e", "0")
	} else {
		compile, link = append(compile, "-fPIE"), append(link, "-pie")
	}
	if !b.NoStartup {
		start, err := t.run(t.clang, compile, []string{"-c", filepath.Join(t.dir, "start", "start.c")})
		if err != nil {
			return nil, err
		}
		link = append(link, start)
	}
	sources := slices.DeleteFunc(slices.Clone(b.Sources), isRDNA)
	if shaders := slices.DeleteFunc(slices.Clone(b.Sources), func(s string) bool { return !isRDNA(s) }); len(shaders) > 0 {
		code, err := t.linkRDNA(shaders)
		if err != nil {
			return nil, err
		}
		sources = append(sources, code)
	}
	for _, source := range sources {
		input, err := filepath.Abs(source)
		if ext := filepath.Ext(source); err == nil && ext != ".o" && ext != ".a" {
			input, err = t.run(t.clang, compile, b.Flags, []string{"-c", input})
		}
		if err != nil {
			return nil, err
		}
		link = append(link, input)
	}
	linked, err := t.run(t.lld, link, b.LinkFlags)
	if err != nil {
		return nil, err
	}
	return readObject(linked, b, prx)
}

// run runs a tool, and returns the path of the file that it made.
func (t *toolchain) run(tool string, arguments ...[]string) (string, error) {
	t.outputs++
	path := filepath.Join(t.dir, fmt.Sprintf("%d.o", t.outputs))
	if text, err := exec.Command(tool, append(slices.Concat(arguments...), "-o", path)...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("%s: %w\n%s", filepath.Base(tool), err, text)
	}
	return path, nil
}
