package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/nid"
	"github.com/caliban-hle/caliban/framework/profile"
	"github.com/caliban-hle/caliban/internal/runner"
	"github.com/caliban-hle/caliban/internal/scaffold"
)

type newModule struct{ from, dir, goModule, source string }

func moduleCommand() *cobra.Command {
	var n newModule
	cmd := &cobra.Command{
		Use:   "new LIBRARY",
		Short: "Write a module that compiles and has a passing test",
		Long: "Write a module that compiles and has a passing test.\n\n" +
			"In Caliban's source tree it becomes a built-in module under modules/. Anywhere else, or with --dir, it becomes\n" +
			"a Go module of its own that builds a plugin. docs/write-a-module.md has the steps.",
		Example: "  caliban module new libSceFoo --from ~/titles/game",
		Args:    cobra.ExactArgs(1),
		RunE:    n.run,
	}
	cmd.Flags().StringVar(&n.from, "from", "", "list the library's functions that `TITLE` lacks, instead of all known ones")
	cmd.Flags().StringVar(&n.dir, "dir", "", "write a separate Go module in `DIR` (default ./LIBRARY)")
	cmd.Flags().StringVar(&n.goModule, "go-module", "", "the separate Go module's import `PATH`")
	cmd.Flags().StringVar(&n.source, "source", "", "the `DIR` of Caliban's source, if it has moved since this program was built")
	return group("module", "Start a new module", cmd)
}

func (n *newModule) run(cmd *cobra.Command, args []string) error {
	spec, err := n.spec(args[0])
	if err != nil {
		return err
	}
	var written []string
	var next string
	if checkout, ok := scaffold.Checkout("."); ok && n.dir == "" {
		if library := framework.FindLibrary(spec.Library); library != nil {
			return fmt.Errorf("%s is built in already: add rows to its table, or give --dir to write a plugin for it", library.Name)
		}
		if written, err = spec.InTree(checkout); err != nil {
			return err
		}
		next = fmt.Sprintf("go test %q && go generate %q", filepath.Dir(written[0]), filepath.Join(checkout, "internal", "docgen"))
	} else {
		checkout, err := n.checkout()
		if err != nil {
			return err
		}
		dir := cmp.Or(n.dir, spec.Library)
		if written, err = spec.Separate(dir, n.goModule, checkout); err != nil {
			return err
		}
		next = fmt.Sprintf("cd %q && go test ./... && go build -o plugin . && caliban run TITLE --profile profile.toml", dir)
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "Wrote:\n  %s\nNext:\n  %s\n", strings.Join(written, "\n  "), next)
	return err
}

// spec finds the exports to list.
func (n *newModule) spec(library string) (scaffold.Spec, error) {
	spec := scaffold.Spec{Library: library}
	ours := framework.FindLibrary(library)
	if n.from == "" {
		for _, s := range nid.Known() {
			if strings.EqualFold(s.Library, library) && (ours == nil || ours.Find(s.NID) == nil) {
				spec.Library, spec.Wanted = s.Library, append(spec.Wanted, scaffold.Wanted{Name: s.Name, NID: s.NID})
			}
		}
		return spec, nil
	}
	plan, err := runner.NewPlan(n.from, runner.Layers{})
	if err != nil {
		return spec, err
	}
	defer plan.Close()
	var lacking []string
	for _, imp := range plan.Missing() {
		wanted := scaffold.Wanted{Name: imp.Name, NID: imp.NID, Data: imp.Data}
		if plan.Profile.LibraryName(imp.Library) == plan.Profile.LibraryName(library) && !slices.Contains(spec.Wanted, wanted) {
			spec.Library, spec.Wanted = plan.Profile.LibraryName(library), append(spec.Wanted, wanted)
		}
		lacking = append(lacking, imp.Library)
	}
	switch nearest, _ := profile.Nearest(library, lacking); {
	case len(lacking) == 0:
		return spec, fmt.Errorf("%s lacks nothing", n.from)
	case len(spec.Wanted) == 0:
		return spec, fmt.Errorf("%s lacks nothing from %s; did you mean %q?", n.from, library, nearest)
	}
	return spec, nil
}

// checkout finds the source that a plugin is to be built against: where this program was compiled, or where it lies.
func (n *newModule) checkout() (string, error) {
	_, compiled, _, _ := runtime.Caller(0)
	executable, _ := os.Executable()
	places := []string{compiled, executable, "."}
	if n.source != "" {
		places = []string{n.source}
	}
	for _, place := range places {
		if checkout, ok := scaffold.Checkout(place); ok {
			return checkout, nil
		}
	}
	return "", errors.New("a plugin is built against Caliban's source, which was not found: give its folder with --source")
}
