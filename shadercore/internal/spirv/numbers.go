package spirv

// The numbers in this file are from the grammar in Khronos' SPIRV-Headers.

type opcode uint16

// Opcodes.
const (
	opExtension                  opcode = 10
	opExtInstImport              opcode = 11
	opExtInst                    opcode = 12
	opMemoryModel                opcode = 14
	opEntryPoint                 opcode = 15
	opExecutionMode              opcode = 16
	opCapability                 opcode = 17
	opTypeVoid                   opcode = 19
	opTypeBool                   opcode = 20
	opTypeInt                    opcode = 21
	opTypeFloat                  opcode = 22
	opTypeVector                 opcode = 23
	opTypeImage                  opcode = 25
	opTypeSampler                opcode = 26
	opTypeSampledImage           opcode = 27
	opTypeArray                  opcode = 28
	opTypeStruct                 opcode = 30
	opTypePointer                opcode = 32
	opTypeFunction               opcode = 33
	opConstantFalse              opcode = 42
	opConstant                   opcode = 43
	opConstantComposite          opcode = 44
	opConstantNull               opcode = 46
	opFunction                   opcode = 54
	opFunctionParameter          opcode = 55
	opFunctionEnd                opcode = 56
	opFunctionCall               opcode = 57
	opVariable                   opcode = 59
	opImageTexelPointer          opcode = 60
	opLoad                       opcode = 61
	opStore                      opcode = 62
	opAccessChain                opcode = 65
	opDecorate                   opcode = 71
	opMemberDecorate             opcode = 72
	opVectorExtractDynamic       opcode = 77
	opCompositeConstruct         opcode = 80
	opCompositeExtract           opcode = 81
	opSampledImage               opcode = 86
	opImageSampleImplicitLod     opcode = 87
	opImageSampleExplicitLod     opcode = 88
	opImageSampleDrefImplicitLod opcode = 89
	opImageFetch                 opcode = 95
	opImageGather                opcode = 96
	opImageDrefGather            opcode = 97
	opImageWrite                 opcode = 99
	opImageQueryLod              opcode = 105
	opConvertFToU                opcode = 109
	opConvertFToS                opcode = 110
	opConvertSToF                opcode = 111
	opConvertUToF                opcode = 112
	opUConvert                   opcode = 113
	opFConvert                   opcode = 115
	opConvertUToPtr              opcode = 120
	opBitcast                    opcode = 124
	opFNegate                    opcode = 127
	opIAdd                       opcode = 128
	opFAdd                       opcode = 129
	opISub                       opcode = 130
	opFSub                       opcode = 131
	opIMul                       opcode = 132
	opFMul                       opcode = 133
	opUDiv                       opcode = 134
	opFDiv                       opcode = 136
	opUMod                       opcode = 137
	opUMulExtended               opcode = 151
	opSMulExtended               opcode = 152
	opIsNan                      opcode = 156
	opLogicalEqual               opcode = 164
	opLogicalNotEqual            opcode = 165
	opLogicalOr                  opcode = 166
	opLogicalAnd                 opcode = 167
	opLogicalNot                 opcode = 168
	opSelect                     opcode = 169
	opIEqual                     opcode = 170
	opINotEqual                  opcode = 171
	opULessThan                  opcode = 176
	opSLessThan                  opcode = 177
	opFOrdEqual                  opcode = 180
	opFOrdLessThan               opcode = 184
	opFOrdLessThanEqual          opcode = 188
	opShiftRightLogical          opcode = 194
	opShiftRightArithmetic       opcode = 195
	opShiftLeftLogical           opcode = 196
	opBitwiseOr                  opcode = 197
	opBitwiseXor                 opcode = 198
	opBitwiseAnd                 opcode = 199
	opNot                        opcode = 200
	opBitReverse                 opcode = 204
	opBitCount                   opcode = 205
	opControlBarrier             opcode = 224
	opMemoryBarrier              opcode = 225
	opAtomicLoad                 opcode = 227
	opAtomicStore                opcode = 228
	opAtomicExchange             opcode = 229
	opAtomicCompareExchange      opcode = 230
	opAtomicIAdd                 opcode = 234
	opAtomicISub                 opcode = 235
	opAtomicSMin                 opcode = 236
	opAtomicUMin                 opcode = 237
	opAtomicSMax                 opcode = 238
	opAtomicUMax                 opcode = 239
	opAtomicAnd                  opcode = 240
	opAtomicOr                   opcode = 241
	opAtomicXor                  opcode = 242
	opLoopMerge                  opcode = 246
	opSelectionMerge             opcode = 247
	opLabel                      opcode = 248
	opBranch                     opcode = 249
	opBranchConditional          opcode = 250
	opKill                       opcode = 252
	opReturn                     opcode = 253
	opReturnValue                opcode = 254
	opGroupNonUniformAny         opcode = 335
	opGroupNonUniformBallot      opcode = 339
	opGroupNonUniformShuffle     opcode = 345
	opGroupNonUniformIAdd        opcode = 349
	opGroupNonUniformSMin        opcode = 353
	opGroupNonUniformUMin        opcode = 354
	opGroupNonUniformSMax        opcode = 356
	opGroupNonUniformUMax        opcode = 357
	opGroupNonUniformBitwiseAnd  opcode = 359
	opGroupNonUniformBitwiseXor  opcode = 361
	opGroupNonUniformBitwiseOr   opcode = 360
	opSetMeshOutputs             opcode = 5295
	opBeginInvocationInterlock   opcode = 5364
	opEndInvocationInterlock     opcode = 5365
)

