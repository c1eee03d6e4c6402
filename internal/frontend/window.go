package frontend

import (
	"fmt"
	"image"
	"strings"
	"time"
	"unicode"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/host"
)

// HID usages of the keys that the frontend acts on.
const (
	keyEnter     = 0x28
	keyEscape    = 0x29
	keyBackspace = 0x2a
	keyF9        = 0x42
	keyF11       = 0x44
	keyF12       = 0x45
	keyPause     = 0x48
	keyPadEnter  = 0x58
)

// windowEvents implements host.Handler.
type windowEvents struct{ *Frontend }

func (w windowEvents) Paint(canvas func(image.Point) *image.RGBA) {
	d := &w.display
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.picture == nil || d.blank {
		return
	}
	if pixels := canvas(d.picture.Size()); pixels != nil {
		if err := d.picture.Read(pixels); err != nil {
			w.options.Log.Debug().Err(err).Msg("frame not shown")
		}
	}
}

func (w windowEvents) Key(event host.KeyEvent) {
	if event.Down {
		if action := w.hotkey(event); action != nil {
			if !event.Repeat {
				action()
			}
			return
		}
		if w.prompter.key(event.Usage) {
			return
		}
	}
	if !event.Repeat {
		w.input.setKey(framework.Key(event.Usage), event)
	}
}

func (w windowEvents) hotkey(event host.KeyEvent) func() {
	switch key := event.Usage; {
	case key == keyF11, key == keyEnter && event.Alt:
		return w.display.toggleFullscreen
	case key == keyF12:
		return w.display.takeScreenshot
	case key == keyF9, key == keyPause:
		return w.display.togglePause
	}
	return nil
}

func (w windowEvents) Text(typed string) { w.prompter.insert(typed) }

func (w windowEvents) CloseRequested() { w.stop() }

func (w windowEvents) Failed(err error) {
	w.display.failed.Do(func() { w.options.Log.Error().Err(err).Msg("the window cannot show the picture") })
}

func (d *display) toggleFullscreen() {
	if window := d.window.Load(); window != nil {
		window.ToggleFullscreen()
	}
}

func (d *display) togglePause() {
	d.frontend.paused.Store(!d.Paused())
	d.rateMu.Lock()
	d.rateSince = time.Time{}
	d.rateMu.Unlock()
	d.updateTitle()
}

// takeScreenshot saves the picture in the working directory, without holding up the window.
func (d *display) takeScreenshot() {
	path := "caliban-" + time.Now().Format("20060102-150405.000") + ".png"
	d.saving.Go(func() {
		log := d.frontend.options.Log
		if shot, ok := d.snapshot(); !ok {
			log.Warn().Msg("no screenshot: the title has flipped no frame")
		} else if err := shot.save(path); err != nil {
			log.Error().Err(err).Send()
		} else {
			log.Info().Str("file", path).Msg("saved a screenshot")
		}
	})
}

// measureRate counts a flip, and shows the frame rate once a second.
func (d *display) measureRate() {
	now := time.Now()
	d.rateMu.Lock()
	d.rateFlips++
	elapsed := now.Sub(d.rateSince)
	if elapsed >= time.Second {
		if !d.rateSince.IsZero() {
			d.rate = float64(d.rateFlips) / elapsed.Seconds()
		}
		d.rateSince, d.rateFlips = now, 0
	}
	d.rateMu.Unlock()
	if elapsed >= time.Second {
		d.updateTitle()
	}
}

func (d *display) updateTitle() {
	if window := d.window.Load(); window != nil {
		window.SetTitle(d.title())
	}
}

func (d *display) title() string {
	d.rateMu.Lock()
	rate := d.rate
	d.rateMu.Unlock()

	parts := []string{d.frontend.options.Title}
	if line, asking := d.frontend.prompter.line(); asking {
		parts = []string{line}
	} else if d.Paused() {
		parts = append(parts, "paused")
	} else if rate > 0 {
		parts = append(parts, fmt.Sprintf("%.0f fps", rate))
	}
	return printable(strings.Join(append(parts, "Caliban"), " - "))
}

// printable drops control characters from text that a title supplied.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return -1
		}
		return r
	}, text)
}
