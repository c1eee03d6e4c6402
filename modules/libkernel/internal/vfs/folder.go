package vfs

import (
	"encoding/binary"

	"github.com/caliban-hle/caliban/framework"
)

const (
	// recordBlock is FreeBSD's DIRBLKSIZ. No record crosses a multiple of it.
	recordBlock = 512
	// recordHeader is FreeBSD 11's struct dirent before the name: a 32-bit inode, a 16-bit length, the type and the name's length.
	recordHeader = 8
	// nominalFolderSize is what stat says without listing the folder. fstat gives the size of its records.
	nominalFolderSize = 0x10000
)

// folder holds an open folder's records, which are made afresh whenever it is read from the start.
type folder struct{ records []byte }

// ReadDir lists an open folder.
func (f *File) ReadDir() (infos []framework.FileInfo, e framework.Errno) {
	if f.folder == nil {
		return nil, framework.ENOTDIR
	}
	e = f.fs.withExisting(f.path, func(n *node) framework.Errno {
		infos = f.fs.list(n)
		return 0
	})
	return infos, e
}

func (f *File) records() []byte {
	if f.folder.records == nil || f.offset == 0 {
		infos, _ := f.ReadDir() // a folder that has been removed is empty
		f.folder.records = encodeRecords(infos)
	}
	return f.folder.records
}

func (f *File) readFolder(into []byte) int {
	records := f.records()
	n := copy(into, records[min(f.offset, int64(len(records))):])
	f.offset += int64(n)
	return n
}

// ReadRecords reads whole blocks of struct dirent, and also returns the offset that they came from.
func (f *File) ReadRecords(into []byte) (n int, offset int64, e framework.Errno) {
	if f.folder == nil || len(into) < recordBlock {
		return 0, 0, framework.EINVAL
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	offset = f.offset
	return f.readFolder(into[:len(into)-len(into)%recordBlock-int(offset%recordBlock)]), offset, 0
}

func encodeRecords(infos []framework.FileInfo) []byte {
	var out []byte
	last := 0
	// endBlock stretches the last record to the end of its block.
	endBlock := func() {
		out = append(out, make([]byte, -len(out)&(recordBlock-1))...)
		binary.LittleEndian.PutUint16(out[last+4:], uint16(len(out)-last))
	}
	for _, info := range infos {
		size := (recordHeader + len(info.Name) + 1 + 3) &^ 3
		if len(out)%recordBlock+size > recordBlock {
			endBlock()
		}
		last = len(out)
		out = binary.LittleEndian.AppendUint32(out, info.Inode)
		out = binary.LittleEndian.AppendUint16(out, uint16(size))
		out = append(out, byte(info.Mode>>12), byte(len(info.Name))) // a DT_ value is the mode's type
		out = append(out, info.Name...)
		out = append(out, make([]byte, last+size-len(out))...)
	}
	if len(out) > 0 {
		endBlock()
	}
	return out
}
