package render

import (
	"errors"

	"github.com/caliban-hle/caliban/internal/gpu"
)

// Draw is gpu.Backend's.
func (r *Renderer) Draw(*gpu.Registers, *gpu.Draw) error {
	return errors.New("draws are not implemented")
}
