package playgo

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strconv"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

const maxChunks = 1000

// Options are the keys that a profile may set.
type Options struct {
	Chunks int `toml:"chunks" doc:"How many chunks the title has, up to 1000. With 0, its own files say."`
}

var profileOptions = fw.RegisterOptions(library, func() Options { return Options{} })

func (o Options) check() error {
	if o.Chunks < 0 || o.Chunks > maxChunks {
		return fmt.Errorf("chunks is %d; it must be from 0 to %d", o.Chunks, maxChunks)
	}
	return nil
}

// sources are the files that say how many chunks there are, best first. The formats are as KytyPS5 reads them.
var sources = []struct {
	path  string
	count func(data []byte) int
}{
	{"/app0/sce_sys/playgo-chunk.dat", countInHeader},
	{"/app0/playgo-chunkdefs.xml", countInDefinitions},
}

func countInHeader(data []byte) int {
	if len(data) < 12 || string(data[:4]) != "plgo" {
		return 0
	}
	return int(binary.LittleEndian.Uint16(data[10:]))
}

var chunkNumber = regexp.MustCompile(`<(?:chunk\s(?:[^>]*\s)?id|chunks\s[^>]*default_chunk)\s*=\s*["'](\d{1,9})["']`)

func countInDefinitions(data []byte) (count int) {
	for _, match := range chunkNumber.FindAllSubmatch(data, -1) {
		id, _ := strconv.Atoi(string(match[1]))
		count = max(count, id+1)
	}
	return count
}

func (m *module) countChunks() int {
	if m.options.Chunks != 0 {
		return m.options.Chunks
	}
	for _, source := range sources {
		data, err := kit.ReadFile(m.files, source.path)
		if count := source.count(data); count >= 1 && count <= maxChunks {
			return count
		} else if !errors.Is(err, fs.ErrNotExist) {
			m.host.Log().Warn().Err(err).Msgf("%s gives no count of chunks; the option chunks can", source.path)
		}
	}
	return 1
}

func (m *module) findChunks() []chunkID {
	chunks := make([]chunkID, m.countChunks())
	for i := range chunks {
		chunks[i] = chunkID(i)
	}
	return chunks
}
