package cli

import (
	"github.com/spf13/cobra"

	"github.com/caliban-hle/caliban/internal/replay"
)

func replayCommand() *cobra.Command {
	var o replay.Options
	cmd := &cobra.Command{
		Use:   "replay CAPTURE",
		Short: "Render the frames that run --capture recorded, and list their packets",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			o.File, o.List, o.Log = args[0], cmd.OutOrStdout(), cmd.ErrOrStderr()
			return replay.Run(o)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.BoolVar(&o.OnlyList, "list", false, "only list the packets, which needs no GPU")
	flags.BoolVar(&o.Headless, "headless", false, "open no window")
	flags.Uint64Var(&o.Frames, "frames", 0, "end after `N` flips")
	flags.StringVar(&o.Screenshot, "screenshot", "", "save the last flipped frame as `FILE.png`")
	flags.StringVar(&o.GPU, "gpu", "", "use the Vulkan device whose name contains `NAME`")
	flags.BoolVar(&o.Validate, "validate", false, "run under Vulkan's validation layer, and check every module with spirv-val")
	return cmd
}
