package files

import (
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/icebergsql/icebergsql/exec/internal/operator"
	"github.com/icebergsql/icebergsql/exec/internal/txn"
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
func Export(ctx context.Context, st *txn.Statement, s *plan.CopyTo) (txn.Result, error) {
	store, err := st.ExternalStore("COPY TO")
	if err = cmp.Or(err, st.CheckWritable()); err != nil {
		return txn.Result{}, err
	}
	o := newOptions("COPY TO", s.Options)
	var columns []vector.Field
	for _, column := range s.Source.Columns() {
		columns = append(columns, vector.Field{Name: column.Name, Type: column.Type})
	}
	start := chooseEncoder(o, s.Path, columns, st.Env)
	if err := o.done(); err != nil {
		return txn.Result{}, err
	}
	file, err := store.Create(ctx, s.Path)
	if err != nil {
		return txn.Result{}, err
	}
	defer file.Abort()
	out, err := start(file)
	if err != nil {
		return txn.Result{}, err
	}
	rows, err := drain(ctx, operator.Open(ctx, s.Source, st.Execution), out)
	if err = cmp.Or(err, out.Close()); err != nil {
		return txn.Result{}, err
	}
	return txn.Result{RowsAffected: rows}, file.Commit()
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
	if e.buffer, err = e.appendRows(e.buffer, batch); err == nil && len(e.buffer) >= blockSize {
		_, err = e.out.Write(e.buffer)
		e.buffer = e.buffer[:0]
	}
	return err
}

func (e *textEncoder) Close() error {
	_, err := e.out.Write(append(e.buffer, e.ending...))
	if e.compressor != nil {
		err = cmp.Or(err, e.compressor.Close())
	}
	return err
}

// csvWriter writes cells.
type csvWriter struct {
	dialect
	null         string
	special      string // characters that call for quotes
	guardsSheets bool
}

func newCSVEncoder(o *options, columns []vector.Field, env *function.Env, tabs bool) *textEncoder {
	w := csvWriter{null: o.text("", "nullstr", "null"), guardsSheets: o.flag(false, "escape_formulas")}
	w.delimiter, w.quote = o.character(map[bool]byte{false: ',', true: '\t'}[tabs], "delim", "delimiter", "sep"), o.character('"', "quote")
	if w.escape = o.character(w.quote, "escape"); w.delimiter == 0 || w.quote == 0 || w.escape == 0 || w.delimiter == w.quote {
		o.refuse("delim", "must not be empty, nor must quote and escape, and it must differ from the quote")
	}
	w.special = string([]byte{w.delimiter, w.quote, '\r', '\n'})
	e := new(textEncoder)
	if o.flag(true, "header") {
		for _, column := range columns {
			e.buffer = append(w.appendCell(e.buffer, column.Name, true), w.delimiter)
		}
		e.buffer[len(e.buffer)-1] = '\n'
	}
	var scratch []byte
	e.appendRows = func(dst []byte, batch *vector.Batch) ([]byte, error) {
		for i := range batch.Len {
			for _, v := range batch.Columns {
				if v.IsNull(i) {
					dst = append(dst, w.null...)
				} else {
					scratch = function.AppendText(scratch[:0], v, i, env)
					dst = w.appendCell(dst, borrow(scratch), v.Type.Kind == vector.String)
				}
				dst = append(dst, w.delimiter)
			}
			dst[len(dst)-1] = '\n'
		}
		return dst, nil
	}
	return e
}

func (w csvWriter) appendCell(dst []byte, text string, isText bool) []byte {
	if w.guardsSheets && isText && text != "" && strings.IndexByte("=+-@\t\r", text[0]) >= 0 {
		text = "'" + text
	}
	// Semicolons and the like are quoted too, so that a reader cannot take them for the delimiter.
	if text != w.null && text != "" && text[0] != ' ' && !strings.ContainsAny(text, w.special) && (!isText || !strings.ContainsAny(text, ",;|\t")) {
		return append(dst, text...)
	}
	dst = append(dst, w.quote)
	for i := range len(text) {
		if text[i] == w.quote || text[i] == w.escape {
			dst = append(dst, w.escape)
		}
		dst = append(dst, text[i])
	}
	return append(dst, w.quote)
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
			row.Children = append(row.Children, v.Flat(&flat[i]))
		}
		if err := kernel([]*vector.Vector{row}, batch.Len, texts); err != nil {
			return dst, err
		}
		for i := range batch.Len {
			dst, before = append(append(append(dst, before...), texts.Text(i)...), after...), between
		}
		return dst, nil
	}
	return e
}
