package guest

import (
	"debug/elf"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// waveFlags has the second extensions that mark a source as the GPU's, as in "blur.rdna.c".
var waveFlags = map[string]string{".rdna": "-mno-wavefrontsize64", ".rdna64": "-mwavefrontsize64"}

func waveFlag(source string) string {
	return waveFlags[filepath.Ext(strings.TrimSuffix(source, filepath.Ext(source)))]
}

func isRDNA(source string) bool { return waveFlag(source) != "" }

var rdnaFlags = []string{
	"-mcpu=gfx1013", "-nogpulib", "-nostdlibinc", "-ffreestanding", "-O2", "-fno-math-errno", "-fvisibility=hidden",
	"-fno-discard-value-names", "-Wno-unused-command-line-argument", "-Wno-override-module",
}

const (
	compileTarget  = "--target=amdgcn"            // with no OS, arguments start at s0 and constants are found from the PC
	assembleTarget = "--target=amdgcn-amd-amdhsa" // the only one whose relocations lld can apply
)

// pixelInputs is RDNA_PIXEL_INPUTS of rdna_abi.h.
const pixelInputs = 0x1f02

var (
	entryPoint   = regexp.MustCompile(`(?m)^(define .*)(void @\w+\(.*) #\d+ section "\.text\.(amdgpu_\w+)"`)
	sgprArgument = regexp.MustCompile(`%sgpr_\w+`)
	targetLine   = regexp.MustCompile(`\.amd_amdgpu_isa .*`)
)

// markEntryPoints gives the entry points of rdna.h what C cannot say: a stage's calling convention, and arguments in SGPRs.
func markEntryPoints(ir string) string {
	return entryPoint.ReplaceAllStringFunc(ir, func(line string) string {
		parts := entryPoint.FindStringSubmatch(line)
		return fmt.Sprintf(`%s%s %s "InitialPSInputAddr"="%d" "amdgpu-flat-work-group-size"="1,1024" "denormal-fp-math-f32"="preserve-sign"`,
			parts[1], parts[3], sgprArgument.ReplaceAllString(parts[2], "inreg $0"), pixelInputs)
	})
}

// compileRDNA takes a source through IR and assembly to an object file.
func (t *toolchain) compileRDNA(source string) (string, error) {
	flags := append(slices.Clone(rdnaFlags), waveFlag(source), "-I", filepath.Join(t.dir, "include"))
	lower := func(path, extension string, edit func(string) string, mode ...string) (string, error) {
		path, err := t.run(t.clang, flags, mode, []string{compileTarget, "-S", path})
		if err != nil {
			return "", err
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return "", err
		}
		return path + extension, writeFile(path+extension, []byte(edit(string(text))))
	}
	path, err := filepath.Abs(source)
	if err == nil && !slices.Contains([]string{".s", ".S", ".ll"}, filepath.Ext(path)) {
		path, err = lower(path, ".ll", markEntryPoints, "-emit-llvm")
	}
	if err == nil && filepath.Ext(path) == ".ll" {
		path, err = lower(path, ".s", func(text string) string { return targetLine.ReplaceAllString(text, "") })
	}
	if err != nil {
		return "", err
	}
	return t.run(t.clang, flags, []string{assembleTarget, "-c", path})
}

// linkRDNA builds the GPU's sources. It returns an x86 assembly file that holds their code as
// constant data, from rdna_start to rdna_end, with their global symbols.
func (t *toolchain) linkRDNA(sources []string) (string, error) {
	link := []string{"-e", "0", "-T", filepath.Join(t.dir, "start", "rdna.ld")}
	for _, source := range sources {
		object, err := t.compileRDNA(source)
		if err != nil {
			return "", err
		}
		link = append(link, object)
	}
	path, err := t.run(t.lld, link)
	if err != nil {
		return "", err
	}
	linked, err := elf.Open(path)
	if err != nil {
		return "", err
	}
	defer linked.Close()
	code := linked.Section(".text")
	symbols, err := linked.Symbols()
	if err != nil || code == nil {
		return "", fmt.Errorf("%s: there is no code with a global symbol", strings.Join(sources, ", "))
	}
	var text strings.Builder
	fmt.Fprintf(&text, ".section .rodata\n.p2align 8\n.Lcode: .incbin %q, %d, %d\n", path, code.Offset, code.Size)
	define := func(name string, offset uint64) {
		fmt.Fprintf(&text, ".globl %[1]q\n.hidden %[1]q\n%[1]q = .Lcode + %[2]d\n", name, offset)
	}
	define("rdna_start", 0)
	define("rdna_end", code.Size)
	for _, s := range symbols {
		// The linker has made the hidden ones local.
		global := elf.ST_BIND(s.Info) != elf.STB_LOCAL || elf.ST_VISIBILITY(s.Other) == elf.STV_HIDDEN
		if global && s.Section < elf.SHN_LORESERVE {
			define(s.Name, s.Value)
		}
	}
	return path + ".s", writeFile(path+".s", []byte(text.String()))
}
