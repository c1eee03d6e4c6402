package cli

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/caliban-hle/caliban/framework"
	"github.com/caliban-hle/caliban/framework/profile"
)

// addCompletions teaches the shell the values of flags, in a command and all below it.
func addCompletions(cmd *cobra.Command) {
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if complete := completer(flag); complete != nil {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // it fails only if the command has its own
		}
	})
	for _, sub := range cmd.Commands() {
		addCompletions(sub)
	}
}

func completer(flag *pflag.Flag) cobra.CompletionFunc {
	if setting, ok := flag.Value.(settingFlag); ok && setting.key != "" {
		return completeFrom(settings, setting.key+"=")
	}
	switch flag.Name {
	case "set":
		return completeFrom(settings, "")
	case "trace":
		return completeFrom(traceable, "")
	case "profile", "good", "bad":
		return cobra.FixedCompletions([]cobra.Completion{"toml"}, cobra.ShellCompDirectiveFilterFileExt)
	}
	return nil
}

func settings() []string { return profile.Suggestions(framework.Libraries()) }

func traceable() (names []string) {
	for _, library := range framework.Libraries() {
		names = append(names, library.Name)
		for _, entry := range library.Entries() {
			names = append(names, entry.Name)
		}
	}
	return names
}

// completeFrom offers the rest of each word that starts with a prefix.
func completeFrom(words func() []string, prefix string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) (matches []cobra.Completion, how cobra.ShellCompDirective) {
		for _, word := range words() {
			if rest, ok := strings.CutPrefix(word, prefix); ok && rest != "" && strings.HasPrefix(rest, typed) {
				if matches = append(matches, rest); strings.HasSuffix(rest, "=") {
					how = cobra.ShellCompDirectiveNoSpace
				}
			}
		}
		return matches, how | cobra.ShellCompDirectiveNoFileComp
	}
}
