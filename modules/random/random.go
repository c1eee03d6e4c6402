// Package random is libSceRandom, which draws on the host's secure generator.
package random

import (
	"crypto/rand"

	fw "github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/modules/internal/kit"
)

func init() {
	fw.Register("libSceRandom", func(fw.Host) (module, error) { return module{}, nil },
		fw.Func2("sceRandomGetRandomNumber", module.fill, fw.Full))
}

type status uint32

// KytyPS5 and shadPS4 agree on the code and the limit.
const (
	errInvalid status = 0x817c0016
	maxSize    uint64 = 64
)

type module struct{}

func (module) fill(t *fw.Thread, out fw.Ptr[byte], size uint64) status {
	if size > maxSize {
		return errInvalid
	}
	data := make([]byte, size)
	rand.Read(data)
	return kit.StoreAll(t, out, data, errInvalid)
}
