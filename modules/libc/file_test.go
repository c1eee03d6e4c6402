package libc

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/moduletest"
)

// mount shows a new host folder as /test, and returns a reader of its files.
func (g guest) mount() func(name string) string {
	dir := g.t.TempDir()
	equal(g.t, moduletest.Need[framework.Mounts](g.Module).Mount("/test", dir, true), 0)
	return func(name string) string {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			g.t.Error(err)
		}
		return string(data)
	}
}

func (g guest) open(path, mode string) addr {
	g.t.Helper()
	return g.aligned(8, "fopen", path, mode)
}

func (g guest) standard(name string) addr { return get[addr](g, g.Address(name)) }

func withInput(input string, out io.Writer) moduletest.Option {
	return moduletest.With(framework.Stdio{In: strings.NewReader(input), Out: out, Err: out})
}

func TestReadWriteAndSeek(t *testing.T) {
	g := newGuest(t)
	contents := g.mount()
	f, buffer := g.open("/test/a", "w+b"), g.Alloc(16)
	g.returns(3, "fwrite", "one\ntwo", 2, 3, f)
	g.returns(0, "fputs", "o\n", f)
	g.returns(0xff, "fputc", -1, f)
	g.returns(9, "ftell", f)
	equal(t, contents("a"), "")
	g.returns(0, "fflush", nil)
	equal(t, contents("a"), "one\ntwo\n\xff")

	g.Call("rewind", f)
	g.gives("one\n", "fgets", buffer, 16, f)
	position := g.Alloc(8)
	g.returns(0, "fgetpos", f, position)
	g.gives("tw", "fgets", buffer, 3, f)
	g.returns('X', "ungetc", 'X', f)
	g.returns(-1, "ungetc", -1, f)
	g.returns(5, "ftello", f)
	g.returns('X', "fgetc", f)
	g.returns(1, "fread", buffer, 2, 1<<40, f)
	equal(t, string(g.Bytes(buffer, 3)), "o\n\xff")
	g.returns(1, "feof", f)
	g.returns(0, "fgets", buffer, 16, f)
	g.returns(0, "fsetpos", f, position)
	g.returns(0, "feof", f)
	g.returns('t', "getc", f)
	g.returns('W', "putc", 'W', f)
	g.returns(0, "fseeko", f, -1, io.SeekEnd)
	g.fails(-1, framework.EINVAL, "fseek", f, -100, io.SeekCurrent)
	g.gives("\xff", "fgets", buffer, 16, f)
	g.returns(0, "fclose", f)
	equal(t, contents("a"), "one\ntWo\n\xff")
	g.crashes("not an open stream", "fgetc", f)
}

func TestModes(t *testing.T) {
	g := newGuest(t)
	contents := g.mount()
	g.fails(0, framework.ENOENT, "fopen", "/test/a", "r")
	g.fails(0, framework.EINVAL, "fopen", "/test/a", "")
	g.fails(0, framework.EFAULT, "fopen", nil, "r")
	out := g.Alloc(8)
	g.returns(int(framework.ENOENT), "fopen_s", out, "/test/a", "r")
	g.returns(0, "fopen_s", out, "/test/a", "wx")
	f := get[addr](g, out)
	g.fails(0, framework.EEXIST, "fopen", "/test/a", "wx")
	g.fails(-1, framework.EBADF, "fgetc", f)
	g.returns(1, "ferror", f)
	g.Call("clearerr", f)
	g.returns(0, "ferror", f)

	g.Call("setbuf", f, nil)
	g.Call("fputs", "1", f)
	equal(t, contents("a"), "1")
	g.returns(0, "setvbuf", f, nil, lineBuffered, 0)
	g.fails(-1, framework.EINVAL, "setvbuf", f, nil, 3, 0)
	g.Call("fputs", "2\n", f)
	g.Call("fputs", "3", f)
	equal(t, contents("a"), "12\n")

	equal(t, g.Call("freopen", "/test/a", "a+", f).Addr(), f)
	g.returns(4, "ftell", f)
	g.Call("rewind", f)
	g.Call("fputs", "4", f)
	g.returns(5, "ftell", f)
	reader := g.aligned(8, "fdopen", g.Call("fileno", f).Int32(), "r")
	g.fails(-1, framework.EBADF, "fputc", 'x', reader)
	g.fails(0, framework.EBADF, "fdopen", 999, "r")
	g.End()
	equal(t, contents("a"), "12\n34")
}

