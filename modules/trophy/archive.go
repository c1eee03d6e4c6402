package trophy

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strconv"
	"strings"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

// An archive is a .ucp file: a big-endian table of named files, none of them encrypted. The layout, and the keys of
// the JSON inside, are those that AnyPS5, KytyPS5 and SharpEmu read.
type archive struct {
	*kit.File
	entries []entry
}

type header struct {
	Magic, Version uint32
	Size           uint64
	Count, Table   uint32
}

type entry struct {
	Name         [32]byte
	Offset, Size uint64
	_            [16]byte
}

const (
	archiveMagic    = 0xb228c60a
	tableHeaderSize = 0x20
	maxEntries      = 4096
)

// withArchive runs read on an open archive.
func withArchive(files fw.Files, path string, read func(archive) error) error {
	file, err := kit.Open(files, path)
	if err != nil {
		return err
	}
	defer file.Close()
	a := archive{File: file}
	if err = a.readTable(); err == nil {
		err = read(a)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func (a *archive) readTable() error {
	var h header
	if err := a.decode(0, &h); err != nil {
		return err
	}
	if h.Magic != archiveMagic || h.Count > maxEntries {
		return errors.New("it is not a UCP archive")
	}
	a.entries = make([]entry, h.Count)
	return a.decode(uint64(h.Table)+tableHeaderSize, a.entries)
}

func (a archive) decode(offset uint64, into any) error {
	data, err := a.Range(offset, uint64(binary.Size(into)))
	if err == nil {
		_, err = binary.Decode(data, binary.BigEndian, into)
	}
	return err
}

func (a archive) file(name string) ([]byte, error) {
	for _, e := range a.entries {
		if kit.Text(e.Name[:]) == name {
			return a.Range(e.Offset, e.Size)
		}
	}
	return nil, fs.ErrNotExist
}

func (a archive) json(name string, into any) error {
	data, err := a.file(name)
	if err == nil {
		err = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), into)
	}
	if err != nil {
		return fmt.Errorf("%q: %w", name, err)
	}
	return nil
}

// A scalar is a JSON number or string: the files write numbers both ways, and pad some with zeros.
type scalar string

func (s *scalar) UnmarshalJSON(text []byte) error {
	*s = scalar(strings.Trim(string(text), `"`))
	return nil
}

func (s scalar) number() (uint64, bool) {
	n, err := strconv.ParseUint(string(s), 10, 64)
	return n, err == nil
}

// id is -1 unless the scalar is a number that a title could pass.
func (s scalar) id() int32 {
	n, err := strconv.ParseUint(string(s), 10, 31)
	if err != nil {
		return -1
	}
	return int32(n)
}

func (s scalar) equals(other scalar) bool {
	a, isNumber := s.number()
	b, otherIsNumber := other.number()
	return s == other || isNumber && otherIsNumber && a == b
}
