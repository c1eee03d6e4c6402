package cli

import (
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/caliban-hle/caliban/internal/shadercase"
	"github.com/caliban-hle/caliban/shadercore"
	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

func shaderCompileCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "compile INPUT -o FILE.spv",
		Short: "Compile a program to SPIR-V",
		Long: "Compile a program to SPIR-V. INPUT is a case folder, a request dumped by a run, or raw code, whose\n" +
			"descriptors are taken to be raw buffers and 2D textures. --stage, --wave and --target describe raw\n" +
			"code; when given, they override what a case or request says.",
		Args: shaderInput("input"),
	}
	output := cmd.Flags().StringP("output", "o", "", "the file to write")
	printIR := cmd.Flags().Bool("ir", false, "print the IR after each pass")
	wave, gpu := waveFlag(cmd), targetFlag(cmd)
	stage := addShaderChoice(cmd, "stage", "compute", "the hardware stage; vertex is an NGG passthrough program",
		map[string]abi.Stage{"compute": abi.Compute, "vertex": abi.Vertex, "pixel": abi.Pixel, "legacy-vertex": abi.LegacyVertex})
	version := addShaderChoice(cmd, "spirv", "1.3", "the SPIR-V version",
		map[string]abi.Version{"1.3": abi.SPIRV13, "1.4": abi.SPIRV14, "1.5": abi.SPIRV15, "1.6": abi.SPIRV16})
	subgroup := addShaderChoice(cmd, "subgroup", "32", "the host's subgroup size",
		map[string]int{"4": 4, "8": 8, "16": 16, "32": 32, "64": 64})

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *output == "" && !*printIR {
			return errors.New("shader compile needs -o FILE.spv")
		}
		req, err := loadShaderRequest(args[0], stage.value())
		if err != nil {
			return err
		}
		if cmd.Flags().Changed("stage") {
			req.Stage = stage.value()
		}
		if cmd.Flags().Changed("wave") {
			req.WaveSize = wave.value()
		}
		if cmd.Flags().Changed("target") {
			req.GFX1030 = gpu.value() == isa.GFX1030
		}
		target := abi.Target{Version: version.value(), SubgroupSize: subgroup.value(), Barycentrics: true}
		if *printIR {
			text, err := shadercore.Dump(req, target)
			if fmt.Fprint(cmd.OutOrStdout(), text); err != nil || *output == "" {
				return err
			}
		}
		shader, err := shadercore.Compile(req, target)
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		module, err := binary.Append(nil, binary.LittleEndian, shader.SPIRV)
		if err != nil {
			return err
		}
		return os.WriteFile(*output, module, 0o666)
	}
	return cmd
}

// loadShaderRequest reads a case, a dumped request or raw code, which it takes to be for the stage.
func loadShaderRequest(path string, stage abi.Stage) (*shadercore.Request, error) {
	if info, err := os.Stat(path); err == nil && (info.IsDir() || filepath.Base(path) == shadercase.FileName) {
		c, err := shadercase.Load(path)
		if err != nil {
			return nil, err
		}
		return c.Request(c.Memory()), nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	switch req, err := shadercore.UnmarshalRequest(data); {
	case err == nil:
		return req, nil
	case !errors.Is(err, shadercore.ErrNotRequest):
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &shadercore.Request{State: rawShaderState(stage), Memory: abi.Regions{{Data: data}}}, checkRawCode(path, data)
}

// rawShaderState stands in for the registers that raw code comes without. It turns on what most
// programs use. The code lies at address 0, so that a PC in an error is an offset in the file.
func rawShaderState(stage abi.Stage) abi.State {
	const (
		usualFloatMode = 0xc0<<12 | 1<<21 // f32 denormals flushed, DX10_CLAMP
		userSGPRs      = 16 << 1
		groupIDs       = 7 << 7
		threadIDs      = 2 << 11
		lds32KiB       = 64 << 15
		all32BitABGR   = 0x99999999
	)
	state := abi.State{Stage: stage, WaveSize: 64, Rsrc1: usualFloatMode, Rsrc2: userSGPRs, ScratchBytes: 1024}
	switch stage {
	case abi.Compute:
		state.Rsrc2 |= groupIDs | threadIDs | lds32KiB
		state.Compute.GroupSize = [3]uint32{64, 1, 1}
	case abi.Pixel:
		const perspectiveCenter = 1 << 1
		state.Pixel = abi.PixelState{InputEna: perspectiveCenter, InputAddr: perspectiveCenter, ColorFormat: all32BitABGR}
		for i := range state.Pixel.InputControl {
			state.Pixel.InputControl[i] = uint32(i)
		}
	}
	return state
}
