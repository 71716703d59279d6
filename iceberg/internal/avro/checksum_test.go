package avro

import (
	"bytes"
	"errors"
	"io"
	"testing"

	"github.com/hamba/avro/v2/ocf"
)

func sealedSample(t *testing.T) []byte {
	file, err := NewBuffer(sampleSchema, Deflate, map[string]string{"partition-spec-id": "0"})
	check(t, err)
	for id := range int64(2) {
		check(t, file.WriteBlock(2, encoded(t, sample{ID: id}, sample{ID: 7, Name: new("seven")})))
	}
	return file.Finish()
}

// readRecords returns the bytes of all the blocks.
func readRecords(file []byte) (records []byte, err error) {
	if err := Verify(file); err != nil {
		return nil, err
	}
	r, err := NewReader(bytes.NewReader(file))
	if err != nil {
		return nil, err
	}
	for err == nil {
		var block []byte
		_, block, err = r.Next(nil)
		records = append(records, block...)
	}
	if errors.Is(err, io.EOF) {
		return records, nil
	}
	return nil, err
}

func flipped(file []byte, bit int) []byte {
	file = bytes.Clone(file)
	file[bit/8] ^= 1 << (bit % 8)
	return file
}

func TestEveryFlipAndCutOfAWholeFileIsFound(t *testing.T) {
	file := sealedSample(t)
	_, err := readRecords(file)
	check(t, err)
	for bit := range 8 * len(file) {
		if _, err := readRecords(flipped(file, bit)); err == nil {
			t.Fatalf("bit %d of byte %d went unnoticed", bit%8, bit/8)
		}
	}
	for size := range file {
		if _, err := readRecords(file[:size]); err == nil {
			t.Fatalf("%d of %d bytes were accepted", size, len(file))
		}
	}
}

func TestNoFlipChangesTheRecordsOfAStreamedFile(t *testing.T) {
	records := encoded(t, sample{ID: 1, Name: new("one")}, sample{ID: 2, Marks: []float64{1, 1, 1}}).Buffer()
	for _, codec := range []Codec{Deflate, Snappy, Zstandard} {
		var file bytes.Buffer
		w, err := NewWriter(&file, sampleSchema, codec, nil)
		check(t, err)
		headerSize := file.Len()
		check(t, w.WriteBlock(2, records))
		for bit := range 8 * file.Len() {
			got, err := readRecords(flipped(file.Bytes(), bit))
			if err == nil && (bit/8 < headerSize || !bytes.Equal(got, records)) {
				t.Fatalf("%s: bit %d of byte %d went unnoticed", codec, bit%8, bit/8)
			}
		}
	}
}

func TestAFileRewrittenWithOurHeaderOpens(t *testing.T) {
	original, err := ocf.NewDecoder(bytes.NewReader(sealedSample(t)))
	check(t, err)
	var rewritten bytes.Buffer
	w, err := ocf.NewEncoder(string(sampleSchema), &rewritten, ocf.WithCodec(ocf.Deflate), ocf.WithMetadata(original.Metadata()))
	check(t, err)
	check(t, w.Encode(sample{ID: 9}))
	check(t, w.Close())
	got, err := readRecords(rewritten.Bytes())
	check(t, err)
	if want := encoded(t, sample{ID: 9}).Buffer(); !bytes.Equal(got, want) {
		t.Errorf("got %x, want %x", got, want)
	}
}
