// Package loader turns a title's files into linked memory images. It needs no process: the caller
// supplies the memory and says where each import lives.
//
// [OpenTitle] finds a title's executable, parameters and modules; [Open] reads one file. An image
// is then made in four steps: [File.Copy], [File.Relink], [File.Relocate], and applying
// [File.Protections].
//
// Every address in this package is relative to the start of the image unless it says otherwise.
package loader

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/caliban-hle/caliban/framework/nid"
)

// PageSize is the guest's page size. An image's base and size are multiples of it.
const PageSize = 0x4000

// Limits on what a file may ask for. Each is far above what real titles use.
const (
	maxImageSize    = 16 << 30
	maxHeaders      = 256 // program headers; a SELF has up to two entries for each
	maxInflatedSize = 512 << 20
	maxTableSize    = 512 << 20
	maxDynamicTags  = 1 << 16
	maxSymbols      = 1 << 21
	maxNameLength   = 255 // of a module, library or needed file
	maxTLSSize      = 64 << 20
	maxParamSize    = 1 << 20
	maxModules      = 512
)

// ErrEncrypted is the cause given for a file whose contents are encrypted.
var ErrEncrypted = errors.New("the file is encrypted, and Caliban does not decrypt")

// Error says which file could not be loaded, and why, in one line.
type Error struct {
	Path string
	Err  error
}

func (e *Error) Error() string { return fmt.Sprintf("%q: %v", e.Path, e.Err) }

// Unwrap returns the cause.
func (e *Error) Unwrap() error { return e.Err }

// fileError names the file once, even if the cause came from the operating system.
func fileError(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return &Error{Path: path, Err: err}
}

// Range is a span of an image. Its Size is zero if the file has no such part.
type Range struct{ Addr, Size uint64 }

// End returns the first address after the range.
func (r Range) End() uint64 { return r.Addr + r.Size }

// holds reports whether size bytes at addr lie in r. It cannot overflow.
func (r Range) holds(addr, size uint64) bool {
	return addr >= r.Addr && size <= r.Size && addr-r.Addr <= r.Size-size
}

// Prot is a set of page permissions, with the values that mmap uses.
type Prot uint8

// Page permissions.
const (
	ProtRead Prot = 1 << iota
	ProtWrite
	ProtExec
)

// String returns the permissions in the style of "r-x".
func (p Prot) String() string {
	text := []byte("rwx")
	for i := range text {
		if p&(1<<i) == 0 {
			text[i] = '-'
		}
	}
	return string(text)
}

// Region is a span of an image with its permissions.
type Region struct {
	Range
	Prot Prot
}

// TLS is the template of a file's thread-local block. Size is zero if it has none.
type TLS struct {
	Init  Range  // the initial bytes, to be read after relocation; the rest of the block is zero
	Size  uint64 // of the whole block
	Align uint64 // a power of two
}

// Kind is what a symbol claims to be. Some linkers mark every import as a function, so whoever
// provides an import decides what it really is.
type Kind uint8

// Kinds of symbol.
const (
	Untyped Kind = iota
	Function
	Object
	ThreadLocal
)

func (k Kind) String() string {
	return [...]string{"untyped", "function", "object", "thread-local"}[k]
}

// Symbol is what imports and exports have in common. Library and Module are empty if the file
// names none.
type Symbol struct {
	NID     nid.NID
	Library string
	Module  string
	Kind    Kind
	Weak    bool
}

// Import is a symbol that a file needs.
type Import struct{ Symbol }

// Export is a symbol that a file provides. A thread-local's Addr is an offset in the file's block.
type Export struct {
	Symbol
	Range
}

// File is an executable or a PRX, checked and ready to be laid out. Its fields are read-only.
type File struct {
	Path   string
	Name   string // the module's own name, or else the file's without its extension
	Format string // "ELF" or "SELF"
	Shared bool   // a PRX, not an executable
	Size   uint64 // of the image

	Segments []Region // as the file gives them, in address order
	Entry    uint64   // zero in most PRX files

	Init, Fini                         uint64 // zero if absent
	PreinitArray, InitArray, FiniArray Range

	Param      Range  // the process parameters of an executable, or the module parameters of a PRX
	SDKVersion uint32 // from Param
	TLS        TLS
	EHFrameHdr Range

	NeededFiles   []string // such as "libkernel.prx"
	NeededModules []string // such as "libkernel"
	Libraries     []string // those that it exports
	Imports       []Import
	Exports       []Export

	closer    io.Closer
	loads     []segment // in address order, with those that are never mapped
	relro     []Range
	symbols   []symbol
	pointers  [][]pointer
	relas     [][]byte
	packed    []byte // DT_RELR
	staticTLS bool
}

// Open reads and checks a plain ELF or plaintext SELF file. The file stays open until
// [File.Close]. Any error is an [*Error].
func Open(path string) (*File, error) {
	source, size, err := openRegular(path)
	if err != nil {
		return nil, fileError(path, err)
	}
	f, err := NewFile(path, source, size)
	if err != nil {
		source.Close()
		return nil, err
	}
	f.closer = source
	return f, nil
}

// openRegular looks before it opens, because opening a pipe would block.
func openRegular(path string) (*os.File, int64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, 0, err
	}
	if !info.Mode().IsRegular() {
		return nil, 0, errors.New("not a regular file")
	}
	source, err := os.Open(path)
	return source, info.Size(), err
}

// NewFile is [Open] for size bytes that are already at hand. The path is only a label.
func NewFile(path string, source io.ReaderAt, size int64) (*File, error) {
	f := &File{Path: path, Name: Stem(path)}
	if err := f.parse(io.NewSectionReader(source, 0, size)); err != nil {
		return nil, fileError(path, err)
	}
	return f, nil
}

// Close releases the underlying file. Only [File.Copy], [File.ReturnsConstant] and [File.Survey]
// need it open.
func (f *File) Close() error {
	if f.closer == nil {
		return nil
	}
	return f.closer.Close()
}

func (f *File) parse(source *io.SectionReader) error {
	c, err := openContainer(source)
	if err != nil {
		return err
	}
	if err := f.readSegments(c); err != nil {
		return err
	}
	d, err := f.readDynamic(c)
	if err != nil {
		return err
	}
	if err := f.readSymbols(d); err != nil {
		return err
	}
	return f.readRelocations(d)
}

func alignUp(n, to uint64) uint64 { return (n + to - 1) &^ (to - 1) }
