package blobio

import (
	"context"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// Bucket is one flat space of files. Programs implement it to add a store, or wrap it to observe one.
//
// A key is the part of a location after the bucket's name and its slash; on the local file system
// it is the absolute path, with forward slashes. Errors match fs.ErrNotExist, fs.ErrExist,
// fs.ErrPermission, fs.ErrInvalid or errors.ErrUnsupported where one of these applies. Any other
// error is taken to be transient.
type Bucket interface {
	// Read opens length bytes from offset, or all that follow if length is negative, and also
	// returns the size of the whole file, or -1 if that is unknown. The range may pass the end.
	Read(ctx context.Context, key string, offset, length int64) (body io.ReadCloser, size int64, err error)
	// Stat describes a file. It need not set Info.Location.
	Stat(ctx context.Context, key string) (Info, error)
	// Write starts a file, which appears only when the Upload is committed.
	Write(ctx context.Context, key string, mode WriteMode) (Upload, error)
	// List calls yield, until it returns false, for each key that begins with prefix; the key is
	// in Info.Location. Unless recursive, keys with a further slash are folded into directories.
	List(ctx context.Context, prefix string, recursive bool, yield func(Info) bool) error
	// Delete removes a file.
	Delete(ctx context.Context, key string) error
}

// Upload is a file being written. Exactly one of Commit and Abort is called.
type Upload interface {
	io.Writer
	// Commit publishes the file.
	Commit() error
	// Abort discards what was written.
	Abort()
}

// WriteMode says how a file is published.
type WriteMode int

const (
	// Replace publishes durably, over any file of that name.
	Replace WriteMode = iota
	// Exclusive publishes durably, or fails atomically with fs.ErrExist if the name is taken.
	Exclusive
	// Advisory is Replace for a file that may be lost or left empty by a power failure.
	Advisory
)

// Info describes a file or a directory.
type Info struct {
	Location string
	Size     int64
	ModTime  time.Time
	// Version, like an ETag, differs between two files written under one name.
	Version string
	IsDir   bool
}

// BucketOpener returns the bucket at root, such as "s3://lake", "mem://test" or, for all local
// files, "file://". The function standard opens the bucket that would be used without it.
type BucketOpener func(ctx context.Context, root string, standard func() (Bucket, error)) (Bucket, error)

// Access says how to reach remote buckets.
type Access struct {
	// Properties hold endpoints and credentials under Iceberg's names.
	Properties map[string]string
	// Credentials, if set, is asked before each request for the properties that hold the current
	// credentials for a location. They take precedence over Properties. The argument refused is
	// true when the store has just turned the last ones down.
	Credentials func(ctx context.Context, location string, refused bool) (map[string]string, error)
	// SignS3, if set, signs S3 requests in place of any credentials.
	SignS3 func(req *http.Request, region string) error
}

// Target is a bucket to be opened by the function given to Register.
type Target struct {
	Scheme string
	// Name is what stands between "://" and the next slash.
	Name string
	Access
	HTTPClient *http.Client
}

var schemes sync.Map // scheme → func(context.Context, Target) (Bucket, error)

// Register makes every Store open locations of a scheme with the given function.
func Register(scheme string, open func(context.Context, Target) (Bucket, error)) {
	schemes.Store(scheme, open)
}

func openStandard(ctx context.Context, target Target) (Bucket, error) {
	if open, ok := schemes.Load(target.Scheme); ok {
		return open.(func(context.Context, Target) (Bucket, error))(ctx, target)
	}
	const importHint = `%s:// locations need the import _ "github.com/icebergsql/icebergsql/driver/%s"`
	switch target.Scheme {
	case schemeFile:
		return localBucket{}, nil
	case schemeMem:
		return memBucketNamed(target.Name), nil
	case "http", "https":
		return openWeb(target)
	case schemeS3:
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, `s3:// locations need the import _ "github.com/icebergsql/icebergsql/blobio/s3", `+
			"which the driver makes unless it is built with the tag icebergsql_noaws")
	case "gs":
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, importHint, target.Scheme, "gcs")
	case "abfs", "abfss", "wasb", "wasbs":
		return nil, sqlerr.New(sqlerr.FeatureNotSupported, importHint, target.Scheme, "azure")
	}
	return nil, sqlerr.New(sqlerr.FeatureNotSupported,
		"%s:// locations are not supported; use a path, s3://, gs://, abfss:// or https://, or supply a bucket opener", target.Scheme)
}
