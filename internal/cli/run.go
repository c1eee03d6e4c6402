package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/caliban-hle/caliban/internal/runner"
)

func addLayerFlags(flags *pflag.FlagSet, layers *runner.Layers) {
	flags.StringArrayVar(&layers.Files, "profile", nil, "merge a TOML `FILE` into the profile")
	flags.Var(settingFlag{"", layers}, "set", "set one value of the profile, as `KEY=VALUE`")
}

// settingFlag is a flag that is short for --set KEY=VALUE. With no key it is --set itself.
type settingFlag struct {
	key    string
	layers *runner.Layers
}

func (f settingFlag) String() string { return "" }
func (f settingFlag) Type() string   { return "string" }

func (f settingFlag) Set(value string) error {
	if f.key != "" {
		value = f.key + "=" + value
	}
	f.layers.Sets = append(f.layers.Sets, value)
	return nil
}

// addPlayFlags adds the flags that decide how a run goes, as opposed to what it writes.
func addPlayFlags(flags *pflag.FlagSet, o *runner.Options) {
	flags.DurationVar(&o.Timeout, "timeout", o.Timeout, "end with status 124 after this long, and say what each thread waits for")
	flags.Uint64Var(&o.Frames, "frames", o.Frames, "end with status 0 after `N` flips")
	flags.StringVar(&o.Input, "input", "", "play the pad from a script `FILE`, with lines such as \"10 +cross\"")
}

func addRunFlags(cmd *cobra.Command, o *runner.Options) {
	flags := cmd.Flags()
	flags.SortFlags = false
	addLayerFlags(flags, &o.Layers)
	addPlayFlags(flags, o)
	flags.BoolVar(&o.Headless, "headless", false, "open no window and no sound device")
	flags.Var(settingFlag{"gpu.name", &o.Layers}, "gpu", "use the Vulkan device whose name contains `NAME`")
	flags.StringVar(&o.Screenshot, "screenshot", "", "save the last flipped frame as `FILE.png`")
	flags.StringVar(&o.AudioOut, "audio-out", "", "save the mix as `FILE.wav`, 48 kHz 16-bit stereo")
	flags.Var(settingFlag{"modules.libSceAgcDriver.options.capture", &o.Layers}, "capture", "record the GPU's work in `FILE`, for caliban replay")
	flags.Var(settingFlag{"modules.libSceAgcDriver.options.capture_from", &o.Layers}, "capture-from", "start the capture after `N` flips")
	flags.StringSliceVar(&o.Trace, "trace", nil, "log the calls that match `PATTERN`, such as 'libScePad.*'")
	flags.StringVar(&o.Report, "report", "", "write what a bug report needs to `FILE.json`")
	flags.Var(settingFlag{"log.level", &o.Layers}, "log-level", "`LEVEL` is trace, debug, info, warn, error or off")
	flags.Var(settingFlag{"log.format", &o.Layers}, "log-format", "`FORMAT` is console or json")
}

// titleThenArgs accepts one title, and after "--" the title's own arguments.
func titleThenArgs(cmd *cobra.Command, args []string) error {
	own := len(args)
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		own = dash
	}
	switch {
	case own == 0:
		return fmt.Errorf("%s needs a TITLE: a folder, or its eboot.bin", cmd.Name())
	case own > 1:
		return fmt.Errorf("%s takes one TITLE; put the title's own arguments, such as %q, after --", cmd.Name(), args[1])
	}
	return nil
}

func runCommand() *cobra.Command {
	var o runner.Options
	cmd := &cobra.Command{
		Use:   "run TITLE [-- ARGS...]",
		Short: "Run a title, given its folder or its eboot.bin",
		Long: "Run a title, given its folder or its eboot.bin. Its code runs natively, with your rights.\n\n" +
			"The exit status is the title's own, or 124 at --timeout, 125 if it could not start, and 126 if it was stopped.",
		Args: titleThenArgs,
		RunE: func(_ *cobra.Command, args []string) error {
			o.Title, o.Args = args[0], args[1:]
			return runTitle(o)
		},
	}
	addRunFlags(cmd, &o)
	return cmd
}

func runTitle(o runner.Options) error {
	if o.Timeout < 0 {
		return errors.New("--timeout cannot be negative")
	}
	status, err := runner.Run(o)
	if err != nil {
		return err
	}
	return exitStatus(status)
}
