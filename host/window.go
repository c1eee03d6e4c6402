package host

import (
	"errors"
	"fmt"
	"image"
	"os"
	"sync/atomic"
	"unsafe"

	"github.com/veandco/go-sdl2/sdl"
)

// ErrNoDisplay says that there is no screen to put a window on.
var ErrNoDisplay = errors.New("no display")

// A KeyEvent is a key going down or up.
type KeyEvent struct {
	Usage             uint8 // USB HID usage, which names a position on the keyboard
	Down, Repeat      bool
	Alt               bool
	NumLock, CapsLock bool
}

// A Handler supplies a window's picture and receives its events. Its methods run on SDL's
// thread, so of the Window's methods they may call only Redraw, SetTitle and ToggleFullscreen.
type Handler interface {
	// Paint fills the image that canvas returns, which is nil after a failure. The window is
	// black if Paint does not call canvas. The fourth byte of a pixel is ignored.
	Paint(canvas func(size image.Point) *image.RGBA)
	Key(KeyEvent)
	Mouse(MouseEvent)
	Text(typed string)
	CloseRequested()
	Failed(error)
}

// Window is a resizable window that shows a picture at its own aspect ratio.
type Window struct {
	system  *System
	handler Handler

	// Requests that SDL's thread picks up when it next draws.
	title      atomic.Pointer[string]
	fullscreen atomic.Bool

	// Used only on SDL's thread.
	window      *sdl.Window
	renderer    *sdl.Renderer
	texture     *sdl.Texture
	textureSize image.Point
	vulkan      bool
	isFull      bool
}

// OpenWindow opens the window, or fails with ErrNoDisplay.
func (s *System) OpenWindow(title string, handler Handler) (*Window, error) {
	w := &Window{system: s, handler: handler}
	err := s.do(func() (err error) {
		if err := startVideo(); err != nil {
			return err
		}
		if w.window, err = createWindow(title, 1280, 720, sdl.WINDOW_HIDDEN); err != nil {
			return err
		}
		// SDL may replace the window to suit the renderer, so it is shown only afterwards.
		if w.renderer, err = sdl.CreateRenderer(w.window, -1, sdl.RENDERER_PRESENTVSYNC); err != nil {
			w.destroy()
			return fmt.Errorf("create the renderer: %w", err)
		}
		w.window.Show()
		sdl.StartTextInput()
		s.window = w
		return nil
	})
	if err != nil {
		return nil, err
	}
	w.Redraw()
	return w, nil
}

func startVideo() error {
	if !displayNamed() {
		return ErrNoDisplay
	}
	sdl.SetHint(sdl.HINT_RENDER_SCALE_QUALITY, "linear")
	sdl.SetHint(sdl.HINT_VIDEO_X11_NET_WM_BYPASS_COMPOSITOR, "0")
	if err := sdl.InitSubSystem(sdl.INIT_VIDEO); err != nil {
		return fmt.Errorf("%w: %w", ErrNoDisplay, err)
	}
	// With nothing better, SDL settles for a driver that shows nothing.
	driver, _ := sdl.GetCurrentVideoDriver()
	if (driver == "offscreen" || driver == "dummy") && os.Getenv("SDL_VIDEODRIVER") != driver {
		sdl.QuitSubSystem(sdl.INIT_VIDEO)
		return ErrNoDisplay
	}
	return nil
}

func createWindow(title string, width, height int32, flags uint32) (*sdl.Window, error) {
	window, err := sdl.CreateWindow(title, sdl.WINDOWPOS_CENTERED, sdl.WINDOWPOS_CENTERED, width, height,
		flags|sdl.WINDOW_RESIZABLE|sdl.WINDOW_ALLOW_HIGHDPI)
	if err != nil {
		return nil, fmt.Errorf("create the window: %w", err)
	}
	return window, nil
}

// Redraw asks for the picture to be painted again. It does not wait, and requests that come
// faster than the screen takes them are merged.
func (w *Window) Redraw() {
	select {
	case w.system.redraw <- struct{}{}:
	default:
	}
}

// SetTitle changes the title bar. It does not wait.
func (w *Window) SetTitle(title string) {
	w.title.Store(&title)
	w.Redraw()
}

// ToggleFullscreen switches between the window and the whole screen. It does not wait.
func (w *Window) ToggleFullscreen() {
	w.fullscreen.Store(!w.fullscreen.Load())
	w.Redraw()
}

