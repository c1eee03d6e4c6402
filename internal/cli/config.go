package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/caliban-hle/caliban/framework/profile"
	"github.com/caliban-hle/caliban/internal/runner"
	"github.com/caliban-hle/caliban/loader"
)

func configCommand() *cobra.Command {
	var layers runner.Layers
	var asJSON bool
	show := &cobra.Command{
		Use:   "show [TITLE]",
		Short: "Print the merged profile, and which layer set each value",
		Args:  cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var title *loader.Title
			if len(args) == 1 {
				if title, err = loader.OpenTitle(args[0]); err != nil {
					return err
				}
				defer title.Close()
			}
			p, err := runner.LoadProfile(title, layers)
			if err != nil {
				return err
			}
			if asJSON {
				return writeJSON(cmd.OutOrStdout(), runner.Settings(p))
			}
			// The output is itself a profile.
			out := newSheet(cmd.OutOrStdout())
			for _, s := range p.Settings() {
				out.row(fmt.Sprintf("%v = %s", s.Key, profile.FormatValue(s.Value)), "# "+s.Origin.Name)
			}
			return out.flush()
		},
	}
	addLayerFlags(show.Flags(), &layers)
	show.Flags().BoolVar(&asJSON, "json", false, "print an array of {key, value, origin}")
	return group("config", "Look at profiles", show)
}
