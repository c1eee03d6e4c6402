package x86

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"flag"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var compareWith = flag.String("binary", "", "compare instruction lengths with llvm-objdump over this file, not the host's libm")

func tool(t *testing.T, name string) string {
	t.Helper()
	for _, candidate := range []string{name + "-19", name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	if os.Getenv("CI") == "true" {
		t.Fatalf("%s is not installed", name)
	}
	t.Skipf("%s is not installed", name)
	return ""
}

// disassemble calls visit with the bytes and text of each instruction that llvm-objdump knows.
func disassemble(t *testing.T, path string, visit func(code []byte, text string)) {
	t.Helper()
	// Given a library's separate debug file, it would list that in the library's place.
	command := exec.Command(tool(t, "llvm-objdump"), "-d", "-z", "--no-leading-addr", "--debug-file-directory="+t.TempDir(), path)
	out, err := command.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	var pending []byte // LLVM lists some prefixes as instructions of their own
	lines := bufio.NewScanner(out)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		digits, text, _ := strings.Cut(lines.Text(), "\t")
		code, err := hex.DecodeString(strings.ReplaceAll(digits, " ", ""))
		switch {
		case err != nil || len(code) == 0 || strings.Contains(text, "<unknown>"):
			pending = nil
		case onlyPrefixes(code):
			pending = append(pending, code...)
		default:
			visit(append(pending, code...), text)
			pending = nil
		}
	}
	if err := command.Wait(); err != nil {
		t.Fatal(err)
	}
}

func onlyPrefixes(code []byte) bool {
	return !slices.ContainsFunc(code, func(b byte) bool { return oneByteMap[b] != 'p' })
}

// compare checks every length in a file, and returns how many instructions start with each byte.
func compare(t *testing.T, path string) (total int, byFirstByte [256]int) {
	t.Helper()
	wrong := 0
	disassemble(t, path, func(code []byte, text string) {
		total++
		var in Inst
		ok := in.Decode(append(code, bytes.Repeat([]byte{0x90}, MaxLen)...))
		if !ok || int(in.Len) != len(code) {
			if wrong++; wrong <= 20 {
				t.Errorf("% x (%s): got length %d, valid %v", code, text, in.Len, ok)
			}
			return
		}
		byFirstByte[code[in.OpcodeAt]]++
		if in.Decode(code[:len(code)-1]) {
			t.Errorf("% x (%s) decodes without its last byte", code, text)
		}
	})
	t.Logf("%s: %d instructions (%d VEX, %d EVEX), %d wrong",
		path, total, byFirstByte[0xc4]+byFirstByte[0xc5], byFirstByte[0x62], wrong)
	return total, byFirstByte
}

func TestLengthsInARealLibrary(t *testing.T) {
	path := *compareWith
	for _, candidate := range []string{"/usr/lib/x86_64-linux-gnu/libm.so.6", "/usr/lib64/libm.so.6", "/usr/lib/libm.so.6"} {
		if _, err := os.Stat(candidate); err == nil && path == "" {
			path = candidate
		}
	}
	if path == "" {
		t.Skip("the host has no libm.so.6")
	}
	if total, first := compare(t, path); total < 10000 || first[0xc4]+first[0xc5] == 0 {
		t.Errorf("only %d instructions, or none with VEX", total)
	}
}

func assemble(t *testing.T, source string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "code.o")
	command := exec.Command(tool(t, "llvm-mc"), "-triple=x86_64", "-filetype=obj", "-o", path)
	command.Stdin = strings.NewReader(source)
	if text, err := command.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	return path
}

func TestLengthsOfRareEncodings(t *testing.T) {
	const source = `
		extrq $8, $16, %xmm1; extrq %xmm9, %xmm1; insertq $8, $16, %xmm2, %xmm11; insertq %xmm2, %xmm1
		movntss %xmm0, 8(%rax); movntsd %xmm8, (%rip)
		sha1rnds4 $1, (%rax), %xmm1; sha256msg2 %xmm1, %xmm2
		pfadd 8(%rax,%rbx), %mm1; femms; prefetchw (%rax)
		vpcmov %xmm1, (%rax), %xmm2, %xmm3; vfrczps 256(%rbp), %ymm1; bextr $0x1234, %eax, %ebx; popq 8(%rax)
		vfmaddps %xmm1, %xmm2, %xmm3, %xmm4; vzeroupper; vpshufd $1, (%r12), %ymm1; rorx $3, %rax, %rbx
		vaddps 64(%rax){1to16}, %zmm1, %zmm2{%k1}; vpternlogd $1, %zmm1, %zmm2, %zmm3; vaddph %zmm1, %zmm2, %zmm3
		vcvttps2udq %zmm1, %zmm2; vcvtudq2pd %ymm1, %zmm2
		movabs %fs:0x1122334455667788, %rax; movabs $0x1122334455667788, %r9; movw $1, %ax; movw $1, 2(%rax)
		testb $1, (%rax); testw $1, (%rax); testq $1, (%rax); notl (%rax); enter $8, $0; ret $8; pushw $300
		mov %cr0, %rax; mov 4(,%rax,8), %ecx; mov (%r13), %ecx; mov (%eax), %ecx; lock cmpxchg16b (%rdi)
		monitorx; mwaitx; clzero; rdpru; rdfsbase %rax; xabort $1; ud1 %eax, %ecx; endbr64
		.byte 0x66, 0x66, 0x48, 0xe8, 0, 0, 0, 0 # the call of a general-dynamic TLS access
		.byte 0x67, 0xa1, 1, 2, 3, 4
`
	if total, _ := compare(t, assemble(t, source)); total != 50 {
		t.Errorf("compared %d instructions, want 50", total)
	}
}

func TestRefusesWhatIsNoInstruction(t *testing.T) {
	for _, text := range []string{"", "06", "0f04", "66c5f877", "c4e0780000", "8f2000", strings.Repeat("66", MaxLen) + "90", strings.Repeat("64", 40)} {
		code, err := hex.DecodeString(text)
		if err != nil {
			t.Fatal(err)
		}
		if in := new(Inst); in.Decode(code) {
			t.Errorf("%s decodes as %+v", text, *in)
		}
	}
}

func FuzzDecode(f *testing.F) {
	random := rand.NewChaCha8([32]byte{})
	for prefixes := range MaxLen + 2 {
		for _, escape := range []string{"", "\x0f", "\x0f\x3a", "\x62", "\xc4", "\x8f"} {
			tail := make([]byte, 8)
			_, _ = random.Read(tail)
			f.Add(append([]byte(strings.Repeat("\x2e", prefixes)+escape), tail...))
		}
	}
	f.Fuzz(func(t *testing.T, code []byte) {
		var in, again Inst
		if !in.Decode(code) {
			return
		}
		code = code[:in.Len:in.Len]
		if in.Len > MaxLen || !again.Decode(code) || again != in {
			t.Fatalf("% x: %+v, but alone %+v", code, in, again)
		}
		in.RIPOffset(code)
		in.AbsoluteOffset(code)
		if flow := in.Flow(); flow == Branch || flow == Jump || flow == Call {
			in.BranchOffset(code)
		}
	})
}
