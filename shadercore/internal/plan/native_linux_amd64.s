#include "textflag.h"

TEXT ·call(SB), NOSPLIT, $8-36
	MOVQ code+0(FP), AX
	MOVQ userData+8(FP), BX
	MOVQ b+16(FP), R8
	CALL AX
	MOVL R9, ret+32(FP)
	RET
