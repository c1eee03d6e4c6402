package gpu

// Register is an entry of a register list, as titles and shader headers lay it out.
type Register struct{ Offset, Value uint32 }

// ShaderType is the type field of a shader's header.
type ShaderType uint8

// The types. A geometry or hull shader may come as two halves, which are fused before use.
const (
	ComputeShader ShaderType = iota
	PixelShader
	GeometryShader
	HullShader
	GeometryFront
	HullFront
	GeometryBack
	HullBack
)

// Shader is a shader as a title registers it.
type Shader struct {
	Type ShaderType
	// Shader and Context are its registers, with the code's address patched in.
	Shader, Context []Register
	Wave32          bool
}

// The lengths of the driver's own packet sequences, as recorded on a console.
const (
	FlipWords       = 64
	RenderWaitWords = 32
)

// Driver is the service that libSceAgcDriver offers to libSceAgc.
type Driver interface {
	// Start opens the device in the background, ahead of the first submit.
	Start()
	// Reserved returns the part of the driver's memory that is libSceAgc's, or 0 if it is not mapped.
	Reserved() Address
	// Prepare starts to compile a shader in the background.
	Prepare(Shader)
	// Flip returns the packets that flip a display buffer, or false if there is no such buffer.
	Flip(handle, buffer, mode int32, arg int64) ([FlipWords]uint32, bool)
	// RenderWait returns the packets that wait until a display buffer is off the screen, or false likewise.
	RenderWait(handle, buffer int32) ([RenderWaitWords]uint32, bool)
}
