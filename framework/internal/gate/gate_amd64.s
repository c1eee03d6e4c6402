#include "textflag.h"
#include "funcdata.h"
#include "go_asm.h"

// R11 holds the context throughout. While SP is the guest's, a signal can run other guest code in between any two
// instructions, and of the context it keeps only Frame.
#define CTX(field) (field)(R11)
#define FRAME(field) (Context_Frame+field)(R11)
#define KEPT(field) (Context_Frame+Frame_Continuation+field)(R11)
#define REG(field) (Context_Snapshot+Snapshot_Registers+field)(R11)
#define FS_PREFIX BYTE $0x64
#define GS_PREFIX BYTE $0x65
#define MXCSR_CONTROL 0xffc0

DATA hostControl<>+0(SB)/4, $const_hostMXCSR
DATA hostControl<>+4(SB)/4, $const_hostFPCW
GLOBL hostControl<>(SB), RODATA|NOPTR, $8

// LEAVE_HOST notes where to come back to, and points GS at the context. The goroutine's stack may
// have moved since last time, and so may the goroutine. Reading GS's base is slow, so the OS thread keeps a copy.
#define LEAVE_HOST \
	MOVQ SP, CTX(Context_hostSP); \
	MOVQ BP, CTX(Context_hostBP); \
	MOVQ 0x10(FS), CX; \
	MOVQ CX, CTX(Context_osThread); \
	MOVQ ·gsCopy(SB), CX; \
	FS_PREFIX; CMPQ R11, (CX); \
	JNE setGS; \
haveGS:

// RARE_CASES ends a function that uses LEAVE_HOST, so that its usual path takes no branch.
#define RARE_CASES \
setGS: \
	WRGSBASEQ R11; \
	FS_PREFIX; MOVQ R11, (CX); \
	JMP haveGS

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
	RARE_CASES

TEXT ·jumpGuest(SB),NOSPLIT|NOFRAME,$0-16
	MOVQ c+0(FP), R11
	LEAVE_HOST
	RESTORE_KEPT
	RESTORE_ARGS
	MOVQ KEPT(Continuation_SP), SP
	JMP R10
	RARE_CASES

TEXT ·returnToGuest(SB),NOSPLIT|NOFRAME,$0-16
	MOVQ c+0(FP), R11
	MOVQ FRAME(Frame_Result+0), AX
	JMP toGuest<>(SB)

// The result is in AX.
TEXT toGuest<>(SB),NOSPLIT|NOFRAME,$0-0
	CMPQ CTX(Context_leave), $0 // and attention, beside it
	JNE done
	LEAVE_HOST
	RESTORE_KEPT
	MOVQ FRAME(Frame_Result+8), DX
	MOVQ AX, X0
	MOVQ DX, X1
	MOVQ KEPT(Continuation_SP), SP
done:
	RET
	RARE_CASES

// Import stubs jump here.
TEXT fromGuest<>(SB),NOSPLIT|NOFRAME,$0-0
	GS_PREFIX; MOVQ Context_Self, R11
	MOVQ DI, FRAME(Frame_Args+0)
	MOVQ SI, FRAME(Frame_Args+8)
	MOVQ DX, FRAME(Frame_Args+16)
	MOVQ CX, FRAME(Frame_Args+24)
	MOVQ R8, FRAME(Frame_Args+32)
	MOVQ R9, FRAME(Frame_Args+40)
	// Stores are most of what a call costs, so the vectors go in pairs.
	VINSERTF128 $1, X1, Y0, Y8
	VMOVUPS Y8, FRAME(Frame_Vector+0)
	VINSERTF128 $1, X3, Y2, Y8
	VMOVUPS Y8, FRAME(Frame_Vector+32)
	VINSERTF128 $1, X5, Y4, Y8
	VMOVUPS Y8, FRAME(Frame_Vector+64)
	VINSERTF128 $1, X7, Y6, Y8
	VMOVUPS Y8, FRAME(Frame_Vector+96)
	VZEROUPPER
	MOVQ BX, KEPT(Continuation_BX)
	MOVQ BP, KEPT(Continuation_BP)
	MOVQ R12, KEPT(Continuation_R12)
	MOVQ R13, KEPT(Continuation_R13)
	MOVQ R14, KEPT(Continuation_R14)
	MOVQ R15, KEPT(Continuation_R15)
	MOVQ SP, KEPT(Continuation_SP)
	MOVQ SP, R12
	MOVQ CTX(Context_hostSP), SP
	MOVQ CTX(Context_hostBP), BP
	MOVQ $0, CTX(Context_osThread)

	FSTCW KEPT(Continuation_FPCW)
	CMPW KEPT(Continuation_FPCW), $const_hostFPCW
	JNE setFPCW
