package pipeline

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/icebergsql/icebergsql/exec/internal/source"
	"github.com/icebergsql/icebergsql/internal/memory"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// numbers is a stream of 0, 1, 2, … beside a text that all rows share. Each reader writes over the
// batch that it lent last.
type numbers struct {
	ends      []int64 // of the morsels
	batchRows int64
	text      string
	before    func(number int64) error // is called with the first of each batch

	claimed, batches, open atomic.Int64
	closed                 bool
}

func randomNumbers(random *rand.Rand) *numbers {
	n, end := &numbers{batchRows: 1 + random.Int64N(9)}, int64(0)
	for range random.IntN(30) {
		end += random.Int64N(3) * random.Int64N(40)
		n.ends = append(n.ends, end)
	}
	return n
}

func evenNumbers(morsels int, rows, batchRows int64) *numbers {
	n := &numbers{batchRows: batchRows}
	for i := range morsels {
		n.ends = append(n.ends, int64(i+1)*rows)
	}
	return n
}

func (n *numbers) all() (all []int64) {
	for i := range slices.Max(append([]int64{0}, n.ends...)) {
		all = append(all, i)
	}
	return all
}

func (n *numbers) Morsels() int { return len(n.ends) }
func (n *numbers) Close()       { n.closed = true }

func (n *numbers) NewReader() (source.Reader, error) {
	n.open.Add(1)
	return &numbersReader{numbers: n, batch: vector.NewBatch([]*vector.Type{vector.BigIntType, vector.StringType})}, nil
}

type numbersReader struct {
	*numbers
	next, end int64
	batch     *vector.Batch
}

func (r *numbersReader) Claim(context.Context) (int, bool, error) {
	morsel := int(r.claimed.Add(1)) - 1
	if morsel >= len(r.ends) {
		return 0, false, nil
	}
	r.next, r.end = 0, r.ends[morsel]
	if morsel > 0 {
		r.next = r.ends[morsel-1]
	}
	return morsel, true, nil
}

func (r *numbersReader) Next(context.Context) (*vector.Batch, error) {
	if r.next == r.end {
		return nil, nil
	}
	if r.before != nil {
		if err := r.before(r.next); err != nil {
			return nil, err
		}
	}
	r.batches.Add(1)
	r.batch.Len = int(min(r.batchRows, r.end-r.next))
	r.batch.Columns[0].Resize(vector.BigIntType, r.batch.Len)
	for i := range r.batch.Len {
		r.batch.Columns[0].Ints[i] = r.next
		r.next++
	}
	r.batch.Columns[1].SetConstant(vector.StringValue(r.text), r.batch.Len)
	return r.batch, nil
}

func (r *numbersReader) Close() { r.open.Add(-1) }

// readAll closes the serial, and returns the first column.
func readAll(ctx context.Context, serial *Serial, look func(*vector.Batch)) (read []int64, err error) {
	defer serial.Close()
	for {
		batch, err := serial.Next(ctx)
		if batch == nil || err != nil {
			return read, err
		}
		look(batch)
		read = append(read, batch.Columns[0].Ints...)
	}
}

func ignore(*vector.Batch) {}

func TestSerialKeepsTheOrderOfMorsels(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		stream := randomNumbers(random)
		serial := NewSerial(stream, 1+random.IntN(5), random.Int64N(3)*10_000, random.IntN(2) == 0)
		read, err := readAll(t.Context(), serial, ignore)
		if err != nil || !slices.Equal(read, stream.all()) {
			t.Fatalf("seed %d: %v, %v", seed, read, err)
		}
		if stream.open.Load() != 0 || !stream.closed {
			t.Fatalf("seed %d: %d readers are open, and the stream is closed: %t", seed, stream.open.Load(), stream.closed)
		}
	}
}

func TestWorkersWaitForAConsumerThatDoesNotRead(t *testing.T) {
	const workers, readAhead = 4, 10 * 4 << 10 // ten small batches
	for text, most := range map[string]int64{
		"":                                       10 + headDepth + 2*workers,
		strings.Repeat("x", 8*vector.BatchBytes): 2 + 2*workers,
	} {
		synctest.Test(t, func(t *testing.T) {
			stream := evenNumbers(100, 100, 1)
			stream.text = text
			serial := NewSerial(stream, workers, readAhead, false)
			if _, err := serial.Next(t.Context()); err != nil {
				t.Fatal(err)
			}
			synctest.Wait()
			if made := stream.batches.Load(); made > most {
				t.Errorf("with %d bytes in a row, %d batches were made", len(text), made)
			}
			serial.Close()
			if stream.open.Load() != 0 {
				t.Errorf("%d readers outlive Close", stream.open.Load())
			}
		})
	}
}

