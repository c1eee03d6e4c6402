package host

import "os"

// displayNamed reports whether the environment leads to a display. Left to search, SDL prints
// Wayland's complaints, or takes over a server's console.
func displayNamed() bool {
	return os.Getenv("DISPLAY") != "" || os.Getenv("WAYLAND_DISPLAY") != "" || os.Getenv("SDL_VIDEODRIVER") != ""
}
