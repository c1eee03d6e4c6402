package cli

import (
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/caliban-hle/caliban/guest/demo"
	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/runner"
)

// softwareDemoSize keeps the demo playable where the CPU draws it.
const softwareDemoSize = "854x480"

func hasHardwareGPU() bool {
	devices, _ := vulkan.Devices() // the run itself reports a missing driver
	return slices.ContainsFunc(devices, func(d vulkan.Properties) bool { return d.Type != vulkan.CPU })
}

func demoCommand() *cobra.Command {
	var o runner.Options
	cmd := &cobra.Command{
		Use:   "demo [WIDTHxHEIGHT]",
		Short: "Run the embedded demo title",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			if o.Args = args; len(args) == 0 && !hasHardwareGPU() {
				o.Args = []string{softwareDemoSize}
			}
			if o.Title, err = os.MkdirTemp("", "caliban-demo-"); err != nil {
				return err
			}
			defer os.RemoveAll(o.Title)
			if err := demo.Extract(o.Title); err != nil {
				return err
			}
			return runTitle(o)
		},
	}
	addRunFlags(cmd, &o)
	return cmd
}
