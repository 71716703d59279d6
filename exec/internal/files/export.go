package files

import (
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/icebergsql/icebergsql/exec/internal/operator"
	"github.com/icebergsql/icebergsql/exec/internal/statement"
	"github.com/icebergsql/icebergsql/iceberg/datafile"
	"github.com/icebergsql/icebergsql/internal/function"
	"github.com/icebergsql/icebergsql/internal/plan"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/vector"
)

// encoder writes batches in one format. Close finishes the format, not the output.
type encoder interface {
	Write(batch *vector.Batch) error
	Close() error
}

// Export runs COPY TO. The file appears, or replaces an earlier one, only once it is whole.
func Export(ctx context.Context, st *statement.Context, s *plan.CopyTo) (statement.Result, error) {
	store, err := st.ExternalStore("COPY TO")
	if err = cmp.Or(err, st.CheckWritable()); err != nil {
		return statement.Result{}, err
	}
	o := newOptions("COPY TO", s.Options)
	var columns []vector.Field
	for _, column := range s.Source.Columns() {
		columns = append(columns, vector.Field{Name: column.Name, Type: column.Type})
	}
	start := chooseEncoder(o, s.Path, columns, st.Env)
	if err := o.done(); err != nil {
		return statement.Result{}, err
	}
	file, err := store.Create(ctx, s.Path)
	if err != nil {
		return statement.Result{}, err
	}
	defer file.Abort()
	out, err := start(file)
	if err != nil {
		return statement.Result{}, err
	}
	rows, err := drain(ctx, operator.Open(ctx, s.Source, st.Execution), out)
	if err = cmp.Or(err, out.Close()); err != nil {
		return statement.Result{}, err
	}
	return statement.Result{RowsAffected: rows}, file.Commit()
}

func drain(ctx context.Context, cursor *operator.Cursor, out encoder) (rows int64, err error) {
	defer cursor.Close()
	for {
		batch, err := cursor.Next(ctx)
		if batch == nil || err != nil {
			return rows, err
		}
		if err := out.Write(batch); err != nil {
			return rows, err
		}
		rows += int64(batch.Len)
	}
}

// chooseEncoder takes the options of COPY TO, and returns how to start the file.
func chooseEncoder(o *options, location string, columns []vector.Field, env *function.Env) func(io.Writer) (encoder, error) {
	format, seen := o.format(location), map[string]bool{}
	for _, column := range columns {
		if seen[column.Name] && format != CSV {
			o.err = cmp.Or(o.err, sqlerr.New(sqlerr.DuplicateColumn, "two columns are named %q; give one an alias", column.Name))
		}
		seen[column.Name] = true
	}
	if format == Parquet {
		codec := o.choice("compression", "zstd", "snappy", "gzip", "uncompressed")
		return func(out io.Writer) (encoder, error) { return datafile.NewLooseWriter(out, columns, codec) }
	}
	extension, suffix := extensionsOf(location)
	compression := o.choice("compression", uniqueWords(map[string]string{"": "none", ".gz": "gzip", ".zst": "zstd"}[suffix], "none", "gzip", "zstd")...)
	var text *textEncoder
	if format == JSON {
		text = newJSONEncoder(o, columns, env)
	} else {
		text = newCSVEncoder(o, columns, env, extension == ".tsv")
	}
	return func(out io.Writer) (_ encoder, err error) {
		switch text.out = out; compression {
		case "gzip":
			text.compressor = gzip.NewWriter(out)
		case "zstd":
			text.compressor, err = zstd.NewWriter(out, zstd.WithEncoderConcurrency(1))
		}
		if text.compressor != nil {
			text.out = text.compressor
		}
		return text, err
	}
}

// textEncoder writes CSV or JSON. Its buffer starts with what precedes the rows.
type textEncoder struct {
	out        io.Writer
	compressor io.WriteCloser
	buffer     []byte
	appendRows func(dst []byte, batch *vector.Batch) ([]byte, error)
	ending     string
}

func (e *textEncoder) Write(batch *vector.Batch) (err error) {
	if e.buffer, err = e.appendRows(e.buffer, batch); err == nil {
		e.buffer, err = e.flushBlock(e.buffer)
	}
	return err
}

// flushBlock writes a buffer once it holds a block, and returns what is left of it.
func (e *textEncoder) flushBlock(buffer []byte) ([]byte, error) {
	if len(buffer) < blockSize {
		return buffer, nil
	}
	_, err := e.out.Write(buffer)
	return buffer[:0], err
}

func (e *textEncoder) Close() error {
	_, err := e.out.Write(append(e.buffer, e.ending...))
	if e.compressor != nil {
		err = cmp.Or(err, e.compressor.Close())
	}
	return err
}

// newJSONEncoder writes each row as to_json writes a struct.
func newJSONEncoder(o *options, columns []vector.Field, env *function.Env) *textEncoder {
	row := &vector.Vector{Type: vector.StructOf(columns...)}
	toJSON, err := function.ResolveScalar("to_json", function.ArgsOf(row.Type))
	if err != nil {
		o.err = cmp.Or(o.err, err)
		return nil
	}
	e, before, between, after := new(textEncoder), "", "", "\n"
	if o.flag(false, "array") {
		e.buffer, e.ending, before, between, after = []byte("["), "\n]\n", "\n", ",\n", ""
	}
	kernel, flat, texts := toJSON.NewKernel(env), make([]vector.Vector, len(columns)), new(vector.Vector)
	e.appendRows = func(dst []byte, batch *vector.Batch) ([]byte, error) {
		row.Len, row.Children = batch.Len, row.Children[:0]
		for i, v := range batch.Columns {
			row.Children = append(row.Children, protectQuotedDocuments(v.Flat(&flat[i])))
		}
		if err := kernel([]*vector.Vector{row}, batch.Len, texts); err != nil {
			return dst, err
		}
		for i := range batch.Len {
			// JSON is embedded as it was written, where a line may have ended between two values.
			record := strings.ReplaceAll(strings.ReplaceAll(texts.Text(i), "\n", " "), "\r", " ")
			dst, before = append(append(append(dst, before...), record...), after...), between
		}
		return dst, nil
	}
	return e
}
