package files_test

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/memory"
	"github.com/caliban-hle/caliban/framework/moduletest"
	"github.com/caliban-hle/caliban/modules/libkernel/internal/files"
)

// FreeBSD's open flags, and the console's error codes.
const (
	readOnly, writeOnly, readWrite             = 0, 1, 2
	appending, create, truncate, exclusive     = 0x8, 0x200, 0x400, 0x800
	directory, closeOnExec                     = 0x20000, 0x100000
	eperm, enoent, ebadf, eacces, efault       = 0x80020001, 0x80020002, 0x80020009, 0x8002000d, 0x8002000e
	ebusy, eexist, exdev, enotdir, eisdir      = 0x80020010, 0x80020011, 0x80020012, 0x80020014, 0x80020015
	einval, espipe, erofs, etoolong, enotempty = 0x80020016, 0x8002001d, 0x8002001e, 0x8002003f, 0x80020042
	statSize, statMode, statMtime, statBytes   = 120, 8, 40, 72
)

type fixture struct {
	*moduletest.Module
	t     testing.TB
	title framework.Title
}

// start runs a title whose folder holds some files, given as name and content.
func start(t testing.TB, contents map[string]string, options ...moduletest.Option) fixture {
	t.Helper()
	m := moduletest.New(t, "libkernel", options...)
	f := fixture{m, t, moduletest.Need[framework.Title](m)}
	for name, text := range contents {
		put(t, filepath.Join(f.title.Dir, name), text)
	}
	return f
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func put(t testing.TB, path, text string) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(text), 0o666))
}

func equal[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s = %#v, want %#v", what, got, want)
	}
}

func (f fixture) want(want uint32, export string, args ...any) {
	f.t.Helper()
	equal(f.t, fmt.Sprintf("%s%.60v", export, args), f.Call(export, args...).Uint32(), want)
}

func (f fixture) open(path string, flags int) int32 {
	f.t.Helper()
	fd := f.Call("sceKernelOpen", path, flags, 0o666).Int32()
	if fd < 0 {
		f.t.Fatalf("open %s: %#x", path, uint32(fd))
	}
	return fd
}

func (f fixture) write(path, text string) {
	f.t.Helper()
	fd := f.open(path, writeOnly|create|truncate)
	f.want(uint32(len(text)), "sceKernelWrite", fd, text, len(text))
	f.want(0, "sceKernelClose", fd)
}

func (f fixture) holds(path, want string) {
	f.t.Helper()
	fd, buffer := f.open(path, readOnly), f.Alloc(64)
	equal(f.t, path, string(f.Bytes(buffer, f.Call("sceKernelRead", fd, buffer, 64).Uint64())), want)
	f.want(0, "sceKernelClose", fd)
}

// list walks struct dirent records by hand, a block at a time. Folders end in a slash.
func (f fixture) list(path string) string {
	f.t.Helper()
	fd, buffer := f.open(path, directory), f.Alloc(512)
	defer f.want(0, "sceKernelClose", fd)
	var names []string
	for f.Call("sceKernelGetdents", fd, buffer, 512).Int32() == 512 {
		for block := f.Bytes(buffer, 512); len(block) > 0; block = block[binary.LittleEndian.Uint16(block[4:]):] {
			if binary.LittleEndian.Uint32(block) == 0 || block[8+block[7]] != 0 {
				f.t.Fatalf("a record has no inode or no NUL: %q", block)
			}
			names = append(names, string(block[8:8+block[7]])+map[byte]string{2: "*", 4: "/", 8: ""}[block[6]])
		}
	}
	return strings.Join(names, " ")
}

