package vector

import (
	"cmp"
	"encoding/binary"
	"math/big"
	"math/bits"
)

// Int128 is a signed 128-bit integer in two's complement: the unscaled value of a decimal.
type Int128 struct {
	Hi int64
	Lo uint64
}

// Int128From widens n.
func Int128From(n int64) Int128 { return Int128{Hi: n >> 63, Lo: uint64(n)} }

// IsInt64 reports whether x fits in 64 bits.
func (x Int128) IsInt64() bool { return x.Hi == int64(x.Lo)>>63 }

// Add returns x+y, wrapping around.
func (x Int128) Add(y Int128) Int128 {
	lo, carry := bits.Add64(x.Lo, y.Lo, 0)
	return Int128{Hi: x.Hi + y.Hi + int64(carry), Lo: lo}
}

// Sub returns x-y, wrapping around.
func (x Int128) Sub(y Int128) Int128 {
	lo, borrow := bits.Sub64(x.Lo, y.Lo, 0)
	return Int128{Hi: x.Hi - y.Hi - int64(borrow), Lo: lo}
}

// Neg returns -x.
func (x Int128) Neg() Int128 { return Int128{}.Sub(x) }

// Compare returns -1, 0 or 1 as x is less than, equal to or greater than y.
func (x Int128) Compare(y Int128) int {
	if x.Hi != y.Hi {
		return cmp.Compare(x.Hi, y.Hi)
	}
	return cmp.Compare(x.Lo, y.Lo)
}

// MulInt64 returns the exact product of a and b.
func MulInt64(a, b int64) Int128 {
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	return Int128{Hi: int64(hi) - a>>63&b - b>>63&a, Lo: lo}
}

// Big returns x as a big integer.
func (x Int128) Big() *big.Int {
	n := big.NewInt(x.Hi)
	return n.Lsh(n, 64).Add(n, new(big.Int).SetUint64(x.Lo))
}

// Int128FromBig converts n, and reports whether its magnitude fits in 127 bits.
func Int128FromBig(n *big.Int) (Int128, bool) {
	if n.BitLen() > 127 {
		return Int128{}, false
	}
	var magnitude [16]byte
	x, _ := Int128FromBytes(n.FillBytes(magnitude[:]))
	if n.Sign() < 0 {
		x = x.Neg()
	}
	return x, true
}

// Int128FromBytes reads big-endian two's complement, and reports whether the number fits.
func Int128FromBytes(b []byte) (Int128, bool) {
	var x Int128
	if len(b) > 0 && b[0] >= 0x80 {
		x = Int128From(-1)
	}
	for _, next := range b {
		if x.Hi>>55 != x.Hi>>63 {
			return Int128{}, false
		}
		x = Int128{Hi: x.Hi<<8 | int64(x.Lo>>56), Lo: x.Lo<<8 | uint64(next)}
	}
	return x, true
}

// Bytes returns x as big-endian two's complement.
func (x Int128) Bytes() [16]byte {
	var b [16]byte
	binary.BigEndian.PutUint64(b[:8], uint64(x.Hi))
	binary.BigEndian.PutUint64(b[8:], x.Lo)
	return b
}
