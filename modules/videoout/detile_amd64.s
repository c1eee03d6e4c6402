#include "textflag.h"

// A block is eight rows of the left four pixels, then eight of the right four.
#define ROW(y) \
	VMOVDQU     (16*y)(AX), X0                \
	VINSERTI128 $1, (128+16*y)(AX), Y0, Y0    \
	VPSHUFB     Y1, Y0, Y0                    \
	VPOR        Y2, Y0, Y0                    \
	VMOVDQU     Y0, (BX)                      \
	ADDQ        DX, BX

// func detileBlocks(to *byte, stride int, tile *[tileBytes]byte, row uint16, runs []uint16, order *[16]byte)
TEXT ·detileBlocks(SB), NOSPLIT, $0-64
	MOVQ           to+0(FP), DI
	MOVQ           stride+8(FP), DX
	MOVQ           tile+16(FP), SI
	MOVWLZX        row+24(FP), R8
	MOVQ           runs_base+32(FP), R9
	MOVQ           runs_len+40(FP), CX
	MOVQ           order+56(FP), AX
	VBROADCASTI128 (AX), Y1
	VPCMPEQD       Y2, Y2, Y2
	VPSLLD         $24, Y2, Y2             // opaque

block:
	MOVWLZX (R9), AX
	XORL    R8, AX
	ADDQ    SI, AX
	MOVQ    DI, BX
	ROW(0)
	ROW(1)
	ROW(2)
	ROW(3)
	ROW(4)
	ROW(5)
	ROW(6)
	ROW(7)
	ADDQ    $32, DI
	ADDQ    $4, R9
	SUBQ    $2, CX
	JG      block
	VZEROUPPER
	RET