// The expected values are from prosper's recordings of a PS5 (kernelx and posix), and obSCEne's.
func TestConsoleRecordings(t *testing.T) {
	f := start(t, nil)
	const missing, minusOne = "/oracle_nonexistent/file", 0xffffffff
	buffer := f.Alloc(512)
	for _, row := range []struct {
		want   uint64 // all of rax if it has upper bits, and otherwise the int in eax
		export string
		args   []any
	}{
		{enoent, "sceKernelOpen", []any{missing, 0, 0}},
		{enoent, "sceKernelOpen", []any{"", 0, 0}},
		{enoent, "sceKernelStat", []any{missing, buffer}},
		{enoent, "sceKernelUnlink", []any{missing}},
		{ebadf, "sceKernelClose", []any{-1}},
		{ebadf, "sceKernelFstat", []any{-1, buffer}},
		{ebadf, "sceKernelFsync", []any{-1}},
		{ebadf, "sceKernelFtruncate", []any{-1, 0}},
		{ebadf, "sceKernelGetdents", []any{-1, buffer, 512}},
		{0xffffffff80020009, "sceKernelRead", []any{-1, buffer, 16}},
		{0xffffffff80020009, "sceKernelWrite", []any{-1, buffer, 16}},
		{0xffffffff80020009, "sceKernelLseek", []any{-1, 0, 0}},
		{0xffffffff80020009, "sceKernelPread", []any{-1, buffer, 16, 0}},
		{minusOne, "close", []any{-1}},
		{1<<64 - 1, "read", []any{-1, buffer, 16}},
		{1<<64 - 1, "write", []any{-1, buffer, 16}},
		{1<<64 - 1, "fstat", []any{-1, buffer}},
		{1<<64 - 1, "fcntl", []any{-1, 1, 0}},
		{minusOne, "open", []any{missing, 0, 0}},
		{minusOne, "stat", []any{missing, buffer}},
		{efault, "sceKernelOpen", []any{nil, 0, 0}},
	} {
		got := f.Call(row.export, row.args...).Uint64()
		if row.want>>32 == 0 {
			got = uint64(uint32(got))
		}
		equal(t, row.export, got, row.want)
		equal(t, row.export+"'s untouched bytes", bytes.Count(f.Bytes(buffer, 512), []byte{moduletest.Poison}), 512)
	}
}

// Every name of a call is the same call, with the error convention that its spelling implies.
func TestEveryNameFailsInItsOwnWay(t *testing.T) {
	f := start(t, nil)
	buffer, vector := f.Alloc(512), moduletest.In(f.Module, [2]uint64{})
	for _, group := range []struct {
		names string
		args  []any
		want  framework.Errno
	}{
		{`sceKernelClose close _close sceKernelRead read _read sceKernelWrite write _write sceKernelPread pread sceKernelPwrite pwrite
			sceKernelLseek lseek sceKernelFtruncate ftruncate sceKernelFsync fsync sceKernelFdatasync fdatasync sceKernelFstat fstat _fstat
			sceKernelFchmod fchmod sceKernelGetdents getdents sceKernelGetdirentries getdirentries _getdirentries dup dup2
			sceKernelFcntl fcntl _fcntl`, []any{77, buffer, 512, 0}, 9},
		{`sceKernelReadv readv _readv sceKernelWritev writev _writev sceKernelPreadv preadv sceKernelPwritev pwritev`, []any{77, vector, 1, 0}, 9},
		{`sceKernelOpen open _open sceKernelStat stat lstat sceKernelCheckReachability access sceKernelMkdir mkdir sceKernelRmdir rmdir
			sceKernelUnlink unlink sceKernelRename rename sceKernelChmod chmod sceKernelTruncate truncate sceKernelUtimes utimes chdir`,
			[]any{moduletest.Unmapped, 0, 0}, 14},
	} {
		for name := range strings.FieldsSeq(group.names) {
			moduletest.Set(f.Module, f.Guest.Errno(), 0)
			if strings.HasPrefix(name, "sce") {
				f.want(0x80020000|uint32(group.want), name, group.args...)
			} else {
				f.want(0xffffffff, name, group.args...)
				equal(t, name+"'s errno", f.Errno(), group.want)
			}
		}
	}
}

