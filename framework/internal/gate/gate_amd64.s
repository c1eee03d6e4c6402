#include "textflag.h"
#include "funcdata.h"
#include "go_asm.h"

// R11 holds the context throughout.
#define CTX(field) (field)(R11)
#define FRAME(field) (Context_Frame+field)(R11)
#define KEPT(field) (Context_Frame+Frame_Continuation+field)(R11)
#define REG(field) (Context_Snapshot+Snapshot_Registers+field)(R11)
#define GS_PREFIX BYTE $0x65
#define MXCSR_CONTROL 0xffc0

DATA hostControl<>+0(SB)/4, $const_hostMXCSR
DATA hostControl<>+4(SB)/4, $const_hostFPCW
GLOBL hostControl<>(SB), RODATA|NOPTR, $8

// LEAVE_HOST notes where to come back to, and points GS at the context. The goroutine's stack may
// have moved since last time, and so may the goroutine.
#define LEAVE_HOST \
	MOVQ SP, CTX(Context_hostSP); \
	MOVQ BP, CTX(Context_hostBP); \
	RDGSBASEQ AX; \
	CMPQ AX, R11; \
	JEQ 2(PC); \
	WRGSBASEQ R11; \
	MOVQ 0x10(FS), AX; \
	MOVQ AX, CTX(Context_osThread)

#define RESTORE_KEPT \
	LDMXCSR KEPT(Continuation_MXCSR); \
	CMPW KEPT(Continuation_FPCW), $const_hostFPCW; \
	JEQ 2(PC); \
	FLDCW KEPT(Continuation_FPCW); \
	MOVQ KEPT(Continuation_BX), BX; \
	MOVQ KEPT(Continuation_BP), BP; \
	MOVQ KEPT(Continuation_R12), R12; \
	MOVQ KEPT(Continuation_R13), R13; \
	MOVQ KEPT(Continuation_R14), R14; \
	MOVQ KEPT(Continuation_R15), R15

#define RESTORE_ARGS \
	MOVQ FRAME(Frame_Args+0), DI; \
	MOVQ FRAME(Frame_Args+8), SI; \
	MOVQ FRAME(Frame_Args+16), DX; \
	MOVQ FRAME(Frame_Args+24), CX; \
	MOVQ FRAME(Frame_Args+32), R8; \
	MOVQ FRAME(Frame_Args+40), R9; \
	MOVUPS FRAME(Frame_Vector+0), X0; \
	MOVUPS FRAME(Frame_Vector+16), X1; \
	MOVUPS FRAME(Frame_Vector+32), X2; \
	MOVUPS FRAME(Frame_Vector+48), X3; \
	MOVUPS FRAME(Frame_Vector+64), X4; \
	MOVUPS FRAME(Frame_Vector+80), X5; \
	MOVUPS FRAME(Frame_Vector+96), X6; \
	MOVUPS FRAME(Frame_Vector+112), X7; \
	MOVL $8, AX; \
	MOVQ CTX(Context_target), R10

#define RESTORE_SNAPSHOT \
	MOVQ REG(Registers_R8), R8; \
	MOVQ REG(Registers_R9), R9; \
	MOVQ REG(Registers_R10), R10; \
	MOVQ REG(Registers_R12), R12; \
	MOVQ REG(Registers_R13), R13; \
	MOVQ REG(Registers_R14), R14; \
	MOVQ REG(Registers_R15), R15; \
	MOVQ REG(Registers_DI), DI; \
	MOVQ REG(Registers_SI), SI; \
	MOVQ REG(Registers_BP), BP; \
	MOVQ REG(Registers_BX), BX; \
	MOVQ REG(Registers_DX), DX; \
	MOVQ REG(Registers_AX), AX; \
	MOVQ REG(Registers_CX), CX; \
	MOVQ REG(Registers_R11), R11

TEXT ·addresses(SB),NOSPLIT,$0-16
	LEAQ fromGuest<>(SB), AX
	MOVQ AX, entry+0(FP)
	LEAQ stopped<>(SB), AX
	MOVQ AX, stopped+8(FP)
	RET

TEXT ·callGuest(SB),NOSPLIT|NOFRAME,$0-16
	MOVQ c+0(FP), R11
	LEAVE_HOST
	RESTORE_KEPT
	RESTORE_ARGS
	MOVQ KEPT(Continuation_SP), SP
	CALL R10
	// The result travels back as the arguments of a call to slot 0.
	MOVQ AX, DI
	MOVQ DX, SI
	GS_PREFIX; MOVL $0, Context_Frame+Frame_Slot
	JMP fromGuest<>(SB)

