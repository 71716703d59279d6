// Package api holds the exported names to api.txt.
package api
