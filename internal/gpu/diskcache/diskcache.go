// Package diskcache keeps blobs that are costly to make in a folder of bounded size.
//
// An entry is one file, which appears whole or not at all and carries a checksum. Whatever goes
// wrong with the folder or an entry is only a miss, so several processes may share a folder.
package diskcache

import (
	"bytes"
	"crypto/sha256"
	"debug/elf"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// suffix ends the names of entries and their temporary files. No other file is ever removed.
const suffix = ".entry"

// checksumBytes come before an entry's data.
const checksumBytes = 8

// Cache is a folder of entries. Any goroutine may use it, and a nil Cache keeps nothing.
type Cache struct {
	dir, version string
	limit        int64

	mu   sync.Mutex
	size int64 // an upper bound, or -1 before the first write
}

// New returns a cache that sees only the entries of its version. When those of all versions
// exceed limit bytes, the longest unused go.
func New(dir, version string, limit int64) *Cache {
	return &Cache{dir: dir, version: version, limit: limit, size: -1}
}

// Build identifies the running program, for entries that only the same build can read.
var Build = sync.OnceValue(func() string {
	path, _ := os.Executable()
	if file, err := elf.Open(path); err == nil {
		defer file.Close()
		if note := file.Section(".note.go.buildid"); note != nil {
			if id, err := note.Data(); err == nil {
				return string(id)
			}
		}
	}
	if info, err := os.Stat(path); err == nil {
		return fmt.Sprint(info.Size(), info.ModTime().UnixNano())
	}
	return time.Now().String()
})

func (c *Cache) path(key string) string {
	name := sha256.Sum256([]byte(c.version + "\x00" + key))
	return filepath.Join(c.dir, hex.EncodeToString(name[:16])+suffix)
}

// checksum covers the name, so that one entry cannot pass for another.
func checksum(path string, data []byte) []byte {
	var sum []byte
	for _, table := range []*crc32.Table{crc32.IEEETable, crc32.MakeTable(crc32.Castagnoli)} { // both are in hardware
		sum = binary.LittleEndian.AppendUint32(sum, crc32.Update(crc32.Checksum([]byte(filepath.Base(path)), table), table, data))
	}
	return sum
}

// Get returns an entry, or nil if it is missing or damaged.
func (c *Cache) Get(key string) []byte {
	if c == nil {
		return nil
	}
	path := c.path(key)
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > c.limit {
		return nil
	}
	file, err := os.ReadFile(path)
	if err != nil || len(file) < checksumBytes || !bytes.Equal(file[:checksumBytes], checksum(path, file[checksumBytes:])) {
		return nil
	}
	_ = os.Chtimes(path, time.Time{}, time.Now()) // a read-only folder still serves
	return file[checksumBytes:]
}

// Put stores an entry in place of any with the same key.
func (c *Cache) Put(key string, data []byte) error {
	if c == nil {
		return nil
	}
	size := int64(checksumBytes + len(data))
	if size > c.limit/2 {
		return fmt.Errorf("an entry of %d bytes is too large for a cache of %d", size, c.limit)
	}
	if err := os.MkdirAll(c.dir, 0o755); err != nil {
		return err
	}
	c.makeRoom(size)
	file, err := os.CreateTemp(c.dir, "partial-*"+suffix)
	if err != nil {
		return err
	}
	path := c.path(key)
	_, err = file.Write(append(checksum(path, data), data...))
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(file.Name(), path)
	}
	if err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

// makeRoom frees a quarter of the limit at a time, so that the folder is seldom listed.
func (c *Cache) makeRoom(size int64) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.size >= 0 && c.size+size <= c.limit {
		c.size += size
		return
	}
	c.size = size
	var files []fs.FileInfo
	entries, _ := os.ReadDir(c.dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && strings.HasSuffix(info.Name(), suffix) {
			files, c.size = append(files, info), c.size+info.Size()
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, info := range files {
		if c.size <= c.limit/4*3 {
			break
		}
		if os.Remove(filepath.Join(c.dir, info.Name())) == nil {
			c.size -= info.Size()
		}
	}
}
