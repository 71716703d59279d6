//go:build !icebergsql_noaws

package connect

import _ "github.com/icebergsql/icebergsql/blobio/s3" // S3 needs no import of the user's