haveFPCW:
	// Go gets the default control bits. The guest's sticky flags stay: changing them is slow on Intel.
	STMXCSR KEPT(Continuation_MXCSR)
	MOVL KEPT(Continuation_MXCSR), AX
	ANDL $~MXCSR_CONTROL, AX
	ORL $const_hostMXCSR, AX
	MOVL AX, CTX(Context_scratch)
	LDMXCSR CTX(Context_scratch)

	MOVWLZX FRAME(Frame_Slot), R13
	CMPL R13, $const_ReturnSlot
	JEQ unserved
	CMPQ R12, CTX(Context_ceiling)
	JHI unserved
	JMP ·callHost(SB)
unserved:
	MOVL $const_unserved, CTX(Context_leave)
	RET
setFPCW:
	FLDCW hostControl<>+4(SB)
	JMP haveFPCW

TEXT ·serve(SB),NOSPLIT|NOFRAME,$0-16
	MOVQ c+0(FP), R11
	RESTORE_ARGS
	MOVQ KEPT(Continuation_SP), R12
	MOVWLZX FRAME(Frame_Slot), R13
	JMP ·callHost(SB)

// callHost takes the guest's arguments where they are, its stack pointer in R12 and the slot in R13. It never writes SP,
// so Go's unwinder sees an ordinary frame between Thread.run and the handler.
//
// It calls by Go's internal convention: the closure in DX, the goroutine in R14, zero in X15, integers in AX, BX, CX, DI, SI
// and R8 to R10, and floats from X0 up. The callee may spill those sixteen arguments at the bottom of the frame.
TEXT ·callHost(SB),NOSPLIT,$144-16
	NO_LOCAL_POINTERS
	MOVQ CTX(Context_calls), AX
	LEAQ 1(AX), BX
	MOVQ BX, CTX(Context_calls)
	ANDL $(const_historyLength-1), AX
	IMUL3L $PastCall__size, AX, AX
	LEAQ Context_history(R11)(AX*1), R15
	MOVQ R15, past-8(SP)
	MOVQ R13, PastCall_Slot(R15) // and clear Returned, beside it
	MOVQ DI, (PastCall_Args+0)(R15)
	MOVQ SI, (PastCall_Args+8)(R15)
	MOVQ DX, (PastCall_Args+16)(R15)
	MOVQ (R12), AX
	MOVQ AX, PastCall_Caller(R15)

	MOVQ R9, R10
	MOVQ R8, R9
	MOVQ CX, R8
	MOVQ DI, CX
	MOVQ SI, DI
	MOVQ DX, SI
	MOVQ t+8(FP), BX
	MOVQ Thread_Targets(BX), DX
	MOVQ (DX)(R13*8), DX
	MOVQ Thread_Public(BX), BX
	MOVQ Target_receiver(DX), AX
	TESTQ AX, AX
	CMOVQEQ BX, AX
	MOVQ Target_resultMask(DX), R12
	MOVQ R12, mask-16(SP)
	MOVQ Target_function(DX), DX
	MOVQ (TLS), R14
	XORPS X15, X15
	CALL (DX)

	MOVQ c+0(FP), R11
	MOVQ mask-16(SP), CX
	ANDQ CX, AX
	TESTQ CX, CX
	JEQ inFrame
	MOVQ AX, FRAME(Frame_Result+0)
haveResult:
	MOVQ past-8(SP), CX
	MOVQ AX, PastCall_Result(CX)
	MOVB $1, PastCall_Returned(CX)
	RET toGuest<>(SB)
inFrame:
	MOVQ FRAME(Frame_Result+0), AX
	JMP haveResult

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
	RARE_CASES

// The signal shim sends a stopped thread here, on the goroutine's stack.
TEXT stopped<>(SB),NOSPLIT|NOFRAME,$0-0
	FINIT
	LDMXCSR hostControl<>+0(SB)
	VZEROUPPER
	RET
