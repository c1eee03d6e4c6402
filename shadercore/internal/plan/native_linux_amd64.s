#include "textflag.h"

TEXT ·call(SB), NOSPLIT, $8-52
	MOVQ code+0(FP), AX
	MOVQ work+8(FP), DI
	MOVQ pages+16(FP), SI
	MOVQ userData+24(FP), BX
	MOVQ b+32(FP), R8
	CALL AX
	MOVL R9, ret+48(FP)
	RET
