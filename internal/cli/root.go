// Package cli is Caliban's command line.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"unicode"

	"github.com/spf13/cobra"
)

// statusCannotStart is the exit status of a command that returns a plain error.
const statusCannotStart = 125

// exitStatus is an error that ends the program with a status and no further message.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "caliban",
		Short:         "Run unencrypted PS5 titles, with system libraries that a profile can swap",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(shaderCommand())
	root.AddCommand(versionCommand())
	return root
}

// Main runs the command line and returns the exit status.
func Main(args []string) int {
	root := rootCommand()
	root.SetArgs(args)
	err := root.ExecuteContext(context.Background())
	var status exitStatus
	switch {
	case err == nil:
		return 0
	case errors.As(err, &status):
		return int(status)
	}
	fmt.Fprintln(os.Stderr, "caliban:", printable(strings.Join(strings.FieldsFunc(err.Error(), unicode.IsControl), " ")))
	return statusCannotStart
}

// printable makes text from a title safe for a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return unicode.ReplacementChar
	}, text)
}
