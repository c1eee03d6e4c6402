package cli

import (
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/caliban-hle/caliban/framework/profile"
	"github.com/caliban-hle/caliban/internal/bisect"
	"github.com/caliban-hle/caliban/internal/runner"
)

// An observation is what bisect compares between runs.
type observation struct {
	status             int
	output, screenshot [sha256.Size]byte
}

// criteria are tried in order. The first that tells the good run from the bad one judges all the others.
var criteria = []struct {
	name string
	same func(a, b observation) bool
}{
	{"exit status", func(a, b observation) bool { return a.status == b.status }},
	{"standard output", func(a, b observation) bool { return a.output == b.output }},
	{"last frame", func(a, b observation) bool { return a.screenshot == b.screenshot }},
}

type bisection struct {
	options           runner.Options
	goodFile, badFile string

	progress io.Writer
	runs     int
	isGood   func(observation) bool
}

func bisectCommand() *cobra.Command {
	b := bisection{options: runner.Options{Timeout: childTimeout}}
	cmd := &cobra.Command{
		Use:   "bisect TITLE --good A.toml --bad B.toml [-- ARGS...]",
		Short: "Find the setting that makes the difference between two profiles",
		Long: "Find the setting that makes the difference between two profiles.\n\n" +
			"Runs are headless, with no saves, and are compared by exit status, or else by standard output, or else by\n" +
			"their last frame. If the setting is a library's mode, the search goes on among its exports.",
		Args: titleThenArgs,
		RunE: func(cmd *cobra.Command, args []string) error {
			b.options.Title, b.options.Args, b.progress = args[0], args[1:], cmd.ErrOrStderr()
			return b.run(cmd.OutOrStdout())
		},
	}
	cmd.Flags().StringVar(&b.goodFile, "good", "", "the profile `FILE` with which the title works (default: none)")
	cmd.Flags().StringVar(&b.badFile, "bad", "", "the profile `FILE` with which it does not (default: none)")
	cmd.MarkFlagsOneRequired("good", "bad")
	addLayerFlags(cmd.Flags(), &b.options.Layers)
	addPlayFlags(cmd.Flags(), &b.options)
	return cmd
}

func (b *bisection) plan(file string) (*runner.Plan, error) {
	layers := b.options.Layers
	if file != "" {
		layers.Files = append(slices.Clip(layers.Files), file)
	}
	return runner.NewPlan(b.options.Title, layers)
}

func (b *bisection) run(out io.Writer) error {
	good, err := b.plan(b.goodFile)
	if err != nil {
		return err
	}
	defer good.Close()
	bad, err := b.plan(b.badFile)
	if err != nil {
		return err
	}
	defer bad.Close()
	space := bisect.Between(good.Profile.Settings(), bad.Profile.Settings())
	if len(space.Changes) == 0 {
		return errors.New("the two profiles have the same settings")
	}
	criterion, err := b.calibrate(space)
	if err != nil {
		return err
	}
	found, err := bisect.Find(space.Changes, func(applied []bisect.Change) (bool, error) { return b.isBad(space.Sets(applied)) })
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "The %s changes with:\n", criterion)
	printChanges(out, found)
	for i, change := range found {
		exports, err := b.narrow(good, bad, change.Key, space.Sets(slices.Delete(slices.Clone(found), i, i+1)))
		if err != nil {
			return err
		}
		if len(exports) > 0 {
			fmt.Fprintf(out, "Within %s, this is enough:\n", runner.Printable(change.Key[1]))
			printChanges(out, exports)
		}
	}
	return nil
}

func printChanges(out io.Writer, changes []bisect.Change) {
	for _, change := range changes {
		unset := change.Key.String() + " is not set"
		fmt.Fprintf(out, "  bad:  %s\n  good: %s\n", cmp.Or(change.Bad, unset), cmp.Or(change.Good, unset))
	}
}

// calibrate runs both ends and chooses what to judge by. It runs the good end twice, since noise would mislead the search.
func (b *bisection) calibrate(space bisect.Space) (string, error) {
	var seen [3]observation
	for i, applied := range [...][]bisect.Change{nil, space.Changes, nil} {
		var err error
		if seen[i], err = b.observe(space.Sets(applied)); err != nil {
			return "", err
		}
	}
	problem := "both profiles give the same exit status, standard output and last frame"
	for _, criterion := range criteria {
		if !criterion.same(seen[0], seen[2]) {
			problem = "the " + criterion.name + " varies between runs of the good profile; --frames or --input may steady it"
		} else if !criterion.same(seen[0], seen[1]) {
			b.isGood = func(o observation) bool { return criterion.same(seen[0], o) }
			return criterion.name, nil
		}
	}
	return "", errors.New(problem)
}

// narrow gives single exports the mode that was bad for their whole library. It finds none if key is not such a mode.
func (b *bisection) narrow(good, bad *runner.Plan, key profile.Key, base []string) ([]bisect.Change, error) {
	if len(key) != 3 || key[0] != "modules" || key[2] != "mode" {
		return nil, nil
	}
	library := key[1]
	var changes []bisect.Change
	for _, imp := range slices.Concat(good.Imports(), bad.Imports()) {
		from, to := good.Profile.Rule(library, imp.NID, imp.Name), bad.Profile.Rule(library, imp.NID, imp.Name)

		export := profile.Key{"modules", library, "exports", cmp.Or(imp.Name, imp.NID.String())}
		change := bisect.Change{Key: export, Bad: profile.Setting{Key: export, Value: map[string]any{"mode": string(to.Mode)}}.String()}
		inLibrary := good.Profile.LibraryName(imp.Library) == library || imp.From == library
		if inLibrary && !from.Override && !slices.ContainsFunc(changes, func(c bisect.Change) bool { return c.Bad == change.Bad }) {
			changes = append(changes, change)
		}
	}
	isBad := func(applied []bisect.Change) (bool, error) {
		return b.isBad(slices.Concat(base, bisect.Space{Changes: changes}.Sets(applied)))
	}
	// The mode may act through something other than the exports, such as whether the title's PRX starts.
	if same, err := isBad(changes); !same || err != nil {
		return nil, err
	}
	return bisect.Find(changes, isBad)
}

func (b *bisection) isBad(sets []string) (bool, error) {
	seen, err := b.observe(sets)
	return !b.isGood(seen), err
}

func (b *bisection) observe(sets []string) (observation, error) {
	o, output := b.options, sha256.New()
	o.Layers = runner.Layers{Sets: sets}
	run, err := runChild(o, output)
	if err != nil {
		return observation{}, err
	}
	b.runs++
	fmt.Fprintf(b.progress, "run %d: %s, status %d\n", b.runs, run.report.End.Kind, run.report.End.Status)
	return observation{run.report.End.Status, [sha256.Size]byte(output.Sum(nil)), sha256.Sum256(run.screenshot)}, nil
}
