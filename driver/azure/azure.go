// Package azure lets the driver use Azure storage, at abfss:// and wasbs:// locations. Import it for that effect:
//
//	import _ "github.com/icebergsql/icebergsql/driver/azure"
//
// It is separate so that other programs do not link Azure's SDK.
package azure

import _ "github.com/icebergsql/icebergsql/blobio/azure" // registers the schemes
