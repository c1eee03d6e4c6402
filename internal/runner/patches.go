package runner

import (
	"cmp"
	"maps"
	"slices"

	"github.com/caliban-hle/caliban/loader"
	"github.com/caliban-hle/caliban/loader/link"
)

// patches returns the profile's byte patches in the order of their names.
func (p *Plan) patches() []link.Patch {
	var patches []link.Patch
	for _, name := range slices.Sorted(maps.Keys(p.Profile.Patches)) {
		patch := p.Profile.Patches[name]
		file := cmp.Or(patch.File, loader.Base(p.Title.Eboot.Path))
		patches = append(patches, link.Patch{Name: name, File: file, Offset: patch.Offset, Old: patch.Old, New: patch.New})
	}
	return patches
}