func TestAHesitantSerialStartsNoWorkerForTheFirstMorsel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stream := evenNumbers(10, 4, 2)
		serial := NewSerial(stream, 4, 1<<20, true)
		defer serial.Close()
		for range 2 {
			if _, err := serial.Next(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		synctest.Wait()
		if stream.claimed.Load() != 1 {
			t.Errorf("%d morsels were claimed", stream.claimed.Load())
		}
	})
}

func TestAFailureEndsTheRowsWithoutAGap(t *testing.T) {
	broken := errors.New("broken")
	for _, panics := range []bool{false, true} {
		stream := evenNumbers(50, 20, 5)
		stream.before = func(number int64) error {
			if number == 505 && panics {
				panic(broken)
			} else if number == 505 {
				return broken
			}
			return nil
		}
		read, err := readAll(t.Context(), NewSerial(stream, 4, 1<<20, false), ignore)
		if !panics && !errors.Is(err, broken) || panics && sqlerr.CodeOf(err) != sqlerr.Internal {
			t.Errorf("got %v", err)
		}
		if len(read) > 505 || !slices.Equal(read, stream.all()[:len(read)]) || stream.open.Load() != 0 {
			t.Errorf("%d readers are open, after %v", stream.open.Load(), read)
		}
	}
}

// recorder is a MorselSink.
type recorder struct {
	morsels  []int
	read     []int64
	finished bool
}

func (r *recorder) Begin(morsel int) error {
	r.morsels = append(r.morsels, morsel)
	return nil
}

func (r *recorder) Write(_ context.Context, batch *vector.Batch) error {
	r.read = append(r.read, batch.Columns[0].Ints...)
	return nil
}

func (r *recorder) Finish(context.Context) error {
	r.finished = true
	return nil
}

func TestDrainGivesEachRowToOneSinkInOrder(t *testing.T) {
	for seed := range uint64(100) {
		stream, sinks := randomNumbers(rand.New(rand.NewPCG(seed, 0))), []*recorder{{}, {}, {}}
		if err := Drain(t.Context(), stream, sinks); err != nil {
			t.Fatal(err)
		}
		var read []int64
		for _, sink := range sinks {
			if !sink.finished || !slices.IsSorted(sink.morsels) || !slices.IsSorted(sink.read) {
				t.Fatalf("seed %d: %+v", seed, sink)
			}
			read = append(read, sink.read...)
		}
		slices.Sort(read)
		if !slices.Equal(read, stream.all()) || stream.open.Load() != 0 || stream.closed {
			t.Fatalf("seed %d: %d readers are open, after %v", seed, stream.open.Load(), read)
		}
	}
}

func TestDrainStopsWithItsContextAndFinishesNoSink(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	stream, sink := evenNumbers(1, 1000, 1), new(recorder)
	stream.before = func(number int64) error {
		if number == 10 {
			cancel()
		}
		return nil
	}
	if err := Drain(ctx, stream, []*recorder{sink}); !errors.Is(err, context.Canceled) || sink.finished || len(sink.read) > 11 {
		t.Errorf("%v, after %d rows; finished: %t", err, len(sink.read), sink.finished)
	}
}

func TestBoundedBatchesAreSafeToCopy(t *testing.T) {
	for _, size := range []int{10, 10_000, 3 * vector.BatchBytes} {
		budget := memory.NewBudget(1 << 20)
		account, stream := budget.NewAccount(), evenNumbers(3, 3000, 2048)
		stream.text = strings.Repeat("x", size)
		batches := int64(0)
		read, err := readAll(t.Context(), NewSerial(Bounded(stream, account), 1, 0, false), func(batch *vector.Batch) {
			batches++
			if batch.Len > 1 && batch.Len*size > vector.BatchBytes {
				t.Fatalf("a batch has %d rows of %d bytes", batch.Len, size)
			}
		})
		if err != nil || !slices.Equal(read, stream.all()) {
			t.Fatalf("%d rows of %d bytes: %v", len(read), size, err)
		}
		if size == 10 && (batches != stream.batches.Load() || account.Peak() != 0) {
			t.Errorf("short rows were cut into %d batches, and charged %d bytes", batches, account.Peak())
		}
		if size > vector.BatchBytes && account.Peak() < int64(size) || budget.Used() != 0 {
			t.Errorf("rows of %d bytes were charged %d, of which %d are left", size, account.Peak(), budget.Used())
		}
	}
}

func TestARowThatCannotBeCopiedIsRefused(t *testing.T) {
	account, stream := memory.NewBudget(1<<20).NewAccount(), evenNumbers(1, 1, 1)
	account.Note(account.MostWorking() - vector.BatchBytes)
	stream.text = strings.Repeat("x", 2*vector.BatchBytes)
	if _, err := readAll(t.Context(), NewSerial(Bounded(stream, account), 1, 0, false), ignore); sqlerr.CodeOf(err) != sqlerr.OutOfMemory {
		t.Errorf("got %v", err)
	}
}
