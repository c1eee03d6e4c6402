package translate

import (
	"math/bits"

	"github.com/caliban-hle/caliban/shadercore/abi"
	"github.com/caliban-hle/caliban/shadercore/internal/ir"
	"github.com/caliban-hle/caliban/shadercore/isa"
)

// Fields of COMPUTE_PGM_RSRC2.
const (
	rsrc2GroupIDs  = 7 // three bits
	rsrc2GroupSize = 10
	rsrc2ThreadIDs = 11
)

func (t *translator) configure() {
	switch t.state.Stage {
	case abi.Compute, abi.Primitive, abi.Hull:
		t.FullBallot = t.maskType().Mask()
	case abi.Vertex, abi.LegacyVertex:
		t.FullBallot = 1
	}
	t.SharedBytes = t.state.SharedBytes()
}

func (t *translator) threads() uint32 { return t.state.GroupLanes() }

func (t *translator) wavesInGroup() uint32 {
	return (t.threads() + uint32(t.state.WaveSize) - 1) / uint32(t.state.WaveSize)
}

func (t *translator) waveID() value {
	if t.wavesInGroup() <= 1 {
		return t.U(0)
	}
	return t.Input(ir.WaveID, 0)
}

// enter sets the registers that the hardware gives a new wave. The scratch
// offset is 0, since scratch is private to each lane.
func (t *translator) enter() {
	next, exec := 0, t.Truth(true)
	t.active = exec
	if stage := t.state.Stage; stage == abi.Vertex || stage == abi.Primitive || stage == abi.Hull {
		next = mergedUserData
	}
	for i := range t.state.UserSGPRs() {
		t.setSGPR(next, t.UserData(i))
		next++
	}
	for r := range 2 { // a pixel wave's primitive mask, and the scratch offset
		t.setSGPR(next+r, t.U(0))
	}
	switch t.state.Stage {
	case abi.Compute:
		exec = t.enterCompute(next)
	case abi.Vertex: // one vertex and one primitive, in a group of one wave
		for r, x := range []uint32{2: 1<<12 | 1<<22, 3: 1 | 1<<8 | 1<<28, 5: 0}[2:] {
			t.setSGPR(2+r, t.U(x))
		}
		t.setVGPR(5, t.Input(ir.VertexID, 0))
		t.setVGPR(8, t.Input(ir.InstanceID, 0))
	case abi.Primitive:
		t.enterPrimitive()
	case abi.Hull:
		t.enterHull()
	case abi.LegacyVertex:
		t.setVGPR(0, t.Input(ir.VertexID, 0))
		t.setVGPR(3, t.Input(ir.InstanceID, 0))
	case abi.Pixel:
		t.enterPixel()
		exec = t.Input(ir.Covered, 0)
	}
	t.setSGPR(isa.ExecHi, t.U(0))
	t.writeMask(t.maskRegister(isa.ExecLo), t.ballot(exec), exec)
}

func (t *translator) enterCompute(next int) (exec value) {
	rsrc2, size := t.state.Rsrc2, t.state.Compute.GroupSize
	push := func(v value) {
		t.setSGPR(next, v)
		next++
	}
	for axis := range 3 {
		if rsrc2>>(rsrc2GroupIDs+axis)&1 != 0 {
			push(t.Input(ir.GroupID, axis))
		}
	}
	if rsrc2>>rsrc2GroupSize&1 != 0 {
		wave := t.waveID()
		term := t.Shl(t.Keep(t.waveOrder(), 0x7ff), 6)
		push(t.Or(t.Or(t.U(t.wavesInGroup()), term), t.Or(t.Shl(wave, 20), t.Shl(t.Number(t.IsZero(wave)), 31))))
	}
	push(t.U(0))
	if exec = t.Truth(true); t.threads()%uint32(t.state.WaveSize) != 0 {
		exec = t.Input(ir.LaneExists, 0)
	}
	index, rest := t.Input(ir.LocalIndex, 0), t.threads()
	for axis, n := range size {
		id := index
		if rest /= n; n == 1 {
			id = t.U(0)
		} else if rest > 1 {
			if bits.OnesCount32(n) == 1 {
				index, id = t.Shr(id, bits.TrailingZeros32(n)), t.Keep(id, int64(n-1))
			} else {
				index = t.Bin(ir.DivU, id, t.U(n))
				id = t.Sub(id, t.Mul(index, t.U(n)))
			}
		}
		if axis <= int(rsrc2>>rsrc2ThreadIDs&3) {
			t.setVGPR(axis, id)
		}
		if t.state.Compute.ThreadLimit {
			exec = t.And(exec, t.LtU(t.Add(t.Mul(t.Input(ir.GroupID, axis), t.U(n)), id), t.Input(ir.ThreadLimit, axis)))
		}
	}
	return exec
}

