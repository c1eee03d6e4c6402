// Package demo holds Skimmer, a small game built as a title. The built title is committed, so
// running it needs no compiler; go generate rebuilds it from src.
package demo

import (
	"embed"
	"io/fs"
	"os"
)

//go:generate go run ../cmd/mktitle -o title -id CLBN00001 -name Skimmer -cflag -ffreestanding -cflag -mavx2 -cflag -mfma -cflag -fno-math-errno src/main.c src/game.c src/sound.c src/draw.c src/hud.c src/models.c src/textures.c src/gpu.c src/shaders/programs.rdna.cpp

//go:embed title
var files embed.FS

// Extract writes the title's files into a folder that does not hold them yet.
func Extract(dir string) error {
	title, err := fs.Sub(files, "title")
	if err != nil {
		return err
	}
	return os.CopyFS(dir, title)
}
