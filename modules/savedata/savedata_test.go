package savedata_test

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/moduletest"
	_ "github.com/caliban-hle/caliban/modules/libkernel"
	_ "github.com/caliban-hle/caliban/modules/savedata"
)

// Structs are spelt as 64-bit words at SharpProspero's offsets, so that the module's own types are under test.
const (
	user                                        = 0x10000000
	readOnly, readWrite, create, icon, orCreate = 1, 2, 4, 0x10, 0x20
	parameter, notInitialized, busy, notMounted = 0x809f0000, 0x809f0001, 0x809f0003, 0x809f0004
	exists, notFound, noSpace, internal         = 0x809f0007, 0x809f0008, 0x809f000a, 0x809f000b
	mountFull, badMounted, broken, notReady     = 0x809f000c, 0x809f000d, 0x809f000f, 0x809f0012
	paramSize, userParamAt, modifiedAt          = 1328, 1280, 1288
	point                                       = "/savedata0"
)

type session struct {
	*moduletest.Module
	t     *testing.T
	title framework.Title
}

// runs makes one run of the same title for each function, in turn.
func runs(t *testing.T, each ...func(session)) {
	title := framework.Title{ID: "TEST00000", Dir: t.TempDir(), DataDir: t.TempDir()}
	for _, run := range each {
		t.Run("", func(t *testing.T) {
			s := session{moduletest.New(t, "libSceSaveData", moduletest.With(title)), t, title}
			s.expect(notInitialized, "Terminate")
			s.expect(0, "Initialize3", nil)
			run(s)
		})
	}
}

func (s session) expect(status uint32, export string, args ...any) {
	s.t.Helper()
	if got := s.Call("sceSaveData"+export, args...).Uint32(); got != status {
		s.t.Fatalf("%s gave %#x instead of %#x; log: %s", export, got, status, s.Log())
	}
}

func (s session) same(got, want any) {
	s.t.Helper()
	if got != want {
		s.t.Errorf("%#v instead of %#v", got, want)
	}
}

func (s session) text(text string) uint64 { return uint64(s.Copy(append([]byte(text), 0))) }

// words makes a struct, with room for its reserved tail.
func (s session) words(words ...uint64) framework.Ptr[uint64] {
	return moduletest.In(s.Module, append(words, make([]uint64, 8)...)...)
}

func (s session) word(p framework.Ptr[uint64], i int) uint64 {
	return moduletest.Get(s.Module, p.Index(i))
}

func (s session) mount(status uint32, name string, mode uint64) (created bool) {
	s.t.Helper()
	result := s.Alloc(64)
	s.expect(status, "Mount3", s.words(user, s.text(name), 96, 0, mode, 0), result)
	return s.Bytes(result, 64)[28] == 1
}

func (s session) write(path, text string) int64 {
	fd := s.Call("sceKernelOpen", path, 0x601, 0o666).Int32()
	defer s.Call("sceKernelClose", fd)
	return s.Call("sceKernelWrite", fd, text, len(text)).Int64()
}

func (s session) save(name, text string) {
	s.t.Helper()
	s.mount(0, name, readWrite|orCreate)
	s.write(point+"/data", text)
	s.expect(0, "Umount2", 0, point)
}

func (s session) saved(name, want string) {
	s.t.Helper()
	s.mount(0, name, readOnly)
	fd, buffer := s.Call("sceKernelOpen", point+"/data", 0, 0).Int32(), s.Alloc(64)
	s.same(string(s.Bytes(buffer, s.Call("sceKernelRead", fd, buffer, 64).Uint64())), want)
	s.expect(busy, "Umount", point)
	s.Call("sceKernelClose", fd)
	s.expect(0, "Umount", point)
}

func (s session) host(path string) string {
	return filepath.Join(s.title.DataDir, "savedata/10000000", path)
}

func (s session) put(path, text string) {
	s.t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
		s.t.Fatal(err)
	}
}

func (s session) event(kind byte, name string) {
	s.t.Helper()
	out := s.Alloc(104)
	s.expect(0, "GetEventResult", nil, out)
	s.same([3]string{string(s.Bytes(out, 8)), s.Text(out + 16), s.Text(out + 32)}, [3]string{string([]byte{kind, 7: 0}), "TEST00000", name})
	s.expect(notFound, "GetEventResult", nil, out)
}