func TestReadWriteSeek(t *testing.T) {
	f := start(t, nil)
	fd, buffer := f.open("/temp0/a", readWrite|create|exclusive), f.Alloc(16)
	equal(t, "the first descriptor", fd, 3)
	f.want(eexist, "sceKernelOpen", "/temp0/a", readWrite|create|exclusive, 0)
	f.want(5, "write", fd, "hello", 5)
	f.want(2, "pwrite", fd, "EL", 2, 1)
	f.want(5, "lseek", fd, 0, io.SeekCurrent)
	f.want(3, "lseek", fd, -2, io.SeekEnd)
	f.want(2, "read", fd, buffer, 16)
	f.want(0, "read", fd, buffer, 16)
	f.want(4, "pread", fd, buffer+2, 14, 1)
	equal(t, "read", string(f.Bytes(buffer, 7)), "loELlo\xa5")
	f.want(einval, "sceKernelLseek", fd, -6, io.SeekCurrent)
	f.want(einval, "sceKernelLseek", fd, 0, 9)
	f.want(einval, "sceKernelPread", fd, buffer, 1, -1)
	f.want(efault, "sceKernelPread", fd, f.Map(memory.Read, nil), 1, 0)
	f.want(efault, "sceKernelWrite", fd, moduletest.Unmapped, 1)
	f.want(0, "ftruncate", fd, 4)
	f.want(0, "fsync", fd)
	f.Call("sync")
	f.Call("sceKernelSync")
	f.want(1, "write", f.open("/temp0/a", writeOnly|appending), "!", 1)
	f.holds("/temp0/a", "hELl!")
	f.want(0, "truncate", "/temp0/a", 2)
	f.holds("/temp0/a", "hE")
	f.want(ebadf, "sceKernelWrite", f.open("/temp0/a", readOnly), "x", 1)
	f.want(ebadf, "sceKernelRead", f.open("/temp0/a", writeOnly), buffer, 1)
	f.want(0, "close", fd)
	f.want(ebadf, "sceKernelClose", fd)
}

func TestVectors(t *testing.T) {
	f := start(t, nil)
	fd, buffer := f.open("/data/v", readWrite|create), uint64(f.Alloc(8))
	out := moduletest.In(f.Module, uint64(f.Copy([]byte("ab"))), 2, uint64(f.Copy([]byte("cde"))), 3)
	in := moduletest.In(f.Module, buffer+4, 4, buffer, 4)
	f.want(5, "writev", fd, out, 2)
	f.want(5, "pwritev", fd, out, 2, 3)
	f.want(8, "preadv", fd, in, 2, 0)
	equal(t, "preadv", string(f.Bytes(framework.Addr(buffer), 8)), "bcdeabca")
	f.want(3, "readv", fd, in, 2)
	f.want(einval, "sceKernelReadv", fd, in, 1025)
}

func TestReadIntoWatchedMemory(t *testing.T) {
	f := start(t, map[string]string{"a": "data"})
	buffer, space := f.Map(memory.Read|memory.Write, nil), f.Process.Space()
	service := moduletest.Need[framework.Files](f.Module)
	fd, _ := service.Open("a", framework.OpenRead, 0)
	into, _ := space.Writable(buffer, 4)
	since := space.Watch(buffer, 4) // between the check and the read
	n, e := service.Read(fd, into)
	equal(t, "read", fmt.Sprint(n, e, " ", string(into)), "4 OK data")
	equal(t, "changed", space.Changed(buffer, 4, since), true)
}

