package pm4

import "fmt"

// Opcode is the operation of a type 3 packet.
type Opcode uint8

// The opcodes that titles use, under AMD's names. SetIndexIndirectArgs and
// DrawIndexMultiInstanced are the console's own, and are named after the builders that write them.
const (
	Nop                     Opcode = 0x10
	SetBase                 Opcode = 0x11
	ClearState              Opcode = 0x12
	IndexBufferSize         Opcode = 0x13
	DispatchDirect          Opcode = 0x15
	DispatchIndirect        Opcode = 0x16
	AtomicGDS               Opcode = 0x1d
	AtomicMem               Opcode = 0x1e
	SetPredication          Opcode = 0x20
	CondExec                Opcode = 0x22
	DrawIndirect            Opcode = 0x24
	DrawIndexIndirect       Opcode = 0x25
	IndexBase               Opcode = 0x26
	DrawIndex2              Opcode = 0x27
	ContextControl          Opcode = 0x28
	IndexType               Opcode = 0x2a
	DrawIndirectMulti       Opcode = 0x2c
	DrawIndexAuto           Opcode = 0x2d
	NumInstances            Opcode = 0x2f
	DrawIndexOffset2        Opcode = 0x35
	WriteData               Opcode = 0x37
	DrawIndexIndirectMulti  Opcode = 0x38
	MemSemaphore            Opcode = 0x39
	DrawIndexMultiInstanced Opcode = 0x3a
	WaitRegMem              Opcode = 0x3c
	IndirectBuffer          Opcode = 0x3f
	CopyData                Opcode = 0x40
	PFPSyncME               Opcode = 0x42
	CondWrite               Opcode = 0x45
	EventWrite              Opcode = 0x46
	ReleaseMem              Opcode = 0x49
	DMAData                 Opcode = 0x50
	AcquireMem              Opcode = 0x58
	Rewind                  Opcode = 0x59
	PrimeUTCL2              Opcode = 0x5d
	LoadShRegIndex          Opcode = 0x63
	LoadUconfigRegIndex     Opcode = 0x64
	SetConfigReg            Opcode = 0x68
	SetContextReg           Opcode = 0x69
	SetShReg                Opcode = 0x76
	SetUconfigReg           Opcode = 0x79
	SetUconfigRegIndex      Opcode = 0x7a
	GetLODStats             Opcode = 0x8e
	SetIndexIndirectArgs    Opcode = 0x91
	WaitRegMem64            Opcode = 0x93
	SetShRegIndex           Opcode = 0x9b
	LoadContextRegIndex     Opcode = 0x9f
)

// layouts gives each opcode's name, then the fields that its body must have. A field that starts
// with @ takes two words.
var layouts = [256]string{
	Nop:                     "NOP",
	SetBase:                 "SET_BASE index @address",
	ClearState:              "CLEAR_STATE command",
	IndexBufferSize:         "INDEX_BUFFER_SIZE count",
	DispatchDirect:          "DISPATCH_DIRECT x y z initiator",
	DispatchIndirect:        "DISPATCH_INDIRECT offset initiator",
	AtomicGDS:               "ATOMIC_GDS control",
	AtomicMem:               "ATOMIC_MEM control @address @source @compare interval",
	SetPredication:          "SET_PREDICATION control @address",
	CondExec:                "COND_EXEC @address control count",
	DrawIndirect:            "DRAW_INDIRECT offset vertex_reg instance_reg initiator",
	DrawIndexIndirect:       "DRAW_INDEX_INDIRECT offset vertex_reg instance_reg initiator",
	IndexBase:               "INDEX_BASE @address",
	DrawIndex2:              "DRAW_INDEX_2 max @address count initiator",
	ContextControl:          "CONTEXT_CONTROL load shadow",
	IndexType:               "INDEX_TYPE type",
	DrawIndirectMulti:       "DRAW_INDIRECT_MULTI offset vertex_reg instance_reg control count @count_address stride initiator",
	DrawIndexAuto:           "DRAW_INDEX_AUTO count initiator",
	NumInstances:            "NUM_INSTANCES count",
	DrawIndexOffset2:        "DRAW_INDEX_OFFSET_2 max first count initiator",
	WriteData:               "WRITE_DATA control @address",
	DrawIndexIndirectMulti:  "DRAW_INDEX_INDIRECT_MULTI offset vertex_reg instance_reg control count @count_address stride initiator",
	MemSemaphore:            "MEM_SEMAPHORE @address control",
	DrawIndexMultiInstanced: "DRAW_INDEX_MULTI_INSTANCED count @address max_instances @objects instances initiator",
	WaitRegMem:              "WAIT_REG_MEM control @address reference mask interval",
	IndirectBuffer:          "INDIRECT_BUFFER @address control",
	CopyData:                "COPY_DATA control @source @destination",
	PFPSyncME:               "PFP_SYNC_ME unused",
	CondWrite:               "COND_WRITE control @poll reference mask @address data",
	EventWrite:              "EVENT_WRITE event",
	ReleaseMem:              "RELEASE_MEM event control @address @data context",
	DMAData:                 "DMA_DATA control @source @destination command",
	AcquireMem:              "ACQUIRE_MEM control @size @base interval",
	Rewind:                  "REWIND control",
	PrimeUTCL2:              "PRIME_UTCL2 control @address pages",
	LoadShRegIndex:          "LOAD_SH_REG_INDEX @address control count",
	LoadUconfigRegIndex:     "LOAD_UCONFIG_REG_INDEX @address control count",
	SetConfigReg:            "SET_CONFIG_REG register",
	SetContextReg:           "SET_CONTEXT_REG register",
	SetShReg:                "SET_SH_REG register",
	SetUconfigReg:           "SET_UCONFIG_REG register",
	SetUconfigRegIndex:      "SET_UCONFIG_REG_INDEX register",
	GetLODStats:             "GET_LOD_STATS size @address control",
	SetIndexIndirectArgs:    "SET_INDEX_INDIRECT_ARGS @address offset",
	WaitRegMem64:            "WAIT_REG_MEM64 control @address @reference @mask interval",
	SetShRegIndex:           "SET_SH_REG_INDEX register",
	LoadContextRegIndex:     "LOAD_CONTEXT_REG_INDEX @address control count",
}

// Known reports whether the opcode is one of those above.
func (op Opcode) Known() bool { return layouts[op] != "" }

func (op Opcode) String() string {
	if !op.Known() {
		return fmt.Sprintf("opcode %#02x", uint8(op))
	}
	return op.layout()[0]
}
