package blobio

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/icebergsql/icebergsql/internal/transport"
)

// webBucket is a web server, which can be read but not written or listed.
type webBucket struct {
	root   string
	client *http.Client
}

func openWeb(target Target) (Bucket, error) {
	root, err := url.Parse(target.Scheme + "://" + target.Name)
	if err != nil {
		return nil, fmt.Errorf("malformed host: %w", fs.ErrInvalid)
	}
	client := transport.Prepared(target.HTTPClient, func(req *http.Request) error {
		if transport.Origin(req.URL) != transport.Origin(root) {
			req.Header.Del("Authorization")
			req.Header.Del("Referer") // it would repeat a signed query
		} else if token := target.Properties["http.token"]; token != "" {
			req.Header.Set("Authorization", "Bearer "+token)
		}
		return nil
	})
	return &webBucket{root.String(), client}, nil
}

// get returns a response whose status is 200, 206 or 416, and the size of the whole file or -1.
func (b *webBucket) get(ctx context.Context, key, byteRange string) (*http.Response, int64, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, b.root+"/"+key, nil)
	if err != nil {
		return nil, 0, fmt.Errorf("malformed URL: %w", fs.ErrInvalid)
	}
	req.Header.Set("Accept-Encoding", "identity")
	if byteRange != "" {
		req.Header.Set("Range", "bytes="+byteRange)
	}
	resp, err := b.client.Do(req)
	if err != nil {
		return nil, 0, transport.Cause(err)
	}
	switch resp.StatusCode {
	case http.StatusOK:
		return resp, resp.ContentLength, nil
	case http.StatusPartialContent, http.StatusRequestedRangeNotSatisfiable:
		_, total, _ := strings.Cut(resp.Header.Get("Content-Range"), "/")
		size, err := strconv.ParseInt(total, 10, 64)
		if err != nil {
			size = -1
		}
		return resp, size, nil
	}
	resp.Body.Close()
	return nil, 0, &transport.StatusError{Status: resp.StatusCode}
}

func (b *webBucket) Read(ctx context.Context, key string, offset, length int64) (io.ReadCloser, int64, error) {
	byteRange := ""
	if length > 0 {
		byteRange = fmt.Sprintf("%d-%d", offset, offset+length-1)
	} else if offset > 0 {
		byteRange = fmt.Sprintf("%d-", offset)
	}
	resp, size, err := b.get(ctx, key, byteRange)
	if err != nil {
		return nil, 0, err
	}
	switch resp.StatusCode {
	case http.StatusRequestedRangeNotSatisfiable:
		resp.Body.Close()
		return http.NoBody, size, nil
	case http.StatusPartialContent:
		if !strings.HasPrefix(resp.Header.Get("Content-Range"), fmt.Sprintf("bytes %d-", offset)) {
			err = fmt.Errorf("the server sent another range than was asked for: %w", fs.ErrInvalid)
		}
	default: // the server ignores Range
		if _, err = io.CopyN(io.Discard, resp.Body, offset); errors.Is(err, io.EOF) {
			err = nil
		}
	}
	if err != nil {
		resp.Body.Close()
		return nil, 0, err
	}
	return resp.Body, size, nil
}

// Stat asks for one byte, since a signed URL is not valid for HEAD.
func (b *webBucket) Stat(ctx context.Context, key string) (Info, error) {
	resp, size, err := b.get(ctx, key, "0-0")
	if err != nil {
		return Info{}, err
	}
	defer resp.Body.Close()
	switch {
	case resp.StatusCode == http.StatusRequestedRangeNotSatisfiable:
		size = 0
	case resp.StatusCode == http.StatusPartialContent:
		_, _ = io.CopyN(io.Discard, resp.Body, 2) // to the end, so that the connection is kept
	case size < 0:
		if size, err = io.Copy(io.Discard, resp.Body); err != nil {
			return Info{}, err
		}
	}
	if size < 0 {
		return Info{}, fmt.Errorf("the server does not tell the file's size: %w", fs.ErrInvalid)
	}
	modified := resp.Header.Get("Last-Modified")
	modTime, _ := http.ParseTime(modified)
	return Info{Size: size, ModTime: modTime, Version: fmt.Sprint(resp.Header.Get("ETag"), modified, size)}, nil
}

var errWebReadOnly = fmt.Errorf("a web server can only be read: %w", errors.ErrUnsupported)

func (*webBucket) Write(context.Context, string, WriteMode) (Upload, error) {
	return nil, errWebReadOnly
}

func (*webBucket) List(context.Context, string, bool, func(Info) bool) error { return errWebReadOnly }

func (*webBucket) Delete(context.Context, string) error { return errWebReadOnly }
