package iceberg

import (
	"bytes"
	"path"
	"slices"
	"weak"

	lru "github.com/hashicorp/golang-lru/v2"
)

// recent has, for each metadata directory, the version last read or written, for as long as somebody else keeps it.
//
// Each metadata file repeats the table's whole history. Parsing all of it after
// every commit of another process would make a writer that has lost one race so
// slow that it loses all the following ones.
var recent, _ = lru.New[string, weak.Pointer[Metadata]](256)

func (m *Metadata) remember() {
	if m.File != "" {
		recent.Add(path.Dir(m.File), weak.Make(m))
	}
}

// decodeSuccessor is decode for a file that begins its history with the very
// bytes of a recent version's, which it shares instead of parsing. It reports false for any other file.
func (m *Metadata) decodeSuccessor(data []byte) bool {
	pointer, _ := recent.Get(path.Dir(m.File))
	earlier := pointer.Value()
	if earlier == nil {
		return false
	}
	// The last shared snapshot and log entry stay in the text, to prove that the right arrays were cut.
	const snapshotsKey, logKey = `"snapshots":[`, `"snapshot-log":[`
	before, rest, _ := bytes.Cut(data, []byte(snapshotsKey))
	shared, last := 0, rest
	for _, s := range earlier.Snapshots {
		text, _ := s.MarshalJSON()
		if !bytes.HasPrefix(rest, text) {
			break
		}
		shared, last, rest = shared+1, rest, bytes.TrimPrefix(rest[len(text):], []byte(","))
	}
	if shared < 2 {
		return false
	}
	log, logged := earlier.encodeLog(), 0
	between, after, found := bytes.Cut(last, []byte(logKey))
	if found && len(log) > 0 && bytes.HasPrefix(after, log) {
		logged, last = len(earlier.SnapshotLog), slices.Concat(between, []byte(logKey), after[bytes.LastIndexByte(log, '{'):])
	}
	next := Metadata{File: m.File}
	current, err := next.decodeMembers(slices.Concat(before, []byte(snapshotsKey), last))
	if err != nil || len(next.Snapshots) == 0 || next.Snapshots[0] == nil || next.Snapshots[0].ID != earlier.Snapshots[shared-1].ID ||
		logged > 0 && (len(next.SnapshotLog) == 0 || next.SnapshotLog[0] != earlier.SnapshotLog[logged-1]) {
		return false
	}
	next.Snapshots = slices.Concat(earlier.Snapshots[:shared], next.Snapshots[1:])
	if logged > 0 {
		next.SnapshotLog, next.logJSON, next.logEncoded = slices.Concat(earlier.SnapshotLog, next.SnapshotLog[1:]), log, logged
	}
	if next.complete(current) != nil {
		return false
	}
	*m = next
	return true
}
