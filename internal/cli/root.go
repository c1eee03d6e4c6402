// Package cli is Caliban's command line.
package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/caliban-hle/caliban/framework/process"
	"github.com/caliban-hle/caliban/framework/profile"
	"github.com/caliban-hle/caliban/host"
	"github.com/caliban-hle/caliban/internal/runner"
)

// exitStatus is an error that ends the program with a status and no further message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "caliban",
		Short:         "Run unencrypted PS5 titles, with system libraries that a profile can swap",
		Version:       runner.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(suggestFlag)
	root.AddCommand(demoCommand(), runCommand(), inspectCommand(), modulesCommand(), configCommand())
	root.AddCommand(moduleCommand(), bisectCommand(), compatCommand(), doctorCommand())
	root.AddCommand(shaderCommand(), replayCommand())
	root.AddCommand(versionCommand())
	addCompletions(root)
	return root
}

// Main runs the command line and returns the exit status. Call it from the main goroutine.
func Main(args []string) int {
	root := rootCommand()
	root.SetArgs(args)
	var err error
	host.OnMainThread(func() { err = root.Execute() })
	var status exitStatus
	switch {
	case err == nil:
		return 0
	case errors.As(err, &status):
		return int(status)
	}
	fmt.Fprintln(os.Stderr, "caliban:", runner.Printable(strings.Join(strings.FieldsFunc(err.Error(), isLineBreak), " ")))
	return process.StatusCannotStart
}

func isLineBreak(r rune) bool { return r == '\n' || r == '\t' }

func suggestFlag(cmd *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok {
		return err
	}
	var names []string
	cmd.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, flag.Name) })
	nearest, _ := profile.Nearest(unknown.GetSpecifiedName(), names)
	return fmt.Errorf("%w; did you mean --%s?", err, nearest)
}

// group returns a command that only holds others. Left to itself, cobra answers a misspelt one with help and success.
func group(name, summary string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: name, Short: summary, RunE: func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return cmd.Help()
		}
		var names []string
		for _, command := range commands {
			names = append(names, command.Name())
		}
		nearest, _ := profile.Nearest(args[0], names)
		return fmt.Errorf("unknown command %q for %q; did you mean %q?", args[0], cmd.CommandPath(), nearest)
	}}
	cmd.AddCommand(commands...)
	return cmd
}
