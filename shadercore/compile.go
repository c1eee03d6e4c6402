package shadercore

import (
	"cmp"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/passes"
	"github.com/caliban-hle/caliban/shadercore/internal/spirv"
	"github.com/caliban-hle/caliban/shadercore/internal/translate"
)

const (
	maxGroupSize    = 1024
	maxScratchBytes = 1 << 20
	maxParamWords   = 4096
)

// observer sees the program after translation and after each pass.
type observer func(pass string, p *passes.Program) error

func checkState(s *abi.State) error {
	size := s.Compute.GroupSize
	threads := uint64(size[0]) * uint64(size[1]) * uint64(size[2])
	switch {
	case s.Stage > abi.Hull:
		return fmt.Errorf("there is no stage %d", s.Stage)
	case s.WaveSize != 32 && s.WaveSize != 64:
		return fmt.Errorf("the wave size is %d, not 32 or 64", s.WaveSize)
	case s.Address%4 != 0:
		return fmt.Errorf("the code's address %#x is not a multiple of 4", s.Address)
	case s.ScratchBytes > maxScratchBytes:
		return fmt.Errorf("%d bytes of scratch are too many for a lane", s.ScratchBytes)
	case s.Stage == abi.Compute && (threads == 0 || threads > maxGroupSize || max(size[0], size[1], size[2]) > maxGroupSize):
		return fmt.Errorf("the group size %v is not between 1 and %d lanes", size, maxGroupSize)
	case s.Stage >= abi.Primitive && (s.Group.Lanes == 0 || s.Group.Lanes > abi.MaxGroupLanes || s.Group.Lanes%uint32(s.WaveSize) != 0):
		return fmt.Errorf("a group of %d lanes is not whole waves, up to %d lanes", s.Group.Lanes, abi.MaxGroupLanes)
	case s.Stage == abi.Primitive && (s.Group.Corners == 0 || s.Group.Corners > 3):
		return fmt.Errorf("a primitive cannot have %d vertices", s.Group.Corners)
	}
	return nil
}

// prepare translates a program and runs the passes.
func prepare(req *Request, target abi.Target, lanes passes.Lanes, observe observer) (*translate.Result, *passes.Program, error) {
	if err := checkState(&req.State); err != nil {
		return nil, nil, err
	}
	result, err := translate.Program(&req.State, target, req.Memory, req.UserData)
	if err != nil {
		return nil, nil, err
	}
	p := &passes.Program{Builder: result.Builder, Lanes: lanes, Pixels: req.Stage == abi.Pixel}
	// Holding more than two lanes in an invocation makes a module much larger.
	p.WidenSyncs = req.GroupLanes() != 0 && req.WaveSize > 2*target.SubgroupSize
	p.Windows = target.WideAccesses && slices.ContainsFunc(result.Info.Buffers, func(b abi.Buffer) bool { return b.Window })
	if observe == nil {
		return result, p, p.Run(nil)
	}
	return result, p, p.Run(func(pass string) error { return observe(pass, p) })
}

func compile(req *Request, target abi.Target, observe observer) (*Shader, error) {
	target.Version, target.SubgroupSize = cmp.Or(target.Version, abi.SPIRV13), cmp.Or(target.SubgroupSize, 32)
	target.SharedBytes = cmp.Or(target.SharedBytes, math.MaxUint32)
	if size := target.SubgroupSize; size < 4 || size > 64 || bits.OnesCount(uint(size)) != 1 {
		return nil, fmt.Errorf("the subgroup size %d is not a power of two from 4 to 64", size)
	}
	if v := target.Version; v < abi.SPIRV13 || v > abi.SPIRV16 || v&0xff != 0 {
		return nil, fmt.Errorf("SPIR-V %d.%d is not one of 1.3 to 1.6", v>>16, v>>8&0xff)
	}
	lanes := passes.Apart
	if req.Stage == abi.Vertex || req.Stage == abi.LegacyVertex {
		lanes = passes.Single
	}
	result, p, err := prepare(req, target, lanes, observe)
	if err != nil {
		return nil, err
	}
	s := &Shader{Info: result.Info, Code: result.Code, Movable: !result.UsesPC}
	s.SPIRV, s.Feed, err = spirv.Emit(p, spirv.Config{
		State: &req.State, Target: target, Plan: result.Plan, Info: &s.Info, SharedBytes: result.SharedBytes, Denormals: result.Denormals,
	})
	if err != nil {
		return nil, err
	}
	if s.ParamWords > maxParamWords {
		return nil, fmt.Errorf("the program needs %d words of parameters, and %d fit", s.ParamWords, maxParamWords)
	}
	s.plan = result.Plan.Finish()
	return s, nil
}
