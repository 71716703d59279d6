// Package servers tests every catalog and object store against a real server or its emulator. Its
// tests have the build tag "peers"; conformance/install-peers.sh installs what they run.
package servers