// Functions of GLSL.std.450.
const (
	glslRoundEven             = 2
	glslTrunc                 = 3
	glslFAbs                  = 4
	glslFloor                 = 8
	glslCeil                  = 9
	glslSin                   = 13
	glslCos                   = 14
	glslExp2                  = 29
	glslLog2                  = 30
	glslSqrt                  = 31
	glslInverseSqrt           = 32
	glslUMin                  = 38
	glslSMin                  = 39
	glslUMax                  = 41
	glslSMax                  = 42
	glslFma                   = 50
	glslPackHalf2x16          = 58
	glslUnpackHalf2x16        = 62
	glslFindILsb              = 73
	glslFindUMsb              = 75
	glslInterpolateAtCentroid = 76
	glslInterpolateAtSample   = 77
	glslInterpolateAtOffset   = 78
	glslNMin                  = 79
	glslNMax                  = 80
)

// Capability.
const (
	capShader                         = 1
	capGeometry                       = 2
	capFloat64                        = 10
	capInt64                          = 11
	capInt64Atomics                   = 12
	capStorageImageMultisample        = 27
	capClipDistance                   = 32
	capCullDistance                   = 33
	capSampleRateShading              = 35
	capSampled1D                      = 43
	capImage1D                        = 44
	capSampledCubeArray               = 45
	capImageMSArray                   = 48
	capShaderNonUniform               = 5301
	capSampledImageArrayNonUniform    = 5307
	capImageQuery                     = 50
	capInterpolationFunction          = 52
	capStorageImageWriteWithoutFormat = 56
	capGroupNonUniform                = 61
	capGroupNonUniformVote            = 62
	capGroupNonUniformArithmetic      = 63
	capGroupNonUniformBallot          = 64
	capGroupNonUniformShuffle         = 65
	capStorageBuffer16BitAccess       = 4433
	capStorageBuffer8BitAccess        = 4448
	capDenormPreserve                 = 4464
	capDenormFlushToZero              = 4465
	capSignedZeroInfNanPreserve       = 4466
	capStencilExport                  = 5013
	capShaderViewportIndexLayer       = 5254
	capMeshShading                    = 5283
	capFragmentBarycentric            = 5284
	capPhysicalStorageBuffer          = 5347
	capFragmentShaderPixelInterlock   = 5378
)

// StorageClass.
const (
	classUniformConstant       = 0
	classInput                 = 1
	classUniform               = 2
	classOutput                = 3
	classWorkgroup             = 4
	classPrivate               = 6
	classFunction              = 7
	classImage                 = 11
	classPhysicalStorageBuffer = 5349
)

// Decoration.
const (
	decorationBlock         = 2
	decorationArrayStride   = 6
	decorationBuiltIn       = 11
	decorationNoPerspective = 13
	decorationFlat          = 14
	decorationCentroid      = 16
	decorationSample        = 17
	decorationInvariant     = 18
	decorationLocation      = 30
	decorationIndex         = 32
	decorationNonUniform    = 5300
	decorationBinding       = 33
	decorationDescriptorSet = 34
	decorationOffset        = 35
	decorationNoContraction = 42
	decorationPerVertex     = 5285
)

// BuiltIn.
const (
	builtinPosition                  = 0
	builtinPointSize                 = 1
	builtinClipDistance              = 3
	builtinCullDistance              = 4
	builtinLayer                     = 9
	builtinFragCoord                 = 15
	builtinPointCoord                = 16
	builtinFrontFacing               = 17
	builtinSampleID                  = 18
	builtinSampleMask                = 20
	builtinFragDepth                 = 22
	builtinHelperInvocation          = 23
	builtinWorkgroupID               = 26
	builtinLocalInvocationIndex      = 29
	builtinSubgroupID                = 40
	builtinSubgroupLocalInvocationID = 41
	builtinVertexIndex               = 42
	builtinInstanceIndex             = 43
	builtinFragStencilRef            = 5014
	builtinBaryCoord                 = 5286
	builtinBaryCoordNoPersp          = 5287
	builtinPrimitivePointIndices     = 5294 // then those of lines and of triangles
)

// ExecutionModel.
const (
	modelVertex   = 0
	modelFragment = 4
	modelCompute  = 5
	modelMesh     = 5365
)

// ExecutionMode.
const (
	modeOriginUpperLeft          = 7
	modeEarlyFragmentTests       = 9
	modeDepthReplacing           = 12
	modeLocalSize                = 17
	modeOutputVertices           = 26
	modeOutputPoints             = 27
	modeDenormPreserve           = 4459
	modeDenormFlushToZero        = 4460
	modeSignedZeroInfNanPreserve = 4461
	modeStencilRefReplacing      = 5027
	modeOutputLines              = 5269
	modeOutputPrimitives         = 5270
	modeOutputTriangles          = 5298
	modePixelInterlockOrdered    = 5366
)

// LoopControl.
const (
	loopDontUnroll = 2
)

// Scope.
const (
	scopeDevice    = 1
	scopeWorkgroup = 2
	scopeSubgroup  = 3
)

// MemorySemantics.
const (
	semanticsAcquireRelease = 8
	semanticsBuffer         = 64
	semanticsShared         = 256
	semanticsImage          = 2048
)

// MemoryAccess.
const (
	accessVolatile = 1
	accessAligned  = 2
)

// ImageOperands.
const (
	imageBias        = 1
	imageLod         = 2
	imageGrad        = 4
	imageConstOffset = 8
	imageSample      = 64
)

// Dim.
const (
	dim1D   = 0
	dim2D   = 1
	dim3D   = 2
	dimCube = 3
)

// ImageFormat.
const (
	formatUnknown = 0
	formatR32ui   = 33
)

// GroupOperation.
const (
	groupReduce = 0
)

// AddressingModel.
const (
	addressingPhysicalStorageBuffer64 = 5348
)

// MemoryModel.
const (
	memoryModelGLSL450 = 1
)
