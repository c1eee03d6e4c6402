package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/caliban-hle/caliban/internal/compat"
	"github.com/caliban-hle/caliban/internal/runner"
)

// compatFrames is five seconds' worth.
const compatFrames = 300

func compatCommand() *cobra.Command {
	o := runner.Options{Timeout: childTimeout, Frames: compatFrames}
	var output string
	cmd := &cobra.Command{
		Use:   "compat DIR",
		Short: "Run every title in a folder headless, and write one HTML page on how far each got",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			titles, err := compat.Find(args[0])
			if err != nil {
				return fmt.Errorf("%s: %w", args[0], err)
			}
			if len(titles) == 0 {
				return fmt.Errorf("no folder in %s holds an eboot.bin", args[0])
			}
			page, err := os.Create(output)
			if err != nil {
				return err
			}
			// The page is written even after Ctrl-C, with the titles that ran.
			results, err := runAll(cmd, o, args[0], titles)
			if err := errors.Join(err, compat.Write(page, results), page.Close()); err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), "Wrote", output)
			return err
		},
	}
	cmd.Flags().StringVarP(&output, "output", "o", "compat.html", "the page's `FILE`")
	addLayerFlags(cmd.Flags(), &o.Layers)
	addPlayFlags(cmd.Flags(), &o)
	return cmd
}

func runAll(cmd *cobra.Command, o runner.Options, dir string, titles []string) (results []compat.Result, err error) {
	for _, o.Title = range titles {
		run, err := runChild(o, nil)
		if err != nil {
			return results, err
		}
		folder, err := filepath.Rel(dir, o.Title)
		if err != nil {
			return results, err
		}
		result := compat.NewResult(folder, run.report, run.screenshot)
		results = append(results, result)
		fmt.Fprintf(cmd.OutOrStdout(), "%s: %s (status %d)\n", runner.Printable(folder), result.Reached(), result.End.Status)
	}
	return results, nil
}
