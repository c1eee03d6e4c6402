package cli

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/internal/runner"
)

// shownDoubts is how many doubtful sites of a file are listed without --all.
const shownDoubts = 10

func inspectCommand() *cobra.Command {
	var layers runner.Layers
	var asJSON, all bool
	cmd := &cobra.Command{
		Use:   "inspect TITLE",
		Short: "Show a title's files and imports, who would provide each, and what is missing",
		Args:  cobra.MatchAll(titleThenArgs, cobra.ExactArgs(1)),
		RunE: func(cmd *cobra.Command, args []string) error {
			plan, err := runner.NewPlan(args[0], layers)
			if err != nil {
				return err
			}
			defer plan.Close()
			in := plan.Inspect()
			if asJSON {
				return writeJSON(cmd.OutOrStdout(), in)
			}
			out := newSheet(cmd.OutOrStdout())
			out.row(strings.Join(strings.Fields(in.Title.ID+" "+in.Title.Name+" "+in.Title.Version), " "), in.Title.Dir)
			printFiles(out, in.Files, all)
			printImports(out, in, all)
			return out.flush()
		},
	}
	addLayerFlags(cmd.Flags(), &layers)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print everything as JSON")
	cmd.Flags().BoolVar(&all, "all", false, "list fully supported imports too, and every doubtful site")
	return cmd
}

func printFiles(out sheet, files []runner.FileInfo, all bool) {
	out.section("FILE", "FORMAT", "STARTS", "IMAGE", "IMPORTS", "EXPORTS", "SPECIAL INSTRUCTIONS")
	for _, file := range files {
		var sites []string
		for _, kind := range slices.Sorted(maps.Keys(file.Sites)) {
			sites = append(sites, fmt.Sprintf("%s: %d", kind, file.Sites[kind]))
		}
		notes := cmp.Or(file.Error, strings.Join(sites, ", "), "none")
		out.row(file.Path, cmp.Or(file.Format, "?"), cmp.Or(file.Starts, "cannot"), fmt.Sprint(file.Size>>10, " KiB"), file.Imports, file.Exports, notes)
	}
	if !slices.ContainsFunc(files, func(f runner.FileInfo) bool { return len(f.Doubtful) > 0 }) {
		return
	}
	out.section("DOUBTFUL SITE", "LOOKS LIKE", "TAKEN AS")
	for _, file := range files {
		for i, site := range file.Doubtful {
			if i == shownDoubts && !all {
				out.row(file.Path, fmt.Sprintf("%d more", len(file.Doubtful)-i), "see --all")
				break
			}
			taken := "data"
			if site.TakenAsCode {
				taken = "code"
			}
			out.row(file.Path+"+"+site.Offset, site.Kind, taken)
		}
	}
}

func printImports(out sheet, in runner.Inspection, all bool) {
	out.section("LIBRARY", "PROVIDER", "IMPORTS", "FULL", "PARTIAL", "STUB", "MISSING")
	var sum runner.LibraryInfo
	for _, l := range in.Libraries {
		providers := strings.Trim(fmt.Sprint(l.Providers), "[]")
		out.row(l.Library, cmp.Or(providers, "nobody"), l.Imports, l.Full, l.Partial, l.Stub, l.Missing)
		sum.Full, sum.Partial, sum.Stub, sum.Missing = sum.Full+l.Full, sum.Partial+l.Partial, sum.Stub+l.Stub, sum.Missing+l.Missing
	}
	out.row("total", "", len(in.Imports), sum.Full, sum.Partial, sum.Stub, sum.Missing)

	levels := []framework.Level{runner.LevelMissing, framework.LevelStub, framework.LevelPartial}
	if all {
		levels = append(levels, framework.LevelFull)
	}
	for _, level := range levels {
		listed := false
		for _, imp := range in.Imports {
			if imp.Support != level {
				continue
			}
			if !listed {
				out.section(strings.ToUpper(string(level)), "NAME", "NID", "NOTE")
				listed = true
			}
			out.row(imp.Library, cmp.Or(imp.Name, "?"), imp.NID, importNote(imp))
		}
	}
	if sum.Missing > 0 {
		out.section("A missing import stops the title only if it is called. --set missing=stub makes each return 0.")
	}
}

func importNote(imp runner.ImportInfo) string {
	var notes []string
	if imp.Data {
		notes = append(notes, "variable")
	}
	if imp.Weak {
		notes = append(notes, "weak")
	}
	if imp.From != "" && imp.From != imp.Library {
		notes = append(notes, "from "+imp.From)
	}
	if imp.Note != "" {
		notes = append(notes, imp.Note)
	}
	return strings.Join(notes, "; ")
}
