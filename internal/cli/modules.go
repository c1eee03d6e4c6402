package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/nid"
	"github.com/caliban-hle/caliban/framework/profile"
)

type exportRow struct {
	Library string          `json:"library"`
	Name    string          `json:"name"`
	NID     nid.NID         `json:"nid"`
	Support framework.Level `json:"support"`
	Note    string          `json:"note,omitempty"`
}

func modulesCommand() *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "modules [LIBRARY]",
		Short: "List the built-in libraries, or one library's exports and options",
		Args:  cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]cobra.Completion, cobra.ShellCompDirective) {
			return libraryNames(), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			libraries := framework.Libraries()
			if len(args) == 1 {
				library := framework.FindLibrary(args[0])
				if library == nil {
					nearest, _ := profile.Nearest(args[0], libraryNames())
					return fmt.Errorf("no module provides %q; did you mean %q?", args[0], nearest)
				}
				libraries = []*framework.Library{library}
			}
			out := newSheet(cmd.OutOrStdout())
			switch {
			case asJSON:
				return writeJSON(cmd.OutOrStdout(), exportRows(libraries...))
			case len(args) == 1:
				printLibrary(out, libraries[0])
			default:
				printLibraries(out, libraries)
			}
			return out.flush()
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print every export as JSON")
	return cmd
}

func libraryNames() []string {
	var names []string
	for _, library := range framework.Libraries() {
		names = append(append(names, library.Name), library.Aliases...)
	}
	return names
}

func exportRows(libraries ...*framework.Library) []exportRow {
	rows := []exportRow{}
	for _, library := range libraries {
		for _, e := range library.Entries() {
			rows = append(rows, exportRow{e.Library, e.Name, e.NID, e.Support.Level, e.Support.Note})
		}
	}
	return rows
}

func printLibraries(out sheet, libraries []*framework.Library) {
	out.row("LIBRARY", "FULL", "PARTIAL", "STUB", "OTHER NAMES")
	for _, library := range libraries {
		count := map[framework.Level]int{}
		for _, row := range exportRows(library) {
			count[row.Support]++
		}
		aliases := cmp.Or(strings.Join(library.Aliases, ", "), "-")
		out.row(library.Name, count[framework.LevelFull], count[framework.LevelPartial], count[framework.LevelStub], aliases)
	}
}

func printLibrary(out sheet, library *framework.Library) {
	out.row("NID", "SUPPORT", "NAME")
	for _, row := range exportRows(library) {
		out.row(row.NID, row.Support, strings.TrimSuffix(cmp.Or(row.Name, "?")+": "+row.Note, ": "))
	}
	if options := profile.OptionsOf(library); len(options) > 0 {
		out.section("[modules." + library.Name + ".options]")
		for _, option := range options {
			out.row("# " + option.Doc)
			out.row(option.Name + " = " + option.Default)
		}
	}
}
