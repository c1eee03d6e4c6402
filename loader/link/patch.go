package link

import (
	"bytes"
	"fmt"
	"strings"
)

// Patch replaces some bytes of a file as it is loaded, before anything else is done to them.
type Patch struct {
	Name     string // for messages
	File     string // such as "eboot.bin", in any letter case
	Offset   uint64 // in the image, as crash reports give it
	Old, New []byte
}

func (l *Linker) patch(im *image, image []byte) error {
	for _, p := range l.config.Patches {
		if !im.isPatchedBy(p) {
			continue
		}
		size := uint64(len(p.Old))
		switch {
		case len(p.New) != len(p.Old) || size == 0:
			return fmt.Errorf("the patch %q has %d old bytes and %d new; it needs as many of each", p.Name, len(p.Old), len(p.New))
		case size > im.Size || p.Offset > im.Size-size:
			return fmt.Errorf("the patch %q lies outside the image, which ends at %#x", p.Name, im.Size)
		case !bytes.Equal(image[p.Offset:][:size], p.Old):
			return fmt.Errorf("the patch %q expects % x at %#x, but the file has % x: is it for another version?",
				p.Name, p.Old, p.Offset, image[p.Offset:][:size])
		}
		copy(image[p.Offset:], p.New)
		l.config.Log.Info().Str("patch", p.Name).Str("file", im.File).Msg("applied")
	}
	return nil
}

func (im *image) isPatchedBy(p Patch) bool { return strings.EqualFold(p.File, im.File) }

// warnOfIdlePatches points out patches whose file is not loaded at boot, since its name may be misspelt.
func (l *Linker) warnOfIdlePatches() {
	for _, p := range l.config.Patches {
		if l.find(func(im *image) bool { return im.isPatchedBy(p) }) == nil {
			l.config.Log.Warn().Str("patch", p.Name).Str("file", p.File).Msg("not applied unless the title loads a file of that name later")
		}
	}
}