// waveOrder returns the wave's place in the order of launch.
func (t *translator) waveOrder() value {
	group := t.Input(ir.GroupID, 2)
	for axis := 1; axis >= 0; axis-- {
		size := t.state.Compute.GroupSize[axis]
		count := t.Bin(ir.DivU, t.Add(t.Input(ir.ThreadLimit, axis), t.U(size-1)), t.U(size))
		group = t.Add(t.Mul(group, count), t.Input(ir.GroupID, axis))
	}
	return t.Add(t.Mul(group, t.U(t.wavesInGroup())), t.waveID())
}

// The bits of SPI_PS_INPUT_ENA and SPI_PS_INPUT_ADDR.
const (
	perspSample = iota
	perspCenter
	perspCentroid
	perspPullModel
	linearSample
	linearCenter
	linearCentroid
	lineStipple
	positionX
	positionY
	positionZ
	positionW
	frontFace
	ancillary
	sampleCoverage
	fixedPosition
	pixelInputs
)

func (t *translator) enterPixel() {
	reg := 0
	for input := range pixelInputs {
		if t.state.Pixel.InputAddr>>input&1 == 0 {
			continue
		}
		for _, v := range t.pixelInput(input) {
			t.setVGPR(reg, v)
			reg++
		}
	}
}

func (t *translator) pixelInput(input int) []value {
	const frontFaceAllBits = 1 << 24
	pixel := &t.state.Pixel
	switch input {
	case perspPullModel:
		w := t.Input(ir.FragCoord, 3)
		center := t.pixelInput(perspCenter)
		return []value{t.fmul(center[0], w), t.fmul(center[1], w), w}
	case lineStipple:
		return []value{t.U(0)}
	case positionX, positionY, positionZ:
		return []value{t.Input(ir.FragCoord, input-positionX)}
	case positionW:
		return []value{reciprocal(t, t.Input(ir.FragCoord, 3), 0, 0)}
	case frontFace:
		if pixel.BarycControl&frontFaceAllBits != 0 {
			return []value{t.Number(t.Input(ir.FrontFacing, 0))}
		}
		return []value{t.Select(t.Input(ir.FrontFacing, 0), t.F(1), t.F(-1))}
	case ancillary:
		x := t.Shl(t.Input(ir.Layer, 0), 16)
		if pixel.PerSample || pixel.InputEna&(1<<perspSample|1<<linearSample) != 0 { // reading it makes the host shade each sample
			x = t.Or(x, t.Shl(t.Input(ir.SampleID, 0), 8))
		}
		return []value{x}
	case sampleCoverage:
		return []value{t.Input(ir.SampleMask, 0)}
	case fixedPosition:
		return []value{t.halves(t.Un(ir.FToU, t.Input(ir.FragCoord, 0)), t.Un(ir.FToU, t.Input(ir.FragCoord, 1)))}
	}
	// The barycentric inputs are numbered as ir.Sampling is.
	return []value{t.Input(ir.Barycentric, input<<2), t.Input(ir.Barycentric, input<<2|1)}
}
