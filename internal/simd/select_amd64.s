//go:build !purego

#include "textflag.h"

// func selectAVX2(keep *int32, flags *bool, groups int) int
TEXT ·selectAVX2(SB), NOSPLIT, $0-32
	MOVQ         keep+0(FP), DI
	MOVQ         flags+8(FP), SI
	MOVQ         groups+16(FP), CX
	LEAQ         ·packLanes(SB), R8
	XORQ         AX, AX
	VPXOR        Y1, Y1, Y1 // the group's first position
	MOVL         $8, DX
	VMOVD        DX, X2
	VPBROADCASTD X2, Y2

loop:
	VMOVQ     (SI), X0
	VPSLLQ    $7, X0, X0
	VPMOVMSKB X0, DX
	VPMOVZXBD (R8)(DX*8), Y0
	VPADDD    Y1, Y0, Y0
	VMOVDQU   Y0, (DI)(AX*4)
	POPCNTL   DX, DX
	ADDQ      DX, AX
	VPADDD    Y2, Y1, Y1
	ADDQ      $8, SI
	DECQ      CX
	JNZ       loop
	MOVQ      AX, ret+24(FP)
	VZEROUPPER
	RET

// DX gets a bit for each of the eight flags before place CX that is not null.
#define PRESENT \
	VMOVQ     -8(SI)(CX*1), X0 \
	VPCMPEQB  X7, X0, X0       \
	VPMOVMSKB X0, DX           \
	MOVBLZX   DX, DX

// Moves the values that the mask in R9 asks for to place CX, less lanes. Those of null get zero.
#define SPREAD_STEP(lanes, size) \
	POPCNTL   R9, R10              \
	SUBQ      R10, AX              \
	JS        done                 \
	SUBQ      $lanes, CX           \
	CMPQ      AX, CX               \
	JA        done                 \
	VPMOVSXBD (R8)(R9*8), Y1       \
	VPERMD    (DI)(AX*size), Y1, Y0 \
	VPSRAD    $31, Y1, Y1          \
	VPANDN    Y0, Y1, Y0           \
	VMOVDQU   Y0, (DI)(CX*size)

// func spread32AVX2(values unsafe.Pointer, nulls *bool, groups, count int)
TEXT ·spread32AVX2(SB), NOSPLIT, $0-32
	MOVQ  values+0(FP), DI
	MOVQ  nulls+8(FP), SI
	MOVQ  groups+16(FP), CX
	MOVQ  count+24(FP), AX
	LEAQ  ·spreadLanes(SB), R8
	SHLQ  $3, CX
	VPXOR X7, X7, X7

loop:
	PRESENT
	MOVL  DX, R9
	SPREAD_STEP(8, 4)
	TESTQ CX, CX
	JNZ   loop

done:
	VZEROUPPER
	RET

// func spread64AVX2(values unsafe.Pointer, nulls *bool, groups, count int)
TEXT ·spread64AVX2(SB), NOSPLIT, $0-32
	MOVQ  values+0(FP), DI
	MOVQ  nulls+8(FP), SI
	MOVQ  groups+16(FP), CX
	MOVQ  count+24(FP), AX
	LEAQ  ·spreadPairs(SB), R8
	SHLQ  $3, CX
	VPXOR X7, X7, X7

loop:
	PRESENT
	MOVL  DX, R9
	SHRL  $4, R9
	SPREAD_STEP(4, 8)
	MOVL  DX, R9
	ANDL  $15, R9
	SPREAD_STEP(4, 8)
	TESTQ CX, CX
	JNZ   loop

done:
	VZEROUPPER
	RET