func TestDescriptors(t *testing.T) {
	f := start(t, nil)
	const dupFrom, getFD, setFD, getFL, setFL, setLock = 0, 1, 2, 3, 4, 12
	fd := f.open("/tmp/log", writeOnly|create|closeOnExec)
	f.want(4, "dup", fd)
	f.want(20, "fcntl", fd, dupFrom, 20)
	f.want(1, "fcntl", fd, getFD, 0)
	f.want(0, "fcntl", 20, getFD, 0)
	f.want(0, "fcntl", 20, setFD, 1)
	f.want(1, "fcntl", 20, getFD, 0)
	f.want(0, "fcntl", 20, setFL, appending|readWrite)
	f.want(appending|writeOnly, "fcntl", fd, getFL, 0)
	f.want(3, "write", 1, "out", 3)
	f.want(3, "write", 2, "err", 3)
	f.want(espipe, "sceKernelLseek", 1, 0, 0)
	f.want(1, "dup2", fd, 1)
	f.want(0, "close", fd)
	f.want(4, "write", 1, "file", 4)
	f.want(4, "lseek", 4, 0, io.SeekCurrent)
	f.holds("/tmp/log", "file")
	equal(t, "the streams", f.Stdout()+f.Stderr(), "outerr")
	if cause := f.Ends("fcntl", 4, setLock, 0).Cause; cause == nil || !strings.Contains(cause.Error(), "fcntl command 12") {
		t.Errorf("a record lock ended with %v", cause)
	}
}

func TestDevices(t *testing.T) {
	f := start(t, nil, moduletest.With(framework.Stdio{In: strings.NewReader("typed")}))
	first, second, random := f.Alloc(600), f.Alloc(600), f.open("/dev/urandom", readOnly)
	f.want(600, "read", random, first, 600)
	f.want(600, "read", random, second, 600)
	equal(t, "random tails agree", bytes.Equal(f.Bytes(first+580, 20), f.Bytes(second+580, 20)), false)
	f.write("/dev/null", "gone")
	f.holds("/dev/null", "")
	f.holds("/dev/zero", string(make([]byte, 64)))
	f.want(5, "read", 0, first, 600)
	equal(t, "standard input", string(f.Bytes(first, 5)), "typed")
	f.want(0, "read", 0, first, 600)
}

func TestStatLayout(t *testing.T) {
	f := start(t, map[string]string{"a": "12345"})
	out := f.Alloc(statSize)
	field := func(offset uint64) uint64 { return binary.LittleEndian.Uint64(f.Bytes(out.Add(offset), 8)) }
	must(t, os.Chtimes(filepath.Join(f.title.Dir, "a"), time.Time{}, time.Unix(1234567, 0)))
	f.want(0, "stat", "a", out)
	equal(t, "mode, time, size", [3]uint64{field(statMode) & 0xffff, field(statMtime), field(statBytes)}, [3]uint64{0o100555, 1234567, 5})
	equal(t, "the last field is written", field(statSize-8), 0)
	f.write("/data/b", "xy")
	fd := f.open("/data/b", readWrite)
	f.want(0, "chmod", "/data/b", 0o640)
	f.want(0, "utimes", "/data/b", moduletest.In[int64](f.Module, 1, 0, 777, 0))
	f.want(0, "fstat", fd, out)
	equal(t, "mode, time, size", [3]uint64{field(statMode) & 0xffff, field(statMtime), field(statBytes)}, [3]uint64{0o100640, 777, 2})
	f.want(0, "fchmod", fd, 0o700)
	f.want(0, "lstat", "/data/b", out)
	equal(t, "mode", field(statMode)&0xffff, 0o100700)
	f.want(efault, "sceKernelStat", "a", moduletest.Unmapped)
}

