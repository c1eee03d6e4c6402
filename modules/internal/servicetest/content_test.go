package servicetest

import (
	"os"
	"path/filepath"
	"testing"

	fw "github.com/caliban-hle/caliban/framework"
	mt "github.com/caliban-hle/caliban/framework/moduletest"
	"github.com/caliban-hle/caliban/modules/appcontent"
	"github.com/caliban-hle/caliban/modules/playgo"
)

func TestAppContentParameters(t *testing.T) {
	c := open(t, "libSceAppContent")
	writeFile(t, c.title().Dir, "sce_sys/param.json", []byte("\ufeff"+`{"userDefinedParam1": 9, "userDefinedParam4": 4294967295}`))
	gives(c, [40]byte{}, "Initialize", make([]byte, 32))
	for id, want := range []int32{3, 9, 0, 0, -1} {
		gives(c, want, "AppParamGetInt", id)
	}
	c.is(0x80d90002, "AppParamGetInt", 5, c.Alloc(4))
	c.is(0x80d90002, "AppParamGetInt", 1, nil)
}

func TestAppContentTemporaryData(t *testing.T) {
	c := open(t, "libSceAppContent")
	files, temp := mt.Need[fw.Files](c.Module), field("/temp0", 16)
	gives(c, [16]byte(temp), "TemporaryDataMount2", 1)
	if free := get[uint64](c, "TemporaryDataGetAvailableSpaceKb", temp); free == 0 || free > 1<<50 {
		t.Errorf("%d KiB are free", free)
	}
	if free := get[uint64](c, "DownloadDataGetAvailableSpaceKb", field("/download0", 16)); free == 0 || free > 1<<50 {
		t.Errorf("%d KiB are free", free)
	}
	c.is(0x80d90004, "DownloadDataGetAvailableSpaceKb", field("/download7", 16), c.Alloc(8))

	files.Mkdir("/download0/kept", 0o777)
	for _, step := range []struct {
		do   func()
		want fw.Errno
	}{
		{func() { c.ok("TemporaryDataMount2", 0, c.Alloc(16)) }, 0},
		{func() { c.ok("TemporaryDataMount2", 1, c.Alloc(16)) }, fw.ENOENT},
		{func() { c.ok("TemporaryDataFormat", temp) }, fw.ENOENT},
		{func() { c.is(0x80d90004, "TemporaryDataFormat", field("/download0", 16)) }, 0},
	} {
		files.Mkdir("/temp0/a", 0o777)
		files.Mkdir("/temp0/a/b", 0o777)
		step.do()
		_, e := files.Stat("/temp0/a")
		equal(t, "/temp0/a", e, step.want)
	}
	_, e := files.Stat("/download0/kept")
	equal(t, "/download0/kept", e, 0)

	// A folder of the user's own is never emptied.
	own, mounts := t.TempDir(), mt.Need[fw.Mounts](c.Module)
	writeFile(t, own, "precious", nil)
	mounts.Unmount("/temp0")
	mounts.Mount("/temp0", own, true)
	c.ok("TemporaryDataFormat", temp)
	if _, err := os.Stat(filepath.Join(own, "precious")); err != nil {
		t.Error(err)
	}
	c.logged("left as it is")
}

func TestAddons(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir, "level", []byte("x"))
	c := open(t, "libSceAppContent", mt.Options(func(o *appcontent.Options) {
		o.Addons = map[string]appcontent.Addon{"MAPS": {Dir: fw.Path(dir)}, "HATS": {Dir: fw.Path(t.TempDir())}}
	}))
	maps, none, list := field("MAPS", 20), field("NONE", 20), c.Alloc(84)
	gives[uint32](c, 2, "GetAddcontInfoList", 0, nil, 0)
	gives[uint32](c, 2, "GetAddcontInfoList", 0, list, 1)
	c.holds(list, field("HATS", 20), int32(4), poison(1))

	gives(c, [24]byte(pack(maps, int32(4))), "GetAddcontInfo", 0, maps)

	point, files := field("/addcont1", 16), mt.Need[fw.Files](c.Module)
	gives(c, [16]byte(point), "AddcontMount", 0, maps)
	c.is(0x80d90003, "AddcontMount", 0, maps, c.Alloc(16))
	c.is(0x80d90007, "AddcontMount", 0, none, c.Alloc(16))
	equal(t, "writing to an add-on", files.Unlink("/addcont1/level"), fw.EROFS)
	fd, e := files.Open("/addcont1/level", fw.OpenRead, 0)
	equal(t, "opening its file", e, 0)
	c.is(0x80d90003, "AddcontUnmount", point)
	files.Close(fd)
	c.ok("AddcontUnmount", point)
	c.is(0x80d90004, "AddcontUnmount", point)
	c.is(0x80d90004, "AddcontUnmount", field("/app0", 16))

	c = c.in("libSceNpEntitlementAccess")
	gives(c, [32]byte{}, "Initialize", make([]byte, 32))
	gives[int32](c, 3, "GetSkuFlag")
	gives[uint32](c, 2, "GetAddcontEntitlementInfoList", 0, list, 3)
	c.holds(list, field("HATS", 20), int32(2), int32(4), maps, int32(2), int32(4), poison(28))
	gives(c, [28]byte(pack(maps, int32(2), int32(4))), "GetAddcontEntitlementInfo", 0, maps)
	c.is(0x817d0007, "GetAddcontEntitlementInfo", 0, none, list)
}

