package function

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/icebergsql/icebergsql/internal/vector"
)

const (
	registerBits  = 14
	registerCount = 1 << registerBits
	mostHashes    = 1024 // half the bytes of the registers, so an exported sketch's length tells its form
)

// sketch counts distinct hashes: exactly while they are few, and then with HyperLogLog.
type sketch struct {
	hashes    []uint64 // ascending
	registers *[registerCount]uint8
}

func (s *sketch) size() int64 {
	return 8*int64(cap(s.hashes)) + registerCount*oneIf(s.registers != nil)
}

func (s *sketch) add(hashed uint64) {
	if s.registers != nil {
		register := &s.registers[hashed>>(64-registerBits)]
		*register = max(*register, uint8(bits.LeadingZeros64(hashed<<registerBits|1<<(registerBits-1))+1))
	} else if at, found := slices.BinarySearch(s.hashes, hashed); !found {
		if s.hashes = slices.Insert(s.hashes, at, hashed); len(s.hashes) > mostHashes {
			s.useRegisters()
		}
	}
}

func (s *sketch) useRegisters() {
	if s.registers == nil {
		s.registers = new([registerCount]uint8)
		for _, hashed := range s.hashes {
			s.add(hashed)
		}
		s.hashes = nil
	}
}

// estimate uses Ertl's correction for empty registers, which needs no table of biases.
func (s *sketch) estimate() int64 {
	if s.registers == nil {
		return int64(len(s.hashes))
	}
	var empty, sum float64
	for _, rank := range s.registers {
		if rank == 0 {
			empty++
		} else {
			sum += 1 / float64(uint64(1)<<rank)
		}
	}
	share := empty / registerCount
	correction := share
	for weight := 1.0; share > 1e-20; weight *= 2 {
		share *= share
		correction += share * weight
	}
	return int64(math.Round(registerCount * registerCount / (2 * math.Ln2) / (sum + registerCount*correction)))
}

func implementSketch(f *Aggregate, _ []Arg) error {
	f.State = []*vector.Type{vector.BinaryType}
	f.New = func(*Env) Accumulator { return new(sketcher) }
	return nil
}

type sketcher struct {
	sketches []sketch
	held     int64
	input    input
}

func (a *sketcher) Grow(n int) { a.sketches = grown(a.sketches, n) }

func (a *sketcher) Reset() {
	clear(a.sketches)
	a.sketches, a.held = a.sketches[:0], 0
}

func (a *sketcher) MemorySize() int64 {
	return a.held + int64(cap(a.sketches))*int64(unsafe.Sizeof(sketch{}))
}

func (a *sketcher) Update(groups []int32, args []*vector.Vector, n int) error {
	groups, args = a.input.present(groups, args, n, 1)
	for i, group := range groups {
		s := &a.sketches[group]
		a.held -= s.size()
		s.add(hashRow(args[0], i))
		a.held += s.size()
	}
	return nil
}

func (a *sketcher) Export(groups []int32, state []*vector.Vector) {
	state[0].Resize(vector.BinaryType, len(groups))
	var data []byte
	for i, group := range groups {
		s := &a.sketches[group]
		if data = data[:0]; s.registers != nil {
			data = append(data, s.registers[:]...)
		}
		for _, hashed := range s.hashes {
			data = binary.LittleEndian.AppendUint64(data, hashed)
		}
		state[0].SetBytes(i, data)
	}
}

func (a *sketcher) Merge(groups []int32, state []*vector.Vector) error {
	groups, state = flatState(groups, state)
	for i, group := range groups {
		s, data := &a.sketches[group], state[0].Bytes(i)
		a.held -= s.size()
		if len(data) == registerCount {
			s.useRegisters()
			for at, rank := range data {
				s.registers[at] = max(s.registers[at], rank)
			}
		} else {
			for ; len(data) > 0; data = data[8:] {
				s.add(binary.LittleEndian.Uint64(data))
			}
		}
		a.held += s.size()
	}
	return nil
}

func (a *sketcher) Finish(groups []int32, out *vector.Vector) error {
	out.Resize(vector.BigIntType, len(groups))
	for i, group := range groups {
		out.Ints[i] = a.sketches[group].estimate()
	}
	return nil
}