func TestMountModes(t *testing.T) {
	runs(t, func(s session) {
		s.mount(notFound, "a", readWrite)
		s.same(s.mount(0, "a", readWrite|create), true)
		s.mount(busy, "a", readOnly)
		s.expect(busy, "Terminate")
		s.expect(busy, "Delete", s.words(user, 0, s.text("a")))
		s.write(point+"/data", "one")
		info := moduletest.Out[[6]uint64](s.Module)
		s.expect(0, "GetMountInfo", point, info)
		s.same(moduletest.Get(s.Module, info), [6]uint64{96, 95})
		s.expect(0, "Umount2", 1<<16, point)
		s.event(1, "a")
		s.expect(notFound, "Umount", point)
		s.expect(notMounted, "GetMountInfo", point, info)
		for _, name := range []string{"", ".", "..", "../b", "a/b", "a\x1b"} {
			s.mount(parameter, name, readWrite|orCreate)
		}
	}, func(s session) {
		s.saved("a", "one")
		s.mount(exists, "a", readWrite|create)
		s.same(s.mount(0, "a", readWrite|orCreate), false)
		s.expect(0, "Umount", point)
		a, result := s.text("a"), s.Alloc(64)
		for export, args := range map[string]framework.Ptr[uint64]{
			"Mount": s.words(user, s.text("TEST00000"), a, 0, 0, readOnly), "Mount2": s.words(user, a, 0, readOnly), "TransferringMount": s.words(user, 0, a),
		} {
			s.expect(0, export, args, result)
			s.same(s.Text(result), point)
			s.same(s.Call("sceKernelUnlink", point+"/data").Uint32(), uint32(0x8002001e))
			s.expect(badMounted, "SetParam", point, 1, "x", 2)
			s.expect(0, "Umount", point)
		}
		s.expect(notFound, "Mount2", s.words(user+1, a, 0, readOnly), result)
		s.expect(notFound, "TransferringMount", s.words(user, s.text("ELSE00000"), a), result)
		s.expect(notFound, "TransferringMountPs4", s.words(user, 0, a), result)
		s.expect(notFound, "Delete", s.words(user, s.text("ELSE00000"), a))
		s.expect(0, "Backup", s.words(user, 0, a))
		s.event(2, "a")
		s.expect(0, "Delete", s.words(user, 0, a))
		s.expect(0, "Delete", s.words(user, 0, a))
		s.mount(notFound, "a", readOnly)
		for _, name := range "abcdefghijklmnop" {
			s.mount(0, string(name), readWrite|create)
		}
		s.mount(mountFull, "q", readWrite|create)
	})
}

func TestSessionsAreCounted(t *testing.T) {
	runs(t, func(s session) {
		s.expect(0, "Initialize", nil)
		s.expect(0, "Initialize2", nil)
		for range 3 {
			s.expect(0, "Terminate")
		}
		s.mount(notInitialized, "a", readOnly)
	})
}

func TestOnlyWhatIsCommittedLasts(t *testing.T) {
	runs(t, func(s session) {
		resource := s.Call("sceSaveDataCreateTransactionResource", 0xc0000).Uint64()
		s.mount(0, "a", readWrite|create)
		s.mount(0, "b", readWrite|create)
		s.expect(0, "Prepare", point, s.words(resource))
		s.write(point+"/data", "committed")
		s.expect(0, "Commit", s.words(resource|1<<32))
		s.event(4, "a")
		s.write(point+"/data", "abandoned")
		s.expect(0, "DeleteTransactionResource", resource)
		s.expect(parameter, "DeleteTransactionResource", resource)
	}, func(s session) {
		s.saved("a", "committed")
		s.mount(notFound, "b", readOnly)
	})
}