func startPlayGo(c caller) int32 {
	c.ok("Initialize", pack(uint64(0x1000), uint32(2<<20), 4))
	return get[int32](c, "Open", out, nil)
}

func TestPlayGoFindsChunks(t *testing.T) {
	for name, test := range map[string]struct {
		file, content string
		option        int
		want          uint32
	}{
		"nothing":     {"other", "", 0, 1},
		"header":      {"sce_sys/playgo-chunk.dat", "plgo\x00\x00\x00\x00\x01\x00\x07\x00", 0, 7},
		"cut header":  {"sce_sys/playgo-chunk.dat", "plgo", 0, 1},
		"definitions": {"playgo-chunkdefs.xml", `<chunks default_chunk="0"><chunk id="4"/><chunk label="a" id='2' other_id="9"/></chunks>`, 0, 5},
		"option":      {"playgo-chunkdefs.xml", `<chunk id="4"/>`, 12, 12},
	} {
		t.Run(name, func(t *testing.T) {
			c := open(t, "libScePlayGo", mt.Options(func(o *playgo.Options) { o.Chunks = test.option }))
			writeFile(t, c.title().Dir, test.file, []byte(test.content))
			gives(c, test.want, "GetChunkId", startPlayGo(c), nil, 0)
		})
	}
}

func TestPlayGoHasEverythingInstalled(t *testing.T) {
	c := open(t, "libScePlayGo", mt.Options(func(o *playgo.Options) { o.Chunks = 3 }))
	c.is(0x80b20005, "Open", c.Alloc(4), nil)
	c.is(0x80b2000b, "Initialize", pack(uint64(0x1000), uint32(1), 4))
	h, ids := startPlayGo(c), c.Alloc(8)
	gives[uint32](c, 3, "GetChunkId", h, ids, 4)
	c.holds(ids, []uint16{0, 1, 2}, poison(2))
	gives[uint32](c, 2, "GetInstallChunkId", h, c.Alloc(4), 2)
	gives(c, [3]int8{3, 3, 3}, "GetLocus", h, ids, 3)
	gives(c, [2]uint64{2 << 20, 2 << 20}, "GetProgress", h, ids, 2)
	gives[int64](c, 0, "GetEta", h, ids, 3)
	c.is(0x80b2000c, "GetLocus", h, in[uint16](c, 3), 1, c.Alloc(1))
	c.is(0x80b2000b, "GetLocus", h, ids, 0, c.Alloc(1))
	c.is(0x80b2000a, "GetLocus", h, mt.Unmapped, 1, c.Alloc(1))
	c.is(0x80b20009, "GetLocus", h+1, ids, 1, c.Alloc(1))
	c.ok("Prefetch", h, ids, 3, 3)
	c.is(0x80b20010, "Prefetch", h, ids, 3, 1)
	c.ok("SetToDoList", h, []byte{2, 0, 3, 0}, 1)
	c.is(0x80b2000c, "SetToDoList", h, []byte{2, 0, 3, 0, 3, 0, 3, 0}, 2)
	gives[uint32](c, 0, "GetToDoList", h, c.Alloc(4), 1)
	gives[int32](c, 2, "GetInstallSpeed", h)
	c.ok("SetInstallSpeed", h, 1)
	c.is(0x80b2000d, "SetInstallSpeed", h, -1)
	gives[int32](c, 1, "GetInstallSpeed", h)
	gives[int64](c, -1, "GetLanguageMask", h)
	c.ok("SetLanguageMask", h, 1<<62)
	gives[int64](c, 1<<62, "GetLanguageMask", h)
	gives[int64](c, -1, "GetOptionalChunk", h, 0)
	gives[int64](c, 0x1f, "GetSupportedOptionalChunk", h, 1)
	c.ok("PrefetchOptionalChunk", h, 1, in[int64](c, 1))
	c.ok("Close", h)
	c.ok("Terminate")
	c.is(0x80b20005, "Terminate")
}
