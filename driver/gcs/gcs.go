// Package gcs lets the driver use Google Cloud Storage, at gs:// locations. Import it for that effect:
//
//	import _ "github.com/icebergsql/icebergsql/driver/gcs"
//
// It is separate so that other programs do not link Google's SDK.
package gcs

import _ "github.com/icebergsql/icebergsql/blobio/gcs" // registers the scheme
