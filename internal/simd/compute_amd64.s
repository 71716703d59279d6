//go:build !purego

#include "textflag.h"

// func magnitudesAVX2(values *int64, groups int) uint64
TEXT ·magnitudesAVX2(SB), NOSPLIT, $0-24
	MOVQ  values+0(FP), SI
	MOVQ  groups+8(FP), CX
	VPXOR Y2, Y2, Y2
	VPXOR Y3, Y3, Y3

loop:
	VMOVDQU  (SI), Y0
	VPCMPGTQ Y0, Y3, Y1
	VPXOR    Y0, Y1, Y0
	VPOR     Y0, Y2, Y2
	ADDQ     $32, SI
	DECQ     CX
	JNZ      loop

	VEXTRACTI128 $1, Y2, X0
	VPOR         X0, X2, X0
	VPSRLDQ      $8, X0, X1
	VPOR         X0, X1, X0
	VMOVQ        X0, AX
	MOVQ         AX, ret+16(FP)
	VZEROUPPER
	RET

// func addAVX2(out, a, b *int64, groups int, flip int64) int
TEXT ·addAVX2(SB), NOSPLIT, $0-48
	MOVQ         out+0(FP), DI
	MOVQ         a+8(FP), SI
	MOVQ         b+16(FP), DX
	MOVQ         groups+24(FP), CX
	MOVQ         flip+32(FP), AX
	VMOVQ        AX, X4
	VPBROADCASTQ X4, Y4
	VPXOR        Y5, Y5, Y5
	XORQ         AX, AX

loop:
	VPXOR   (SI)(AX*1), Y4, Y0
	VMOVDQU (DX)(AX*1), Y1
	VPADDQ  Y0, Y1, Y2
	VPXOR   Y2, Y0, Y0
	VPXOR   Y2, Y1, Y1
	VPAND   Y0, Y1, Y0
	VPOR    Y0, Y5, Y5
	VPXOR   Y4, Y2, Y2
	VMOVDQU Y2, (DI)(AX*1)
	ADDQ    $32, AX
	DECQ    CX
	JNZ     loop

	VMOVMSKPD Y5, AX
	MOVQ      AX, ret+40(FP)
	VZEROUPPER
	RET

// func multiplyNarrowAVX2(out, a, b *int64, groups int)
TEXT ·multiplyNarrowAVX2(SB), NOSPLIT, $0-32
	MOVQ out+0(FP), DI
	MOVQ a+8(FP), SI
	MOVQ b+16(FP), DX
	MOVQ groups+24(FP), CX
	XORQ AX, AX

loop:
	VMOVDQU (SI)(AX*1), Y0
	VPMULDQ (DX)(AX*1), Y0, Y0
	VMOVDQU Y0, (DI)(AX*1)
	ADDQ    $32, AX
	DECQ    CX
	JNZ     loop
	VZEROUPPER
	RET

// func selectRangeAVX2(keep *int32, values *int64, groups int, bias, limit int64) int
TEXT ·selectRangeAVX2(SB), NOSPLIT, $0-48
	MOVQ         keep+0(FP), DI
	MOVQ         values+8(FP), SI
	MOVQ         groups+16(FP), CX
	MOVQ         bias+24(FP), AX
	VMOVQ        AX, X4
	VPBROADCASTQ X4, Y4
	MOVQ         limit+32(FP), AX
	VMOVQ        AX, X5
	VPBROADCASTQ X5, Y5
	LEAQ         ·packLanes(SB), R8
	VPXOR        Y6, Y6, Y6 // the group's first position
	MOVL         $8, AX
	VMOVD        AX, X7
	VPBROADCASTD X7, Y7
	XORQ         AX, AX

loop:
	VMOVDQU   (SI), Y0
	VMOVDQU   32(SI), Y1
	VPSUBQ    Y4, Y0, Y0
	VPSUBQ    Y4, Y1, Y1
	VPCMPGTQ  Y5, Y0, Y0
	VPCMPGTQ  Y5, Y1, Y1
	VMOVMSKPD Y0, DX
	VMOVMSKPD Y1, BX
	SHLL      $4, BX
	ORL       BX, DX
	XORL      $255, DX
	VPMOVZXBD (R8)(DX*8), Y0
	VPADDD    Y6, Y0, Y0
	VMOVDQU   Y0, (DI)(AX*4)
	POPCNTL   DX, DX
	ADDQ      DX, AX
	VPADDD    Y7, Y6, Y6
	ADDQ      $64, SI
	DECQ      CX
	JNZ       loop
	MOVQ      AX, ret+40(FP)
	VZEROUPPER
	RET

// func findEndsAVX2(text *byte, groups, distance int, first, last byte) int
TEXT ·findEndsAVX2(SB), NOSPLIT, $0-40
	MOVQ         text+0(FP), SI
	MOVQ         groups+8(FP), CX
	MOVQ         distance+16(FP), DI
	ADDQ         SI, DI
	MOVBLZX      first+24(FP), AX
	VMOVD        AX, X2
	VPBROADCASTB X2, Y2
	MOVBLZX      last+25(FP), AX
	VMOVD        AX, X3
	VPBROADCASTB X3, Y3
	XORQ         AX, AX

loop:
	VPCMPEQB  (SI)(AX*1), Y2, Y0
	VPCMPEQB  (DI)(AX*1), Y3, Y1
	VPAND     Y0, Y1, Y0
	VPMOVMSKB Y0, DX
	TESTL     DX, DX
	JNZ       found
	ADDQ      $32, AX
	DECQ      CX
	JNZ       loop
	JMP       done

found:
	BSFL DX, DX
	ADDQ DX, AX

done:
	MOVQ AX, ret+32(FP)
	VZEROUPPER
	RET