func TestFolders(t *testing.T) {
	f := start(t, map[string]string{"sub/x": "", "eboot.bin": ""})
	equal(t, "/", f.list("/"), "./ ../ app0/ data/ dev/ download0/ temp0/ tmp/ user/")
	equal(t, "/app0", f.list("."), "./ ../ eboot.bin sub/")
	f.want(0, "mkdir", "/data/d", 0o777)
	f.want(eexist, "sceKernelMkdir", "/data/d", 0o777)
	f.want(eexist, "sceKernelMkdir", "/data", 0o777)
	f.want(enoent, "sceKernelMkdir", "/data/no/d", 0o777)
	want := []string{"./", "../"}
	for i := range 60 {
		want = append(want, fmt.Sprintf("%02d%s", i, strings.Repeat("n", 3*i)))
		f.write("/data/d/"+want[len(want)-1], "")
	}
	equal(t, "several blocks", f.list("/data/d"), strings.Join(want, " "))
	fd, buffer, base := f.open("/data/d", readOnly), f.Alloc(1100), moduletest.Out[int64](f.Module)
	f.want(einval, "sceKernelGetdents", fd, buffer, 511)
	f.want(1024, "getdents", fd, buffer, 1100)
	f.want(512, "getdirentries", fd, buffer, 512, base)
	equal(t, "base", moduletest.Get(f.Module, base), 1024)
	f.want(enotempty, "sceKernelRmdir", "/data/d")
	f.want(eperm, "sceKernelUnlink", "/data/d")
	f.want(eisdir, "sceKernelOpen", "/data/d", writeOnly, 0)
	f.want(enotdir, "sceKernelOpen", "/data/d/00", directory, 0)
	f.want(enotdir, "sceKernelCheckReachability", "/data/d/00/")
	f.want(enotdir, "sceKernelRmdir", "/data/d/00")
	f.want(ebusy, "sceKernelRmdir", "/temp0")
	f.want(einval, "sceKernelRename", "/data/d", "/data/d/inner")
	f.want(exdev, "sceKernelRename", "/data/d/00", "/temp0/00")
	f.want(eisdir, "sceKernelRename", "/data/d/00", "/data/d")
	f.want(0, "mkdir", "/data/e", 0o777)
	f.want(enotempty, "sceKernelRename", "/data/e", "/data/d")
	f.want(0, "rename", "/data/d", "/data/e")
	f.want(0, "chdir", "/data/e")
	for _, name := range want[2:] {
		f.want(0, "unlink", name)
	}
	f.want(0, "rmdir", "../e")
	equal(t, "/data", f.list("/data"), "./ ../")
	f.want(etoolong, "sceKernelOpen", "/data/"+strings.Repeat("x", 256), create, 0)
	f.want(etoolong, "sceKernelOpen", strings.Repeat("/x", 512), readOnly, 0)
}

func TestApp0IsReadOnlyAndIgnoresCase(t *testing.T) {
	f := start(t, map[string]string{"Media/Level One.DAT": "level", "twin": "lower", "TWIN": "upper"})
	f.holds("/app0/media/LEVEL ONE.dat", "level")
	f.holds("MEDIA//./../Media/level one.dat", "level")
	f.holds("twin", "lower")
	f.holds("TWIN", "upper")
	f.want(erofs, "sceKernelOpen", "twin", writeOnly, 0)
	f.want(erofs, "sceKernelOpen", "twin", truncate, 0)
	f.want(erofs, "sceKernelOpen", "new", create, 0)
	f.want(erofs, "sceKernelMkdir", "new", 0)
	f.want(erofs, "sceKernelUnlink", "twin")
	f.want(erofs, "sceKernelRename", "twin", "other")
	f.want(erofs, "sceKernelChmod", "twin", 0)
	f.want(erofs, "sceKernelFchmod", f.open("twin", readOnly), 0)
	f.want(0, "access", "twin", 4)
	f.want(0xffffffff, "access", "twin", 2)
	f.holds("twin", "lower")
}

func TestWritableMountsAreMadeOnUse(t *testing.T) {
	f := start(t, nil)
	mounts := []string{"/temp0", "/download0", "/data", "/tmp", "/user/home/10000000"}
	for _, mount := range mounts {
		equal(t, mount, f.list(mount), "./ ../")
		f.want(enoent, "sceKernelOpen", mount+"/a", readOnly, 0)
	}
	entries, err := os.ReadDir(f.title.DataDir)
	must(t, err)
	equal(t, "folders made by looking", len(entries), 0)
	for _, mount := range mounts {
		f.write(mount+"/a", mount)
		text, err := os.ReadFile(filepath.Join(f.title.DataDir, "files", mount, "a"))
		must(t, err)
		equal(t, "the host's copy", string(text), mount)
	}
	f.want(erofs, "sceKernelMkdir", "/elsewhere", 0o777)
}

