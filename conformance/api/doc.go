// Package api holds the exported names, and the values of constants, to api.txt.
package api