// A limit on the size of files stands in for a full disk: the write is cut short in the same way.
func TestAFullDiskKeepsTheOldSave(t *testing.T) {
	runs(t, func(s session) {
		s.save("a", "old")
		s.mount(0, "a", readWrite)
		large := strings.Repeat("x", 2<<20)
		var limit syscall.Rlimit
		if err := cmp.Or(syscall.Getrlimit(syscall.RLIMIT_FSIZE, &limit), syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 1 << 20, Max: limit.Max})); err != nil {
			s.t.Fatal(err)
		}
		written := s.write(point+"/data", large)
		s.same(syscall.Setrlimit(syscall.RLIMIT_FSIZE, &limit), nil)
		s.same(uint32(written), uint32(0x8002001b))
		s.expect(noSpace, "Commit", s.words(0))
		s.expect(noSpace, "Umount", point)
		s.saved("a", "old")
		s.save("a", "new")
		s.saved("a", "new")
	})
}

func TestSavesAsUsersLeaveThem(t *testing.T) {
	runs(t, func(s session) {
		s.put(s.host("bare/1/files/data"), "brought")
		s.saved("bare", "brought")
		s.put(s.host("edited/9/files/data"), "older")
		s.put(s.host("edited/10/files/DATA"), "newer")
		s.put(s.host("edited/10/save.json"), "\ufeff{\r\n\"format\": 1\r\n}\r\n")
		s.saved("edited", "newer")
		s.put(s.host("damaged/1/save.json"), "{")
		s.mount(broken, "damaged", readWrite|orCreate)
		s.expect(0, "Delete", s.words(user, 0, s.text("damaged")))
		s.put(s.host("future/1/save.json"), `{"format": 2}`)
		s.mount(internal, "future", readWrite|orCreate)
		s.expect(internal, "Delete", s.words(user, 0, s.text("future")))
		s.same(strings.Contains(s.Log(), "needs a newer Caliban"), true)
	})
}

func TestParametersAndIcons(t *testing.T) {
	began := time.Now().Unix()
	loadsIcon := func(s session, want string) {
		s.t.Helper()
		buffer := s.Alloc(16)
		out := s.words(uint64(buffer), 16, 0)
		s.expect(0, "LoadIcon", point, out)
		s.same(string(s.Bytes(buffer, s.word(out, 2))), want)
	}
	runs(t, func(s session) {
		s.put(filepath.Join(s.title.Dir, "sce_sys/save_data.png"), "default")
		s.put(filepath.Join(s.title.Dir, "other.png"), "by path")
		s.mount(0, "a", readWrite|create|icon)
		loadsIcon(s, "default")
		s.expect(0, "SaveIconByPath", point, "/app0/other.png")
		loadsIcon(s, "by path")
		s.expect(0, "SaveIcon", point, s.words(s.text("given!"), 6, 5))
		all := make([]byte, paramSize)
		copy(all, "Title")
		copy(all[128:], "A long subtitle")
		s.expect(parameter, "SetParam", point, 0, all, 100)
		s.expect(0, "SetParam", point, 0, all, paramSize)
		s.expect(0, "SetParam", point, 2, "Süb", 5)
		s.expect(0, "SetParam", point, 3, "Detail, cut", 6)
		s.expect(0, "SetParam", point, 4, s.words(77), 4)
		s.expect(parameter, "SetParam", point, 9, all, 4)
		s.expect(0, "Umount", point)
	}, func(s session) {
		s.mount(0, "a", readOnly)
		loadsIcon(s, "given")
		all, got := s.Alloc(paramSize), s.words(0)
		s.expect(0, "GetParam", point, 0, all, paramSize, got)
		s.same([3]string{s.Text(all), s.Text(all + 128), s.Text(all + 256)}, [3]string{"Title", "Süb", "Detail"})
		s.same([2]uint64{s.word(got, 0), s.word(framework.Ptr[uint64](all+userParamAt), 0)}, [2]uint64{paramSize, 77})
		s.same(int64(s.word(framework.Ptr[uint64](all+modifiedAt), 0)) >= began, true)
		short := s.Alloc(4)
		s.expect(0, "GetParam", point, 1, short, 4, nil)
		s.same(s.Text(short), "Tit")
		s.expect(parameter, "GetParam", point, 5, short, 4, nil)
	})
}