func TestNothingLeadsOutside(t *testing.T) {
	outside, mounted := t.TempDir(), t.TempDir()
	put(t, filepath.Join(outside, "private"), "private")
	put(t, filepath.Join(mounted, "big"), "big")
	f := start(t, map[string]string{"real/a": "inside"}, moduletest.Options(func(o *files.Options) {
		o.Mounts = map[string]files.Mount{"disk": {At: "/disk", Dir: framework.Path(mounted)}}
	}))
	f.write("/data/made", "")
	climb, err := filepath.Rel(f.title.Dir, outside)
	must(t, err)
	for link, target := range map[string]string{
		"near": "real", "full": filepath.Join(f.title.Dir, "real/a"), "other": mounted, "loop": "loop", "out": outside, "climb": climb,
	} {
		must(t, os.Symlink(target, filepath.Join(f.title.Dir, link)))
	}
	data := filepath.Join(f.title.DataDir, "files/data")
	must(t, os.Symlink(filepath.Join(outside, "new"), filepath.Join(data, "dangling")))
	must(t, os.Symlink(filepath.Join(f.title.Dir, "real/a"), filepath.Join(data, "title")))

	f.holds("NEAR/A", "inside")
	f.holds("full", "inside")
	f.holds("other/big", "big")
	f.want(eacces, "sceKernelOpen", "out/private", readOnly, 0)
	f.want(eacces, "sceKernelOpen", "climb/private", readOnly, 0)
	f.want(erofs, "sceKernelOpen", "/data/title", writeOnly, 0)
	for _, path := range []string{"loop", "/data/dangling", climb + "/private", "/app0/../../" + outside + "/private", outside + "/private"} {
		f.want(enoent, "sceKernelOpen", path, writeOnly|create, 0o666)
	}
	equal(t, "/app0", f.list("/app0"), "./ ../ full near/ other/ real/")
	equal(t, "the log names the link", strings.Contains(f.Log(), `"link":"/app0/out"`), true)
	entries, err := os.ReadDir(outside)
	must(t, err)
	equal(t, "files outside", len(entries), 1)
}

func TestOverlay(t *testing.T) {
	originals := map[string]string{"Data/keep": "keep", "Data/edit": "edit", "gone": "gone", "move": "move", "old/a": "a"}
	f := start(t, originals, moduletest.Options(func(o *files.Options) { o.App0Overlay = true }))
	f.write("data/New", "new")
	f.want(1, "write", f.open("DATA/EDIT", writeOnly|appending), "!", 1)
	f.want(0, "unlink", "GONE")
	f.want(0, "rename", "move", "data/moved")
	f.want(enotempty, "sceKernelRmdir", "old")
	f.want(0, "unlink", "old/a")
	f.want(0, "rmdir", "old")
	f.want(0, "mkdir", "old", 0o777)
	f.want(exdev, "sceKernelRename", "data", "atad")
	for path, text := range map[string]string{"DATA/new": "new", "data/edit": "edit!", "data/keep": "keep", "data/moved": "move"} {
		f.holds(path, text)
	}
	equal(t, "/app0", f.list("/app0"), "./ ../ Data/ old/")
	equal(t, "data", f.list("data"), "./ ../ New edit keep moved")
	equal(t, "old", f.list("old"), "./ ../")
	f.want(0, "unlink", "data/edit")
	f.want(enoent, "sceKernelCheckReachability", "data/edit")
	f.write("gone", "back")
	f.holds("Gone", "back")
	for name, want := range originals {
		text, err := os.ReadFile(filepath.Join(f.title.Dir, name))
		must(t, err)
		equal(t, "the title's own "+name, string(text), want)
	}
}

