package cli

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/caliban-hle/caliban/host/vulkan"
	"github.com/caliban-hle/caliban/internal/shadercase"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

func shaderCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "shader",
		Short: "Disassemble, compile and run RDNA shaders",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(shaderDisasmCommand(), shaderCompileCommand(), shaderRunCommand(), shaderCoverageCommand())
	return cmd
}

// shaderChoice is a flag that takes one of a few words.
type shaderChoice[T any] struct {
	word    string
	choices map[string]T
}

func addShaderChoice[T any](cmd *cobra.Command, name, initial, usage string, choices map[string]T) *shaderChoice[T] {
	c := &shaderChoice[T]{initial, choices}
	cmd.Flags().Var(c, name, usage)
	return c
}

func (c *shaderChoice[T]) value() T       { return c.choices[c.word] }
func (c *shaderChoice[T]) String() string { return c.word }

func (c *shaderChoice[T]) Type() string {
	words := slices.Sorted(maps.Keys(c.choices))
	if !slices.ContainsFunc(words, func(word string) bool { return word[0] > '9' }) {
		slices.SortStableFunc(words, func(a, b string) int { return len(a) - len(b) }) // numbers
	}
	return strings.Join(words, "|")
}

func (c *shaderChoice[T]) Set(word string) error {
	word = strings.ToLower(word)
	if _, ok := c.choices[word]; !ok {
		return fmt.Errorf("use %s", c.Type())
	}
	c.word = word
	return nil
}

func waveFlag(cmd *cobra.Command) *shaderChoice[int] {
	return addShaderChoice(cmd, "wave", "64", "lanes in a wave", map[string]int{"32": 32, "64": 64})
}

func targetFlag(cmd *cobra.Command) *shaderChoice[isa.Target] {
	return addShaderChoice(cmd, "target", isa.GFX1013.String(), "the GPU that the code is for",
		map[string]isa.Target{isa.GFX1013.String(): isa.GFX1013, isa.GFX1030.String(): isa.GFX1030})
}

// shaderInput accepts exactly one argument, which is called what.
func shaderInput(what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) != 1 {
			return fmt.Errorf("shader %s takes one %s, not %d", cmd.Name(), what, len(args))
		}
		return nil
	}
}

func checkRawCode(path string, data []byte) error {
	switch {
	case len(data) == 0:
		return fmt.Errorf("%s is empty", path)
	case len(data)%4 != 0:
		return fmt.Errorf("%s is not RDNA code: its %d bytes are not a whole number of dwords", path, len(data))
	}
	return nil
}

func shaderDisasmCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "disasm FILE",
		Short: "Print raw code in LLVM's syntax",
		Long:  "Print raw code in LLVM's syntax, an instruction to a line. A dword that starts none is printed as .long.",
		Args:  shaderInput("file"),
	}
	wave, target := waveFlag(cmd), targetFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		data, err := os.ReadFile(args[0])
		if err != nil {
			return err
		}
		if err := checkRawCode(args[0], data); err != nil {
			return err
		}
		code := make([]uint32, len(data)/4)
		if _, err := binary.Decode(data, binary.LittleEndian, code); err != nil {
			return err
		}
		out := bufio.NewWriter(cmd.OutOrStdout())
		for _, line := range (isa.Decoder{Target: target.value(), Wave64: wave.value() == 64}).Disassemble(code) {
			fmt.Fprintln(out, line)
		}
		return out.Flush()
	}
	return cmd
}

func shaderRunCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run CASE --out DIR",
		Short: "Run a compute case and write its memory to DIR/<region name>.bin",
		Args:  shaderInput("case folder"),
	}
	out := cmd.Flags().String("out", "", "the folder to write to")
	gpu := cmd.Flags().String("gpu", "", "part of the Vulkan device's name")
	onCPU := addShaderChoice(cmd, "backend", "vulkan", "where to run it", map[string]bool{"vulkan": false, "cpu": true})
	cmd.RunE = func(_ *cobra.Command, args []string) (err error) {
		if *out == "" {
			return errors.New("shader run needs --out DIR")
		}
		c, err := shadercase.Load(args[0])
		if err != nil {
			return err
		}
		var backend shadercase.Backend = shadercase.CPU{}
		if !onCPU.value() {
			device, openErr := vulkan.Open(vulkan.Options{Name: *gpu})
			if openErr != nil {
				return fmt.Errorf("%w (--backend cpu needs no Vulkan)", openErr)
			}
			defer func() { err = errors.Join(err, device.Close()) }()
			backend = shadercase.NewVulkan(device)
		}
		memory, err := backend.Run(c)
		if memory != nil { // which it also is after a fault
			err = errors.Join(err, c.Save(memory, *out))
		}
		return err
	}
	return cmd
}