TEXT ·jumpGuest(SB),NOSPLIT|NOFRAME,$0-16
	MOVQ c+0(FP), R11
	LEAVE_HOST
	RESTORE_KEPT
	RESTORE_ARGS
	MOVQ KEPT(Continuation_SP), SP
	JMP R10

TEXT ·returnToGuest(SB),NOSPLIT|NOFRAME,$0-16
	MOVQ c+0(FP), R11
	CMPQ CTX(Context_leave), $0 // and attention, beside it
	JNE done
	LEAVE_HOST
	RESTORE_KEPT
	MOVQ FRAME(Frame_Result+0), AX
	MOVQ FRAME(Frame_Result+8), DX
	MOVQ AX, X0
	MOVQ DX, X1
	MOVQ KEPT(Continuation_SP), SP
done:
	RET

// Import stubs jump here.
TEXT fromGuest<>(SB),NOSPLIT|NOFRAME,$0-0
	GS_PREFIX; MOVQ Context_Self, R11
	STMXCSR KEPT(Continuation_MXCSR)
	FSTCW KEPT(Continuation_FPCW)
	VZEROUPPER
	MOVQ DI, FRAME(Frame_Args+0)
	MOVQ SI, FRAME(Frame_Args+8)
	MOVQ DX, FRAME(Frame_Args+16)
	MOVQ CX, FRAME(Frame_Args+24)
	MOVQ R8, FRAME(Frame_Args+32)
	MOVQ R9, FRAME(Frame_Args+40)
	MOVUPS X0, FRAME(Frame_Vector+0)
	MOVUPS X1, FRAME(Frame_Vector+16)
	MOVUPS X2, FRAME(Frame_Vector+32)
	MOVUPS X3, FRAME(Frame_Vector+48)
	MOVUPS X4, FRAME(Frame_Vector+64)
	MOVUPS X5, FRAME(Frame_Vector+80)
	MOVUPS X6, FRAME(Frame_Vector+96)
	MOVUPS X7, FRAME(Frame_Vector+112)
	MOVQ BX, KEPT(Continuation_BX)
	MOVQ BP, KEPT(Continuation_BP)
	MOVQ R12, KEPT(Continuation_R12)
	MOVQ R13, KEPT(Continuation_R13)
	MOVQ R14, KEPT(Continuation_R14)
	MOVQ R15, KEPT(Continuation_R15)
	MOVQ SP, KEPT(Continuation_SP)
	MOVQ CTX(Context_hostSP), SP
	MOVQ CTX(Context_hostBP), BP
	MOVQ $0, CTX(Context_osThread)
	// Go gets the default control bits. The guest's sticky flags stay: changing them is slow on Intel.
	MOVL KEPT(Continuation_MXCSR), AX
	ANDL $~MXCSR_CONTROL, AX
	ORL $const_hostMXCSR, AX
	MOVL AX, CTX(Context_scratch)
	LDMXCSR CTX(Context_scratch)
	CMPW KEPT(Continuation_FPCW), $const_hostFPCW
	JEQ 2(PC)
	FLDCW hostControl<>+4(SB)
	JMP ·callHost(SB)

// callHost never writes SP, so Go's unwinder sees an ordinary frame between Thread.run and the handler.
// It calls serve by Go's internal convention (closure in DX, goroutine in R14, zero in X15), which
// saves the two calls of a wrapper.
TEXT ·callHost(SB),NOSPLIT,$8-16
	NO_LOCAL_POINTERS
	MOVQ serve+8(FP), DX
	MOVQ (TLS), R14
	XORPS X15, X15
	MOVQ (DX), AX
	CALL AX
	RET ·returnToGuest(SB)

// IRETQ sets the stack pointer, flags and program counter in one step. With two, a signal between
// them would overwrite the snapshot that is being restored.
TEXT ·resumeGuest(SB),NOSPLIT|NOFRAME,$0-16
	MOVQ c+0(FP), R11
	LEAVE_HOST
	MOVL $0xe7, AX // x87, SSE, AVX and AVX-512
	XORL DX, DX
	XRSTOR64 CTX(Context_Snapshot+Snapshot_XSave)
	MOVW SS, AX
	PUSHQ AX
	PUSHQ REG(Registers_SP)
	PUSHQ REG(Registers_Flags)
	MOVW CS, AX
	PUSHQ AX
	PUSHQ REG(Registers_IP)
	RESTORE_SNAPSHOT
	IRETQ

// The signal shim sends a stopped thread here, on the goroutine's stack.
TEXT stopped<>(SB),NOSPLIT|NOFRAME,$0-0
	FINIT
	LDMXCSR hostControl<>+0(SB)
	VZEROUPPER
	RET
