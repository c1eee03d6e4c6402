package cli

import (
	"errors"
	"fmt"
	"image"
	"strings"

	"github.com/spf13/cobra"

	"github.com/caliban-hle/caliban/framework/process"
	"github.com/caliban-hle/caliban/host"
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/runner"
)

// checks are what doctor looks at. Without a vital one, no title runs.
var checks = []struct {
	name  string
	run   func(*host.System) (string, error)
	vital bool
	mend  string
}{
	{"CPU", checkCPU, true, "Caliban needs an x86-64 processor with AVX2 and FSGSBASE, and Linux 5.9 or later. In a virtual machine, pass the host's CPU through."},
	{"profile", checkProfile, true, "Correct that file or variable; `caliban config show` then lists every value."},
	{"folders", checkFolders, false, "Titles need the first folder to save, and start more slowly without the second. Free some space, or set XDG_DATA_HOME or XDG_CACHE_HOME."},
	{"Vulkan", checkVulkan, false, "Only titles that use the GPU need it. Install your GPU's driver; on Debian or Ubuntu, `apt install mesa-vulkan-drivers` covers AMD, Intel and a software device."},
	{"display", checkDisplay, false, "Titles will run headless; --screenshot shows what they draw. For a window, run in a desktop session, with DISPLAY or WAYLAND_DISPLAY set."},
	{"sound", checkSound, false, "Titles will run silently; --audio-out saves what they play. Start PipeWire or PulseAudio, or choose a driver with SDL_AUDIODRIVER."},
	{"controllers", checkControllers, false, "The keyboard works as a pad. If a controller is plugged in, check that you may read its /dev/input/event* file (the group `input` may). One with no mapping needs a line in SDL_GAMECONTROLLERCONFIG."},
}

func doctorCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the CPU, Vulkan, display, sound and controllers, and say how to mend what is wrong",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			system := host.Start()
			defer system.Close()
			out, status := newSheet(cmd.OutOrStdout()), exitStatus(0)
			for _, check := range checks {
				found, err := check.run(system)
				if err == nil {
					out.row("ok", check.name, found)
					continue
				}
				verdict := "warning"
				if check.vital {
					verdict, status = "FAILED", process.StatusCannotStart
				}
				out.row(verdict, check.name, err)
				out.row("", "", check.mend)
			}
			if err := out.flush(); err != nil {
				return err
			}
			return status
		},
	}
}

func checkCPU(*host.System) (string, error) {
	machine := runner.ThisHost()
	return fmt.Sprintf("%s, %d cores, kernel %s", machine.CPU, machine.Cores, machine.Kernel), process.CheckHost()
}

func checkProfile(*host.System) (string, error) {
	_, err := runner.LoadProfile(nil, runner.Layers{})
	return "no mistakes in config.toml or CALIBAN_*", err
}

func checkFolders(*host.System) (string, error) {
	saves, caches, err := runner.CheckFolders()
	return fmt.Sprintf("saves in %s, caches in %s", saves, caches), err
}

func checkVulkan(*host.System) (string, error) {
	p, err := runner.LoadProfile(nil, runner.Layers{Sets: []string{"log.level=off"}})
	var options vulkan.Options
	if err == nil { // the check above reports it otherwise
		options.Name = p.GPU.Name
	}
	device, err := vulkan.Open(options)
	if err != nil {
		return "", err
	}
	defer device.Close()
	return fmt.Sprintf("%s (%s), Vulkan %v", device.Name, strings.TrimSpace(device.Driver), device.Version), nil
}

// blankWindow shows nothing and ignores its events.
type blankWindow struct{}

func (blankWindow) Paint(func(image.Point) *image.RGBA) {}
func (blankWindow) Key(host.KeyEvent)                   {}
func (blankWindow) Text(string)                         {}
func (blankWindow) Mouse(host.MouseEvent)               {}
func (blankWindow) CloseRequested()                     {}
func (blankWindow) Failed(error)                        {}

func checkDisplay(system *host.System) (string, error) {
	_, err := system.OpenWindow("caliban doctor", blankWindow{})
	return "a window opens", err
}

func checkSound(system *host.System) (string, error) {
	const rate = 48000
	_, err := system.OpenSpeaker(rate)
	return "the default device opens at 48 kHz", err
}

func checkControllers(system *host.System) (string, error) {
	if _, err := system.OpenControllers(); err != nil {
		return "", err
	}
	mapped, unmapped := system.Joysticks()
	switch {
	case len(mapped) > 0:
		return strings.Join(mapped, ", "), nil
	case len(unmapped) > 0:
		return "", fmt.Errorf("SDL has no mapping for %s", strings.Join(unmapped, ", "))
	}
	return "", errors.New("none is connected")
}