func TestSearch(t *testing.T) {
	runs(t, func(s session) {
		s.save("slot1", "x")
		s.save("slot22", "")
		s.save("op.ions", "")
		s.expect(0, "SetupSaveDataMemory", user, 8, nil)
		s.expect(0, "SyncSaveDataMemory", s.words(user))
		s.mount(0, "slot3", readWrite|create)
		search := func(export, pattern string, order, room, hits uint64, want string) {
			s.t.Helper()
			names, params, infos := s.Alloc(32*room), s.Alloc(paramSize*room), framework.Ptr[uint64](s.Alloc(48*room))
			result := s.words(0xffff, uint64(names), room|0xffff<<32, uint64(params), uint64(infos))
			s.expect(0, export, s.words(user, 0, s.text(pattern), order), result)
			var got []string
			for i := range s.word(result, 2) >> 32 {
				got = append(got, s.Text(names.Add(32*i)))
				s.same(s.word(infos, 6*int(i)), uint64(96))
				s.same(bytes.Count(s.Bytes(params.Add(paramSize*i), 1280), []byte{0}), 1280)
			}
			s.same(strings.Join(got, " "), want)
			s.same(s.word(result, 0), hits)
		}
		search("DirNameSearch", "", 0, 8, 4, "op.ions slot1 slot22 slot3")
		search("DirNameSearch", "SLOT%", 1<<32, 2, 3, "slot3 slot22")
		search("DirNameSearch", "slot_", 0, 8, 2, "slot1 slot3")
		search("DirNameSearch", "%.%", 0, 8, 1, "op.ions")
		search("DirNameSearch", "%", 5, 1, 4, "slot1") // the fewest free blocks
		search("DirNameSearchPs4", "", 0, 8, 0, "")
		s.expect(parameter, "DirNameSearch", s.words(user, 0, 0, 4), s.words())
	})
}

func TestSaveMemory(t *testing.T) {
	setup := func(s session, size, slot, existed uint64) {
		s.t.Helper()
		result := moduletest.Out[[3]uint64](s.Module)
		s.expect(0, "SetupSaveDataMemory2", s.words(user<<32, size, 0, 0, 0, slot), result)
		s.same(moduletest.Get(s.Module, result), [3]uint64{existed})
	}
	runs(t, func(s session) {
		s.expect(notReady, "SetSaveDataMemory", user, "x", 1, 0)
		setup(s, 8, 0, 0)
		setup(s, 4, 1, 0)
		s.expect(0, "SetSaveDataMemory", user, "zero", 4, 4)
		s.expect(parameter, "SetSaveDataMemory", user, "zero", 4, 5)
		two := s.words(s.text("ab"), 2, 0, 0, 0, 0, 0, 0, s.text("d"), 1, 3)
		title := uint64(s.Copy(append([]byte("Memory"), make([]byte, paramSize)...)))
		s.expect(0, "SetSaveDataMemory2", s.words(user, uint64(two), title, uint64(s.words(s.text("png"), 3, 3)), 2|1<<32))
		s.expect(0, "SyncSaveDataMemory", s.words(user|1<<32))
		s.event(3, "sce_sdmemory1")
		stored, err := os.ReadFile(s.host("sce_sdmemory1/1/files/memory.dat"))
		s.same([2]any{string(stored), err}, [2]any{"ab\x00d", nil})
	}, func(s session) {
		setup(s, 10, 0, 8) // it was stored at the end of the run
		setup(s, 4, 1, 4)
		data, param, picture := s.Alloc(10), s.Alloc(paramSize), s.Alloc(3)
		s.expect(0, "GetSaveDataMemory", user, data, 10, 0)
		s.same(string(s.Bytes(data, 10)), "\x00\x00\x00\x00zero\x00\x00")
		s.expect(0, "GetSaveDataMemory2", s.words(user, uint64(s.words(uint64(data), 3, 1)), uint64(param), uint64(s.words(uint64(picture), 3)), 1))
		s.same([3]string{string(s.Bytes(data, 3)), s.Text(param), string(s.Bytes(picture, 3))}, [3]string{"b\x00d", "Memory", "png"})
	})
}
