//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// func unpackAVX2(out *int32, data *byte, groups int, plan *unpackPlan)
TEXT ·unpackAVX2(SB), NOSPLIT, $0-32
	MOVQ         out+0(FP), DI
	MOVQ         data+8(FP), SI
	MOVQ         groups+16(FP), CX
	MOVQ         plan+24(FP), AX
	VMOVDQU      unpackPlan_shuffle(AX), Y1
	VMOVDQU      unpackPlan_shifts(AX), Y2
	VPBROADCASTD unpackPlan_mask(AX), Y3
	MOVQ         unpackPlan_highOffset(AX), BX
	MOVQ         unpackPlan_width(AX), DX

loop:
	VMOVDQU     (SI), X0
	VINSERTI128 $1, (SI)(BX*1), Y0, Y0
	VPSHUFB     Y1, Y0, Y0
	VPSRLVD     Y2, Y0, Y0
	VPAND       Y3, Y0, Y0
	VMOVDQU     Y0, (DI)
	ADDQ        DX, SI
	ADDQ        $32, DI
	DECQ        CX
	JNZ         loop
	VZEROUPPER
	RET

// func largestAVX2(codes *int32, groups int) uint32
TEXT ·largestAVX2(SB), NOSPLIT, $0-20
	MOVQ  codes+0(FP), SI
	MOVQ  groups+8(FP), CX
	VPXOR Y0, Y0, Y0

loop:
	VPMAXUD (SI), Y0, Y0
	ADDQ    $32, SI
	DECQ    CX
	JNZ     loop

	VEXTRACTI128 $1, Y0, X1
	VPMAXUD      X1, X0, X0
	VPSHUFD      $0x4e, X0, X1
	VPMAXUD      X1, X0, X0
	VPSHUFD      $0xb1, X0, X1
	VPMAXUD      X1, X0, X0
	VMOVD        X0, AX
	MOVL         AX, ret+16(FP)
	VZEROUPPER
	RET

// func fillAVX2(out *int32, n int, value int32)
TEXT ·fillAVX2(SB), NOSPLIT, $0-20
	MOVQ         out+0(FP), DI
	MOVQ         n+8(FP), CX
	MOVL         value+16(FP), AX
	VMOVD        AX, X0
	VPBROADCASTD X0, Y0
	LEAQ         -32(DI)(CX*4), DX // the last eight, which may overlap those before

loop:
	VMOVDQU Y0, (DI)
	ADDQ    $32, DI
	CMPQ    DI, DX
	JB      loop
	VMOVDQU Y0, (DX)
	VZEROUPPER
	RET
