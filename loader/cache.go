package loader

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"

	"github.com/caliban-hle/caliban/loader/internal/relink"
)

// A title's file has one cache file: a row for each site, then a SHA-256 of the rows and of all that
// they were derived from. So an entry that is damaged, half written or out of date fails the same check.
const (
	cacheFormat = 1
	rowSize     = 8
	// Less code than minCachedCode is analysed in a few milliseconds.
	minCachedCode = 4 << 20
	maxCacheSize  = 8 << 20
)

func (f *File) cachedSites(image []byte, dir string, sums func() []uint32) []relink.Site {
	if dir == "" || f.codeSize() < minCachedCode {
		return f.analyze(image)
	}
	program, err := programIdentity()
	if err != nil {
		return f.analyze(image)
	}
	key := fmt.Append(f.fingerprint(sums()), cacheFormat, program)
	path := filepath.Join(dir, "relink", fmt.Sprintf("%.8x", sha256.Sum256([]byte(Base(f.Path)))))
	if sites, ok := readSites(path, key); ok {
		return sites
	}
	sites := f.analyze(image)
	if rowSize*len(sites)+sha256.Size <= maxCacheSize && os.MkdirAll(filepath.Dir(path), 0o777) == nil {
		_ = os.WriteFile(path, encodeSites(sites, key), 0o666) // the next run analyses again
	}
	return sites
}

func (f *File) codeSize() (size uint64) {
	for _, s := range f.loads {
		if s.Prot&ProtExec != 0 {
			size += s.stored().Size
		}
	}
	return size
}

// programIdentity changes with every build, since any may analyse differently.
func programIdentity() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	return fmt.Sprint(info.Size(), info.ModTime().UnixNano()), nil
}

// fingerprint covers all that analyze reads. It goes by the image, not by the file's date, so patches count too.
func (f *File) fingerprint(sums []uint32) []byte {
	layout := fmt.Append(nil, f.EHFrameHdr, f.Size, f.roots())
	for _, s := range f.loads {
		layout = fmt.Append(layout, s.stored(), s.Prot)
	}
	return fmt.Append(layout, sums)
}

// checksums returns one for each chunk of each segment.
func (f *File) checksums(image []byte) (sums []uint32) {
	for _, s := range f.loads {
		if s.Prot != 0 {
			stored := image[s.Addr:s.stored().End()]
			own := make([]uint32, chunksIn(stored))
			eachChunk(stored, func(i int, chunk []byte) { own[i] = checksum(chunk) })
			sums = append(sums, own...)
		}
	}
	return sums
}

func checksum(chunk []byte) uint32 { return crc32.Checksum(chunk, crc32.MakeTable(crc32.Castagnoli)) }

func seal(rows, key []byte) []byte {
	sum := sha256.Sum256(slices.Concat(key, rows))
	return sum[:]
}

func encodeSites(sites []relink.Site, key []byte) []byte {
	var rows []byte
	for _, s := range sites {
		rows = le.AppendUint64(rows, uint64(s.Addr)<<24|uint64(s.Len)<<16|uint64(s.Kind)<<8|uint64(s.Verdict))
	}
	return append(rows, seal(rows, key)...)
}

func readSites(path string, key []byte) (sites []relink.Site, ok bool) {
	file, size, err := openRegular(path)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	if size < sha256.Size || size > maxCacheSize {
		return nil, false
	}
	data := make([]byte, size)
	rows, sum := data[:size-sha256.Size], data[size-sha256.Size:]
	if _, err := file.ReadAt(data, 0); err != nil || !bytes.Equal(sum, seal(rows, key)) {
		return nil, false
	}
	for row := range slices.Chunk(rows, rowSize) {
		sites = append(sites, relink.Site{Addr: int(le.Uint64(row) >> 24), Len: row[2], Kind: relink.Kind(row[1]), Verdict: relink.Verdict(row[0])})
	}
	return sites, true
}
