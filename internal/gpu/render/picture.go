package render

import (
	"image"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/internal/gpu"
)

// Scan is framework.Scanout's. It never waits for the GPU or the screen.
func (r *Renderer) Scan(buffer *framework.ScanBuffer) framework.Picture {
	if r.presenter != nil {
		r.presenter.show(buffer)
	}
	if buffer == nil {
		return nil
	}
	return picture{buffer.Memory, r, gpu.Address(buffer.Address), buffer.Bytes}
}

// picture is a display buffer, which comes back from the device only if someone looks at it.
type picture struct {
	framework.Picture
	renderer *Renderer
	address  gpu.Address
	size     uint64
}

func (p picture) Read(to *image.RGBA) error {
	p.renderer.mu.Lock()
	err := p.renderer.cache.Sync(p.address, p.size)
	p.renderer.mu.Unlock()
	if err != nil {
		return err
	}
	return p.Picture.Read(to)
}
