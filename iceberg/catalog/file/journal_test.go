package file

import (
	"testing"

	"github.com/icebergsql/icebergsql/blobio"
)

func FuzzDecodeJournal(f *testing.F) {
	f.Add([]byte(`{"format":1,"sequence":1,"steps":[{"dir":"ns/t","file":"v2.metadata.json","size":2}]}` + "\n{}"))
	f.Add([]byte(`{"format":1,"steps":[{"dir":"../t","file":"v2.metadata.json","size":0}]}`))
	f.Add([]byte(`{"format":1,"steps":[{"dir":"t","file":"../../../v2.metadata.json","size":0}]}`))
	f.Add([]byte(`{"format":1,"steps":[{"dir":"t","file":"v2.metadata.json","size":9}]}`))
	c := &fileCatalog{warehouse: "/warehouse"}
	f.Fuzz(func(t *testing.T, data []byte) {
		j, err := decodeJournal(data)
		if err != nil {
			return
		}
		for _, s := range j.Steps {
			if !blobio.Within(c.target(s), c.warehouse) || len(s.data) != s.Size {
				t.Fatalf("accepted the step %+v", s)
			}
		}
	})
}
