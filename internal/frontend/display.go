package frontend

import (
	"bytes"
	"fmt"
	"image"
	"image/draw"
	"image/png"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/host"
)

// display implements framework.Display.
type display struct {
	frontend *Frontend
	open     sync.Once
	window   atomic.Pointer[host.Window]
	claimed  atomic.Bool // a GPU driver presents
	flips    atomic.Uint64
	saving   sync.WaitGroup
	failed   sync.Once

	// mu is held while the picture is read, which keeps the next flip from completing and so
	// the title from drawing over it.
	mu      sync.Mutex
	picture framework.Picture // the last that was not blank
	blank   bool
	ended   bool

	rateMu    sync.Mutex
	rate      float64 // flips a second
	rateSince time.Time
	rateFlips int
}

func (d *display) Open() {
	d.open.Do(func() {
		f := d.frontend
		system := f.devices()
		if system == nil {
			return
		}
		window, err := system.OpenWindow(d.title(), windowEvents{f})
		if err != nil {
			f.goHeadless()
			f.options.Log.Warn().Msgf("%v; going on headless", err)
			return
		}
		d.window.Store(window)
	})
}

func (d *display) Paused() bool { return d.frontend.paused.Load() }

func (d *display) Flip(picture framework.Picture) {
	f := d.frontend
	d.mu.Lock()
	if d.ended {
		d.mu.Unlock()
		return
	}
	if d.blank = picture == nil; !d.blank {
		d.picture = picture
	} else {
		d.keep()
	}
	flips := d.flips.Add(1)
	last := flips == f.options.Frames
	if last {
		d.keep()
		d.ended = true
	}
	d.mu.Unlock()

	f.pacer.flip(time.Now())
	f.input.advance(flips)
	if window := d.window.Load(); window != nil {
		d.measureRate()
		if !d.claimed.Load() {
			window.Redraw()
		}
	}
	if last {
		f.stop()
	}
}

func (d *display) Release() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.keep()
}

// keep replaces the picture with a copy, if anyone may yet look at it.
func (d *display) keep() {
	if d.frontend.options.Screenshot == "" && d.window.Load() == nil {
		d.picture = nil
	} else if d.picture != nil {
		d.picture = copyPicture(d.picture)
	}
}

// still is a picture that was read while it could be.
type still struct {
	pixels *image.RGBA
	err    error
}

func copyPicture(picture framework.Picture) still {
	if s, ok := picture.(still); ok {
		return s
	}
	pixels := image.NewRGBA(image.Rectangle{Max: picture.Size()})
	return still{pixels, picture.Read(pixels)}
}

func (s still) Size() image.Point { return s.pixels.Rect.Size() }

func (s still) Read(to *image.RGBA) error {
	draw.Draw(to, to.Rect, s.pixels, image.Point{}, draw.Src)
	return s.err
}

func (s still) save(path string) error {
	var encoded bytes.Buffer
	err := s.err
	if err == nil {
		err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&encoded, s.pixels)
	}
	if err == nil {
		err = os.WriteFile(path, encoded.Bytes(), 0o666)
	}
	if err != nil {
		return fmt.Errorf("screenshot: %w", err)
	}
	return nil
}

// snapshot copies the last picture, if there has been one.
func (d *display) snapshot() (still, bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.picture == nil {
		return still{}, false
	}
	return copyPicture(d.picture), true
}

func (d *display) close() error {
	d.mu.Lock()
	d.keep()
	d.ended = true
	d.mu.Unlock()

	options := d.frontend.options
	if options.Screenshot == "" {
		return nil
	}
	shot, ok := d.snapshot()
	if !ok {
		options.Log.Warn().Str("file", options.Screenshot).Msg("no screenshot: the title flipped no frame")
		return nil
	}
	return shot.save(options.Screenshot)
}

func (d *display) ClaimWindow() (framework.VulkanWindow, error) {
	d.Open()
	window := d.window.Load()
	if window == nil {
		return nil, nil
	}
	extensions, err := window.UseVulkan()
	if err != nil {
		return nil, fmt.Errorf("the window cannot show Vulkan: %w", err)
	}
	d.claimed.Store(true)
	return vulkanWindow{window, extensions}, nil
}

type vulkanWindow struct {
	*host.Window
	extensions []string
}

func (w vulkanWindow) InstanceExtensions() []string { return w.extensions }