func TestProfileMounts(t *testing.T) {
	dlc, work := t.TempDir(), filepath.Join(t.TempDir(), "not yet")
	put(t, filepath.Join(dlc, "Pack"), "pack")
	f := start(t, nil, moduletest.Options(func(o *files.Options) {
		o.WorkingDir = "/data"
		o.Mounts = map[string]files.Mount{
			"dlc": {At: "/app0/extra/dlc", Dir: framework.Path(dlc)}, "work": {At: "/data/", Dir: framework.Path(work), Writable: true},
		}
	}))
	f.holds("/app0/extra/dlc/pack", "pack")
	equal(t, "/app0/extra", f.list("/app0/extra"), "./ ../ dlc/")
	f.write("note", "x")
	_, err := os.Stat(filepath.Join(work, "note"))
	must(t, err)

	mounts := moduletest.Need[framework.Mounts](f.Module)
	host, _ := mounts.HostPath("/APP0/extra/dlc/PACK")
	equal(t, "HostPath", host, filepath.Join(dlc, "Pack"))
	fd := f.open("note", readOnly)
	equal(t, "Unmount with a file open", mounts.Unmount("/data"), framework.EBUSY)
	f.want(0, "close", fd)
	equal(t, "Unmount", mounts.Unmount("/data"), 0)
	f.want(enoent, "sceKernelCheckReachability", "note")
}

func TestBadOptionsAreNamed(t *testing.T) {
	dir := framework.Path(t.TempDir())
	for want, o := range map[string]files.Options{
		"must be a guest path": {Mounts: map[string]files.Mount{"m": {At: "usb0", Dir: dir}}},
		"no such file":         {Mounts: map[string]files.Mount{"m": {At: "/usb0", Dir: dir + "/typo"}}},
		"already mounted":      {Mounts: map[string]files.Mount{"m": {At: "/app0", Dir: dir}}},
		"working_dir":          {WorkingDir: "/nowhere"},
	} {
		t.Run(want, func(t *testing.T) {
			f := start(t, nil, moduletest.Options(func(into *files.Options) { *into = o }))
			if _, err := framework.Need[framework.Files](f.Process.Host("libkernel")); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestSelectAndPoll(t *testing.T) {
	f := start(t, map[string]string{"a": ""})
	fd := f.open("a", readOnly)
	read, except, brief := moduletest.In[uint64](f.Module, 1<<fd|1<<9), moduletest.In[uint64](f.Module, 1<<fd), moduletest.In[int64](f.Module, 0, 2000)
	f.want(0xffffffff, "select", 10, read, nil, nil, nil)
	f.want(1, "select", fd+1, read, nil, except, nil)
	equal(t, "the sets", [2]uint64{moduletest.Get(f.Module, read), moduletest.Get(f.Module, except)}, [2]uint64{1 << fd, 0})
	began := time.Now()
	f.want(0, "select", 0, nil, nil, nil, brief)
	f.want(0, "poll", nil, 0, 2)
	equal(t, "both waited", time.Since(began) >= 4*time.Millisecond, true)
	list := moduletest.In[int16](f.Module, int16(fd), 0, 0x3, -1, 50, 0, 1, -1, -1, -1, 1, -1)
	f.want(2, "poll", list, 3, -1)
	equal(t, "revents", [3]int16{moduletest.Get(f.Module, list.Index(3)), moduletest.Get(f.Module, list.Index(7)), moduletest.Get(f.Module, list.Index(11))}, [3]int16{1, 0x20, 0})
}

// BenchmarkStat shows that a name in the wrong case costs the same in a large folder as in a small one.
func BenchmarkStat(b *testing.B) {
	for _, size := range []int{10, 10000} {
		contents := map[string]string{}
		for i := range size {
			contents[fmt.Sprintf("assets/file%d", i)] = ""
		}
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			service := moduletest.Need[framework.Files](start(b, contents).Module)
			for _, name := range []string{"file7", "FILE7"} {
				b.Run(name, func(b *testing.B) {
					for b.Loop() {
						if _, e := service.Stat("/app0/assets/" + name); e != 0 {
							b.Fatal(e)
						}
					}
				})
			}
		})
	}
}
