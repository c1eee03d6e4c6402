package capture

import (
	"errors"
	"math"
	"os"

	"golang.org/x/sys/unix"

	"github.com/caliban-hle/caliban/framework/memory"
)

// holeAt returns how many bytes of a sparse file, from an offset on, have never been written.
func holeAt(file *os.File, offset memory.Offset) uint64 {
	data, err := file.Seek(int64(offset), unix.SEEK_DATA)
	switch {
	case errors.Is(err, unix.ENXIO):
		return math.MaxUint64
	case err != nil:
		return 0
	}
	return uint64(data) - uint64(offset)
}
