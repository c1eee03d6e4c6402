package ampr

import (
	"sync"

	"github.com/caliban-hle/caliban/framework"
)

type fileID uint32

const noFile = ^fileID(0)

// catalog numbers the paths that the title has resolved.
type catalog struct {
	mu    sync.Mutex
	ids   map[string]fileID
	paths []string
}

func (c *catalog) add(path string) fileID {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.ids[path] == 0 {
		c.paths = append(c.paths, path)
		c.ids[path] = fileID(len(c.paths))
	}
	return c.ids[path]
}

// path is empty for an unknown id, and so names no file.
func (c *catalog) path(id fileID) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	if id == 0 || int(id) > len(c.paths) {
		return ""
	}
	return c.paths[id-1]
}

type pathList = framework.Ptr[framework.CString]

func (m *module) resolveIDs(t *framework.Thread, paths pathList, count uint32, ids framework.Ptr[fileID], failed framework.Ptr[uint32]) int32 {
	return m.resolve(t, 0, paths, count, ids, 0, failed)
}

func (m *module) resolveSizes(t *framework.Thread, paths pathList, count uint32, ids framework.Ptr[fileID], sizes framework.Ptr[int64], failed framework.Ptr[uint32]) int32 {
	return m.resolve(t, 0, paths, count, ids, sizes, failed)
}

func (m *module) resolvePrefixedIDs(t *framework.Thread, prefix framework.CString, paths pathList, count uint32, ids framework.Ptr[fileID], failed framework.Ptr[uint32]) int32 {
	return m.resolve(t, prefix, paths, count, ids, 0, failed)
}

// resolve stops at the first path that fails, and gives its index.
func (m *module) resolve(t *framework.Thread, prefix framework.CString, paths pathList, count uint32, ids framework.Ptr[fileID], sizes framework.Ptr[int64], failed framework.Ptr[uint32]) int32 {
	if paths == 0 || ids == 0 {
		return posix(t, framework.EINVAL)
	}
	start, ok := prefix.Load(t)
	if !ok && prefix != 0 {
		return posix(t, framework.EFAULT)
	}
	for i := range int(count) {
		pointer, _ := paths.Index(i).Load(t)
		id, size, e := m.resolveOne(t, start, pointer)
		if !ids.Index(i).Store(t, id) || sizes != 0 && !sizes.Index(i).Store(t, size) {
			e = framework.EFAULT
		}
		if e != 0 {
			storeIf(t, failed, uint32(i))
			return posix(t, e)
		}
	}
	return 0
}

func (m *module) resolveOne(t *framework.Thread, prefix string, pointer framework.CString) (fileID, int64, framework.Errno) {
	path, ok := pointer.Load(t)
	if !ok {
		return noFile, 0, framework.EFAULT
	}
	info, e := m.files.Stat(prefix + path)
	if e != 0 {
		return noFile, 0, e
	}
	return m.catalog.add(prefix + path), info.Size, 0
}

func describe[T any](m *module, t *framework.Thread, id fileID, out framework.Ptr[T], as func(framework.FileInfo) T) int32 {
	info, e := m.files.Stat(m.catalog.path(id))
	switch {
	case out == 0:
		e = framework.EINVAL
	case e == 0 && !out.Store(t, as(info)):
		e = framework.EFAULT
	}
	return posix(t, e)
}

func (m *module) fileSize(t *framework.Thread, id fileID, out framework.Ptr[int64]) int32 {
	return describe(m, t, id, out, func(info framework.FileInfo) int64 { return info.Size })
}

func (m *module) fileStat(t *framework.Thread, id fileID, out framework.Ptr[framework.Stat]) int32 {
	return describe(m, t, id, out, framework.FileInfo.Stat)
}