func (w *Window) handle(event sdl.Event) {
	switch event := event.(type) {
	case *sdl.QuitEvent:
		w.handler.CloseRequested()
	case *sdl.WindowEvent:
		w.Redraw()
	case *sdl.RenderEvent: // the device was reset, and took the texture with it
		w.textureSize = image.Point{}
		w.Redraw()
	case *sdl.TextInputEvent:
		w.handler.Text(event.GetText())
	case *sdl.KeyboardEvent:
		// SDL's scancodes are the HID usages, up to the last modifier key.
		if key := event.Keysym; key.Scancode <= sdl.SCANCODE_RGUI {
			w.handler.Key(KeyEvent{
				Usage: uint8(key.Scancode), Down: event.State == sdl.PRESSED, Repeat: event.Repeat != 0,
				Alt: key.Mod&sdl.KMOD_ALT != 0, NumLock: key.Mod&sdl.KMOD_NUM != 0, CapsLock: key.Mod&sdl.KMOD_CAPS != 0,
			})
		}
	default:
		w.handleMouse(event)
	}
}

func (w *Window) draw() {
	if title := w.title.Swap(nil); title != nil {
		w.window.SetTitle(*title)
	}
	err := w.applyFullscreen()
	if err == nil && !w.vulkan && w.window.GetFlags()&sdl.WINDOW_MINIMIZED == 0 {
		err = w.present()
	}
	if err != nil {
		w.handler.Failed(err)
	}
}

func (w *Window) applyFullscreen() error {
	if w.fullscreen.Load() == w.isFull {
		return nil
	}
	w.isFull = !w.isFull
	mode, cursor := uint32(0), sdl.ENABLE
	if w.isFull {
		mode, cursor = sdl.WINDOW_FULLSCREEN_DESKTOP, sdl.DISABLE
	}
	sdl.SetRelativeMouseMode(w.isFull) // so that motion does not end at the screen's edge, where the driver allows
	_, err := sdl.ShowCursor(cursor)
	return errors.Join(err, w.window.SetFullscreen(mode))
}

func (w *Window) present() (err error) {
	var canvas *image.RGBA
	w.handler.Paint(func(size image.Point) *image.RGBA {
		canvas, err = w.lockTexture(size)
		return canvas
	})
	err = errors.Join(err, w.renderer.Clear())
	if canvas != nil {
		w.texture.Unlock()
		err = errors.Join(err, w.renderer.Copy(w.texture, nil, nil))
	}
	w.renderer.Present()
	return err
}

func (w *Window) lockTexture(size image.Point) (_ *image.RGBA, err error) {
	if w.texture == nil || size != w.textureSize {
		if w.texture != nil {
			_ = w.texture.Destroy() // reports stale errors of earlier calls
		}
		// In memory, BGR888 is red, green, blue and an unused byte.
		w.texture, err = w.renderer.CreateTexture(sdl.PIXELFORMAT_BGR888, sdl.TEXTUREACCESS_STREAMING, int32(size.X), int32(size.Y))
		if err != nil {
			return nil, fmt.Errorf("create a %v texture: %w", size, err)
		}
		w.textureSize = size
		if err := w.renderer.SetLogicalSize(int32(size.X), int32(size.Y)); err != nil {
			return nil, err
		}
	}
	pixels, stride, err := w.texture.Lock(nil)
	if err != nil {
		return nil, err
	}
	return &image.RGBA{Pix: pixels, Stride: stride, Rect: image.Rectangle{Max: size}}, nil
}

func (w *Window) destroy() {
	if w.renderer != nil {
		_ = w.renderer.Destroy() // frees the texture too; nothing can be done about a failure
	}
	_ = w.window.Destroy()
	w.window, w.renderer, w.texture = nil, nil, nil
}

// UseVulkan hands the window's picture over to a Vulkan swapchain: Paint is not called again.
// It returns the instance extensions that CreateSurface needs.
func (w *Window) UseVulkan() (extensions []string, err error) {
	err = w.system.do(func() error {
		if !w.vulkan {
			// SDL fixes a window's graphics API when it creates it.
			width, height := w.window.GetSize()
			window, err := createWindow(w.window.GetTitle(), width, height, sdl.WINDOW_VULKAN)
			if err != nil {
				return err
			}
			w.destroy()
			w.window, w.vulkan, w.isFull = window, true, false
			w.Redraw()
		}
		if extensions = w.window.VulkanGetInstanceExtensions(); extensions == nil {
			return errors.Join(errors.New("SDL names no Vulkan extensions for it"), sdl.GetError())
		}
		return nil
	})
	return extensions, err
}

// CreateSurface makes a VkSurfaceKHR for a VkInstance. The caller destroys it before System.Close.
func (w *Window) CreateSurface(instance unsafe.Pointer) (surface uint64, err error) {
	err = w.system.do(func() error {
		handle, err := w.window.VulkanCreateSurface((*byte)(instance))
		if err != nil {
			return fmt.Errorf("create the window's Vulkan surface: %w", err)
		}
		surface = *(*uint64)(handle)
		return nil
	})
	return surface, err
}

// DrawableSize returns the window's size in pixels, or zero once it is closed.
func (w *Window) DrawableSize() (size image.Point) {
	_ = w.system.do(func() error {
		width, height := w.window.VulkanGetDrawableSize()
		size = image.Pt(int(width), int(height))
		return nil
	})
	return size
}
