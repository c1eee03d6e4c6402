// Package appcontent is libSceAppContent and libSceNpEntitlementAccess: what a title declares about itself, its
// scratch space and its add-ons.
package appcontent

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

const library = "libSceAppContent"

func init() {
	hostSpace := fw.Partial("it is the host's free space; no quota applies")
	anyService := fw.Partial("every add-on belongs to every service label")
	fw.Register(library, construct,
		fw.Func2("sceAppContentInitialize", (*module).initialize, fw.Full),
		fw.Func2("sceAppContentAppParamGetInt", (*module).paramInt, fullGame),
		fw.Func2("sceAppContentTemporaryDataMount2", (*module).mountTemporary, fw.Partial("/temp0 is there before it is mounted")),
		fw.Stub[*module]("sceAppContentTemporaryDataUnmount", 0, "/temp0 stays"),
		fw.Func1("sceAppContentTemporaryDataFormat", (*module).formatTemporary, fw.Full),
		fw.Func2("sceAppContentTemporaryDataGetAvailableSpaceKb", (*module).freeSpace, hostSpace),
		fw.Func2("sceAppContentDownloadDataGetAvailableSpaceKb", (*module).freeSpace, hostSpace),
		fw.Func4("sceAppContentGetAddcontInfoList", (*module).listAddons, anyService),
		fw.Func3("sceAppContentGetAddcontInfo", (*module).addonInfo, anyService),
		fw.Func3("sceAppContentAddcontMount", (*module).mountAddon, anyService),
		fw.Func1("sceAppContentAddcontUnmount", (*module).unmountAddon, fw.Full),
		fw.Provides(func(m *module) inventory { return m }),
	)
}

var fullGame = fw.Partial("a title is never a trial")

type status uint32

// The codes and layouts are those that KytyPS5, shadPS4 and prosper share.
const (
	errParameter     status = 0x80d90002
	errBusy          status = 0x80d90003
	errNotMounted    status = 0x80d90004
	errNoEntitlement status = 0x80d90007
)

const (
	skuFull      = 3
	optionFormat = 1
	temporary    = "/temp0"
)

type mountPoint [16]byte

func pointAt(path string) (p mountPoint) {
	kit.SetText(p[:], path)
	return p
}

type module struct {
	host    fw.Host
	files   fw.Files
	mounts  fw.Mounts
	dataDir string
	addons  map[string]Addon

	mu      sync.Mutex
	mounted map[mountPoint]bool
}

func construct(h fw.Host) (*module, error) {
	files, filesErr := fw.Need[fw.Files](h)
	mounts, mountsErr := fw.Need[fw.Mounts](h)
	title, titleErr := fw.Need[fw.Title](h)
	options, optionsErr := profileOptions.Get(h)
	m := &module{host: h, files: files, mounts: mounts, dataDir: title.DataDir, addons: options.Addons, mounted: map[mountPoint]bool{}}
	return m, errors.Join(filesErr, mountsErr, titleErr, optionsErr, options.check())
}

func (*module) initialize(t *fw.Thread, _ fw.Addr, boot fw.Ptr[[40]byte]) status {
	return kit.StoreOptional(t, boot, [40]byte{}, errParameter)
}

// paramInt takes 0 for the kind of release, and 1 to 4 for the title's own numbers, which are 0 unless it declares them.
func (m *module) paramInt(t *fw.Thread, id uint32, out fw.Ptr[int32]) status {
	if id == 0 {
		return kit.Store(t, out, skuFull, errParameter)
	} else if id > 4 {
		return errParameter
	}
	var fields map[string]json.RawMessage
	var value int64
	text, err := kit.ReadFile(m.files, "/app0/sce_sys/param.json")
	if err == nil {
		text, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
		err = json.Unmarshal(text, &fields)
	}
	if field := fields[fmt.Sprint("userDefinedParam", id)]; field != nil {
		err = json.Unmarshal(field, &value)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Stop(fmt.Errorf("sce_sys/param.json: %w", err))
	}
	return kit.Store(t, out, int32(value), errParameter)
}

func (m *module) mountTemporary(t *fw.Thread, option uint32, out fw.Ptr[mountPoint]) status {
	if s := kit.Store(t, out, pointAt(temporary), errParameter); s != 0 || option&optionFormat == 0 {
		return s
	}
	return m.formatTemporary(t, out)
}

func (m *module) formatTemporary(t *fw.Thread, in fw.Ptr[mountPoint]) status {
	point, readable := in.Load(t)
	if s := cmp.Or(kit.Unless(readable, errParameter), kit.Unless(kit.Text(point[:]) == temporary, errNotMounted)); s != 0 {
		return s
	}
	dir, e := m.mounts.HostPath(temporary)
	if e != 0 {
		return errNotMounted
	}
	if !holds(m.dataDir, dir) {
		m.host.Log().Warn().Msgf("the title asks to empty %s; %q is not in its data folder, and is left as it is", temporary, dir)
		return 0
	}
	entries, _ := os.ReadDir(dir) // it is made at the first write
	for _, entry := range entries {
		if err := os.RemoveAll(filepath.Join(dir, entry.Name())); err != nil {
			m.host.Log().Error().Err(err).Msgf("cannot empty %s", temporary)
			return errBusy
		}
	}
	return 0
}

// holds reports whether a host path lies in a folder, with links followed.
func holds(folder, path string) bool {
	realFolder, _ := filepath.EvalSymlinks(folder)
	realPath, err := filepath.EvalSymlinks(path)
	if errors.Is(err, fs.ErrNotExist) {
		return true
	}
	relative, err := filepath.Rel(realFolder, realPath)
	return err == nil && relative != "." && filepath.IsLocal(relative)
}

func (m *module) freeSpace(t *fw.Thread, in fw.Ptr[mountPoint], out fw.Ptr[uint64]) status {
	point, readable := in.Load(t)
	if !readable {
		return errParameter
	}
	dir, e := m.mounts.HostPath(kit.Text(point[:]))
	if e != 0 {
		return errNotMounted
	}
	return kit.Store(t, out, freeBytes(dir)>>10, errParameter)
}
