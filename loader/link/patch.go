package link

import (
	"bytes"
	"fmt"
	"strings"
)

// Patch replaces some bytes of a file as it is loaded, before anything else is done to them.
type Patch struct {
	File     string // such as "eboot.bin", in any letter case
	Offset   uint64 // in the image, as crash reports give it
	Old, New []byte
}

func (l *Linker) patch(im *image, image []byte) error {
	for _, p := range l.config.Patches {
		if !strings.EqualFold(p.File, im.File) {
			continue
		}
		size := uint64(len(p.Old))
		switch {
		case len(p.New) != len(p.Old) || size == 0:
			return fmt.Errorf("the patch at %#x has %d old bytes and %d new; it needs as many of each", p.Offset, len(p.Old), len(p.New))
		case size > im.Size || p.Offset > im.Size-size:
			return fmt.Errorf("the patch at %#x lies outside the image, which ends at %#x", p.Offset, im.Size)
		case !bytes.Equal(image[p.Offset:][:size], p.Old):
			return fmt.Errorf("the patch at %#x expects % x, but the file has % x: is it for another version?", p.Offset, p.Old, image[p.Offset:][:size])
		}
		copy(image[p.Offset:], p.New)
	}
	return nil
}
