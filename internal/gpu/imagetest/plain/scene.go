package plain

// The enumerations here have Vulkan's numbers.

// Format is a VkFormat, with the size of its blocks.
type Format struct {
	Vulkan uint32
	// Bytes is the size of a block of Block by Block texels, without any stencil.
	Bytes, Block   uint32
	Depth, Stencil bool
}

// Kind is a VkImageViewType.
type Kind uint32

// The kinds of image.
const (
	Line   Kind = 0
	Flat   Kind = 1
	Volume Kind = 2
	Cube   Kind = 3
	Array  Kind = 5
)

// Image is an image and its first contents. The device knows it by its address.
type Image struct {
	Format Format
	Kind   Kind
	// Slices counts layers, or a volume's depth.
	Width, Height, Slices, Levels, Samples uint32
	// Texels is tightly packed: the levels, then any stencil. A multisampled image starts as zeros instead.
	Texels []byte
}

// Extent returns a level's size in texels.
func (i *Image) Extent(level uint32) (width, height, slices uint32) {
	if slices = i.Slices; i.Kind == Volume {
		slices = max(1, slices>>level)
	}
	return max(1, i.Width>>level), max(1, i.Height>>level), slices
}

// Blocks returns a level's size in blocks.
func (i *Image) Blocks(level uint32) (width, height, slices uint32) {
	width, height, slices = i.Extent(level)
	return (width-1)/i.Format.Block + 1, (height-1)/i.Format.Block + 1, slices
}

// Bytes returns the length of Texels.
func (i *Image) Bytes() (n uint32) {
	for level := range i.Levels {
		width, height, slices := i.Blocks(level)
		if n += width * height * slices * i.Format.Bytes; i.Format.Stencil {
			n += width * height * slices
		}
	}
	return n
}

// Swizzle is a VkComponentSwizzle.
type Swizzle uint32

// The sources of a component.
const (
	Identity Swizzle = iota
	Zero
	One
	R
	G
	B
	A
)

// View is a part of an image.
type View struct {
	Image                        *Image
	Level, Levels, Slice, Slices uint32
	Swizzle                      [4]Swizzle
	// Stencil makes a texture of the stencil, not the depth.
	Stencil bool
}

// StorageImage is a view that a shader writes.
type StorageImage View

// Texture is a view and a sampler in one binding.
type Texture struct {
	View
	Sampler
}

// Buffer is a storage or index buffer and its first contents. The device knows it by its address.
type Buffer struct{ Bytes []byte }

// Wrap is a VkSamplerAddressMode.
type Wrap uint32

// The address modes.
const (
	Repeat Wrap = iota
	Mirror
	ClampToEdge
	ClampToBorder
)

// Border is a VkBorderColor.
type Border uint32

// The border colours.
const (
	TransparentBlack Border = 0
	OpaqueBlack      Border = 2
	OpaqueWhite      Border = 4
)

// Compare is a VkCompareOp.
type Compare uint32

// The comparisons.
const (
	Never Compare = iota
	Less
	Equal
	LessOrEqual
	Greater
	NotEqual
	GreaterOrEqual
	Always
)

// Sampler is a VkSampler.
type Sampler struct {
	LinearMag, LinearMin, LinearMip bool
	Wrap                            [3]Wrap
	Border                          Border
	Bias, MinLOD, MaxLOD            float32
	Anisotropy                      uint32
	// Compare is Never for a sampler that does not compare.
	Compare Compare
}

// Topology is a VkPrimitiveTopology.
type Topology uint32

// The topologies.
const (
	Points Topology = iota
	Lines
	LineStrip
	Triangles
	TriangleStrip
	TriangleFan
	LinesAdjacency
	LineStripAdjacency
	TrianglesAdjacency
	TriangleStripAdjacency
	Patches // of four control points
)

// Fill is a VkPolygonMode.
type Fill uint32

// The polygon modes.
const (
	Solid Fill = iota
	Wireframe
)

// Cull is a VkCullModeFlags.
type Cull uint32

// The faces to cull.
const (
	CullFront Cull = 1 << iota
	CullBack
)

// StencilOp is a VkStencilOp.
type StencilOp uint32

// The stencil operations.
const (
	Keep StencilOp = iota
	Clear
	Replace
	IncrementClamp
	DecrementClamp
	Invert
	IncrementWrap
	DecrementWrap
)

// Stencil is a VkStencilOpState.
type Stencil struct {
	Fail, Pass, DepthFail             StencilOp
	Compare                           Compare
	CompareMask, WriteMask, Reference uint32
}

// Factor is a VkBlendFactor.
type Factor uint32

// The blend factors.
const (
	FactorZero Factor = iota
	FactorOne
	SrcColor
	InvSrcColor
	DstColor
	InvDstColor
	SrcAlpha
	InvSrcAlpha
	DstAlpha
	InvDstAlpha
	ConstantColor
	InvConstantColor
	ConstantAlpha
	InvConstantAlpha
	SrcAlphaSaturate
	Src1Color
	InvSrc1Color
	Src1Alpha
	InvSrc1Alpha
)

// BlendOp is a VkBlendOp.
type BlendOp uint32

// The blend operations.
const (
	Add BlendOp = iota
	Subtract
	ReverseSubtract
	Min
	Max
)

// Equation is how colour or alpha blends.
type Equation struct {
	Src, Dst Factor
	Op       BlendOp
}

// Blend is a VkPipelineColorBlendAttachmentState.
type Blend struct {
	Enable       uint32
	Color, Alpha Equation
	Mask         uint32
}

// Viewport is a VkViewport.
type Viewport struct{ X, Y, Width, Height, MinDepth, MaxDepth float32 }

// Rect is a VkRect2D.
type Rect struct{ X, Y, Width, Height uint32 }

// MaxTargets is how many colour targets a draw may have.
const MaxTargets = 4

// State is a pipeline's fixed functions. It has the layout of C's type of that name.
type State struct {
	Topology Topology
	Fill     Fill
	Cull     Cull

	Restart, Clockwise, Discard, DepthClamp, MinusOneToOne, ProvokingLast bool
	DepthTest, DepthWrite, DepthBounds, StencilTest, AlphaToCoverage, XOR bool

	LineWidth, BiasConstant, BiasClamp, BiasSlope, MinBounds, MaxBounds float32

	DepthCompare   Compare
	Front, Back    Stencil
	SampleMask     uint32
	Blend          [MaxTargets]Blend
	BlendConstants [4]float32
	// The second viewport is unused if it has no width.
	Viewports [2]Viewport
	Scissors  [2]Rect
}

// Binding is a *Buffer, View, StorageImage, Sampler or Texture. Each is comparable.
type Binding interface{ describe(*Device) descriptor }

// Resources is a call's one descriptor set.
type Resources struct {
	// Constants is the uniform buffer at binding 0, which Bindings leaves nil.
	Constants []byte
	Bindings  [8]Binding
}

// Targets is what a pass draws to. A view without an image is unused.
type Targets struct {
	Colors [MaxTargets]View
	Depth  View
}

// Draw is one draw. Its programs are SPIR-V.
type Draw struct {
	Vertex, Fragment string
	// These stages are optional.
	Control, Evaluation, Geometry string
	State
	Resources
	// Indices has 32 bits an index, or is nil. First is the first index, or else the first vertex.
	Indices                                *Buffer
	Count, Instances, First, FirstInstance uint32
	BaseVertex                             int32
}

// Dispatch is one dispatch. Its program is SPIR-V.
type Dispatch struct {
	Program string
	Resources
	Groups [3]uint32
}
