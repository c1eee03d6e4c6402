package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/caliban-hle/caliban/guest/demo"
	"github.com/caliban-hle/caliban/internal/runner"
)

func demoCommand() *cobra.Command {
	var o runner.Options
	cmd := &cobra.Command{
		Use:   "demo [WIDTHxHEIGHT]",
		Short: "Run the embedded demo title",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) (err error) {
			o.Args = args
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