func TestStandardStreams(t *testing.T) {
	var out bytes.Buffer
	g := newGuest(t, withInput("abcd", &out))
	for fd, names := range [][2]string{{"__stdinp", "_Stdin"}, {"__stdoutp", "_Stdout"}, {"__stderrp", "_Stderr"}} {
		equal(t, g.standard(names[0]), g.Address(names[1]))
		equal(t, get[int16](g, g.Address(names[1])+18), int16(fd))
	}
	g.Call("puts", "line")
	g.returns('?', "putchar", '?')
	g.returns('?', "putchar_unlocked", '?')
	g.returns('a', "getchar")
	g.returns('b', "getchar_unlocked")
	g.fails(0, framework.ENOENT, "fopen", "/app0/none", "r")
	g.Call("perror", "open")
	equal(t, out.String(), "line\n??open: No such file or directory\n")

	// This is what the macros of FreeBSD's stdio.h do.
	in, to := g.standard("__stdinp"), g.standard("__stdoutp")
	for i, name := range []string{"__srget", "getc_unlocked"} {
		moduletest.Set(g.Module, framework.Ptr[int32](in+8), -1)
		g.returns('c'+i, name, in)
		equal(t, get[int32](g, in+8), 0)
	}
	g.returns(-1, "__srget", in)
	equal(t, get[int16](g, in+16)&0x60, 0x20)
	for _, name := range []string{"__swbuf", "putc_unlocked"} {
		moduletest.Set(g.Module, framework.Ptr[int32](to+12), -1)
		g.returns('!', name, '!', to)
		equal(t, get[int32](g, to+12), 0)
	}

	contents := g.mount()
	g.returns(0, "fclose", to)
	g.fails(-1, framework.EBADF, "puts", "lost")
	equal(t, g.Call("freopen", "/test/log", "w", to).Addr(), to)
	g.Call("puts", "redirected")
	g.End()
	equal(t, contents("log"), "redirected\n")
	equal(t, strings.HasSuffix(out.String(), "\n!!"), true)
}

func TestStreamLocks(t *testing.T) {
	g := newGuest(t)
	out, other := g.standard("__stdoutp"), g.NewThread("other")
	g.Call("flockfile", out)
	g.returns(0, "ftrylockfile", out)
	equal(t, other.Call("ftrylockfile", out).Int32(), -1)
	waiting := other.Start("puts", "second").Blocked()
	g.Call("funlockfile", out)
	g.Call("puts", "first")
	g.Call("funlockfile", out)
	waiting.Wait()

	// The run ends with the stream locked and a thread waiting for it.
	g.Call("flockfile", out)
	g.Call("printf", "last")
	other.Start("puts", "never").Blocked()
	g.End()
	equal(t, g.Stdout(), "first\nsecond\nlast")
}

func TestWideStreams(t *testing.T) {
	var out bytes.Buffer
	g := newGuest(t, withInput("é€x\ny\xff", &out))
	in, to, buffer := g.standard("__stdinp"), g.standard("__stdoutp"), g.Alloc(16)
	g.returns('é', "getwchar")
	g.returns('€', "getwc", in)
	g.returns('€', "ungetwc", '€', in)
	g.holdsWide(g.Call("fgetws", buffer, 8, in).Addr(), "€x\n")
	g.returns('y', "fgetwc", in)
	g.fails(-1, framework.EILSEQ, "fgetwc", in)
	g.returns('é', "putwchar", 'é')
	g.returns('€', "putwc", '€', to)
	g.returns('x', "fputwc", 'x', to)
	g.returns(0, "fputws", wideBytes("ß\n"), to)
	equal(t, out.String(), "é€xß\n")
}

func TestDirectories(t *testing.T) {
	g := newGuest(t)
	g.mount()
	files := moduletest.Need[framework.Files](g.Module)
	equal(t, files.Mkdir("/test/folder", 0o777), 0)
	g.Call("fclose", g.open("/test/file", "w"))
	g.fails(0, framework.ENOTDIR, "opendir", "/test/file")

	d := g.aligned(4, "opendir", "/test")
	list := func() string {
		var names []string
		for entry := g.Call("readdir", d).Addr(); entry != 0; entry = g.Call("readdir", d).Addr() {
			header, name := g.Bytes(entry, 8), g.Text(entry+8)
			equal(t, int(header[7]), len(name))
			names = append(names, name+map[byte]string{4: "/", 8: "*"}[header[6]])
		}
		slices.Sort(names)
		return strings.Join(names, " ")
	}
	entry, result := g.Alloc(264), g.Alloc(8)
	g.returns(0, "readdir_r", d, entry, result)
	g.holds(get[addr](g, result)+8, ".")
	position := g.Call("telldir", d).Int64()
	equal(t, list(), "../ file* folder/")
	g.Call("seekdir", d, position)
	equal(t, list(), "../ file* folder/")

	buffer := g.Alloc(1024)
	g.gives("/app0", "getcwd", nil, 0)
	g.fails(0, framework.ERANGE, "getcwd", buffer, 5)
	equal(t, files.Chdir("/test"), 0)
	g.gives("/test/file", "realpath", "folder/../file", buffer)
	g.returns(0, "remove", "file")
	g.returns(0, "remove", "folder")
	g.fails(-1, framework.ENOENT, "remove", "file")
	g.fails(0, framework.ENOENT, "realpath", "file", nil)
	g.Call("rewinddir", d)
	equal(t, list(), "../ ./")
	g.returns(0, "closedir", d)
}
