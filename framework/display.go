package framework

import (
	"image"
	"unsafe"
)

// Display is the service that takes flipped frames: a window, a screenshot, or nobody.
type Display interface {
	// Open makes the window appear, unless the run is headless. Later calls do nothing.
	Open()
	// Flip counts one flip and puts the picture on screen; nil is a blank screen. The display
	// reads the picture only if someone looks, at any time until the next Flip or Release returns.
	Flip(Picture)
	// Release says that the last picture's memory is about to go away.
	Release()
	// Paused reports whether the user has paused the run, in which case video time stands still.
	Paused() bool
	// ClaimWindow hands the window to a GPU driver, which presents every later flip by itself.
	// It returns nil and no error when the run is headless.
	ClaimWindow() (VulkanWindow, error)
}

// A Picture is a flipped frame that has not been converted yet.
type Picture interface {
	Size() image.Point
	// Read fills an image of the picture's size with opaque sRGB pixels.
	Read(*image.RGBA) error
}

// VulkanWindow is what a swapchain needs of the window.
type VulkanWindow interface {
	// InstanceExtensions lists the extensions that CreateSurface needs of its instance.
	InstanceExtensions() []string
	// CreateSurface makes a VkSurfaceKHR for a VkInstance. Destroy it when the module closes.
	CreateSurface(instance unsafe.Pointer) (uint64, error)
	// DrawableSize returns the window's size in pixels.
	DrawableSize() image.Point
}

// Prompter is the service that asks the user for a line of text.
type Prompter interface {
	// Prompt starts to edit text, up to limit characters. The answer arrives once on the
	// channel; cancel withdraws the question. A headless run accepts the text as it is.
	Prompt(label, text string, limit int) (answer <-chan PromptAnswer, cancel func())
}

// PromptAnswer is how a prompt ended.
type PromptAnswer struct {
	Text     string
	Accepted bool
}
