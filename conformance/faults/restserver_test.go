package faults

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
	"github.com/icebergsql/icebergsql/internal/transport"
)

// restRequest has the members of every request body that restServer reads.
type restRequest struct {
	Namespace           catalog.Namespace
	Name                string
	Properties          map[string]string
	Schema              *iceberg.Schema
	Spec                *iceberg.PartitionSpec `json:"partition-spec"`
	Order               *iceberg.SortOrder     `json:"write-order"`
	Source, Destination catalog.Ident
	Identifier          catalog.Ident
	Requirements        iceberg.Requirements
	Updates             iceberg.Updates
	Changes             []restRequest `json:"table-changes"`
	Location            string
	MetadataFile        string `json:"metadata-location"`
}

func (r restRequest) change() catalog.Change {
	return catalog.Change{Ident: r.Identifier, Requirements: r.Requirements, Updates: r.Updates}
}

var restRefusals = map[sqlerr.Code]struct {
	status int
	kind   string
}{
	sqlerr.UndefinedNamespace:   {http.StatusNotFound, "NoSuchNamespaceException"},
	sqlerr.UndefinedFile:        {http.StatusNotFound, "NotFoundException"},
	sqlerr.UndefinedTable:       {http.StatusNotFound, "NoSuchTableException"},
	sqlerr.DuplicateNamespace:   {http.StatusConflict, "AlreadyExistsException"},
	sqlerr.DuplicateTable:       {http.StatusConflict, "AlreadyExistsException"},
	sqlerr.DependentObjects:     {http.StatusConflict, "NamespaceNotEmptyException"},
	sqlerr.SerializationFailure: {http.StatusConflict, "CommitFailedException"},
}

// restServer serves a catalog of flat namespaces by the REST protocol, within the process.
func restServer(cat catalog.Catalog) transport.Func {
	type object = map[string]any
	mux := http.NewServeMux()
	handle := func(pattern string, handler func(r *http.Request, id catalog.Ident, body restRequest) (any, error)) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			var body restRequest
			var result any
			var err error
			if r.Method == http.MethodPost {
				err = json.NewDecoder(r.Body).Decode(&body)
			}
			if err == nil {
				result, err = handler(r, catalog.Ident{Namespace: catalog.Namespace{r.PathValue("ns")}, Name: r.PathValue("table")}, body)
			}
			if err != nil {
				refusal, known := restRefusals[sqlerr.CodeOf(err)]
				if !known {
					refusal.status = http.StatusInternalServerError
				}
				w.WriteHeader(refusal.status)
				result = object{"error": object{"type": refusal.kind, "message": err.Error()}}
			}
			_ = json.NewEncoder(w).Encode(result)
		})
	}
	loaded := func(table *catalog.Table, err error) (any, error) {
		if err != nil {
			return nil, err
		}
		return object{"metadata-location": table.Metadata.File, "metadata": table.Metadata}, nil
	}

	const namespace = " /v1/namespaces/{ns}"
	handle("GET /v1/config", func(*http.Request, catalog.Ident, restRequest) (any, error) { return object{}, nil })
	handle("GET /v1/namespaces", func(r *http.Request, _ catalog.Ident, _ restRequest) (any, error) {
		all, err := cat.ListNamespaces(r.Context(), nil)
		return object{"namespaces": all}, err
	})
	handle("POST /v1/namespaces", func(r *http.Request, _ catalog.Ident, body restRequest) (any, error) {
		return object{}, cat.CreateNamespace(r.Context(), body.Namespace, body.Properties)
	})
	handle("GET"+namespace, func(r *http.Request, id catalog.Ident, _ restRequest) (any, error) {
		properties, err := cat.LoadNamespace(r.Context(), id.Namespace)
		return object{"properties": properties}, err
	})
	handle("DELETE"+namespace, func(r *http.Request, id catalog.Ident, _ restRequest) (any, error) {
		return object{}, cat.DropNamespace(r.Context(), id.Namespace)
	})
	mux.HandleFunc("POST"+namespace+"/properties", func(w http.ResponseWriter, r *http.Request) {
		var body struct{ Updates map[string]string } // elsewhere a list has this name
		err := json.NewDecoder(r.Body).Decode(&body)
		if err != nil || cat.AlterNamespace(r.Context(), catalog.Namespace{r.PathValue("ns")}, body.Updates, nil) != nil {
			w.WriteHeader(http.StatusInternalServerError)
		}
	})
	handle("GET"+namespace+"/tables", func(r *http.Request, id catalog.Ident, _ restRequest) (any, error) {
		names, err := cat.ListTables(r.Context(), id.Namespace)
		var identifiers []object
		for _, name := range names {
			identifiers = append(identifiers, object{"namespace": id.Namespace, "name": name})
		}
		return object{"identifiers": identifiers}, err
	})
	handle("POST"+namespace+"/tables", func(r *http.Request, id catalog.Ident, body restRequest) (any, error) {
		id.Name = body.Name
		def := iceberg.TableDefinition{Location: body.Location, Schema: body.Schema, Spec: body.Spec, Order: body.Order, Properties: body.Properties}
		return loaded(cat.StageTable(r.Context(), id, def))
	})
	handle("POST"+namespace+"/register", func(r *http.Request, id catalog.Ident, body restRequest) (any, error) {
		id.Name = body.Name
		return loaded(cat.RegisterTable(r.Context(), id, body.MetadataFile))
	})
	handle("GET"+namespace+"/tables/{table}", func(r *http.Request, id catalog.Ident, _ restRequest) (any, error) {
		return loaded(cat.LoadTable(r.Context(), id))
	})
	handle("POST"+namespace+"/tables/{table}", func(r *http.Request, _ catalog.Ident, body restRequest) (any, error) {
		tables, err := cat.Commit(r.Context(), body.change())
		if err != nil {
			return nil, err
		}
		return loaded(tables[0], nil)
	})
	handle("DELETE"+namespace+"/tables/{table}", func(r *http.Request, id catalog.Ident, _ restRequest) (any, error) {
		change := catalog.Change{Action: catalog.DropTable, Ident: id}
		if r.URL.Query().Get("purgeRequested") == "true" {
			change.Action = catalog.PurgeTable
		}
		return cat.Commit(r.Context(), change)
	})
	handle("POST /v1/tables/rename", func(r *http.Request, _ catalog.Ident, body restRequest) (any, error) {
		return cat.Commit(r.Context(), catalog.Change{Action: catalog.RenameTable, Ident: body.Source, To: body.Destination})
	})
	handle("POST /v1/transactions/commit", func(r *http.Request, _ catalog.Ident, body restRequest) (any, error) {
		var changes []catalog.Change
		for _, change := range body.Changes {
			changes = append(changes, change.change())
		}
		_, err := cat.Commit(r.Context(), changes...)
		return nil, err
	})
	return func(req *http.Request) (*http.Response, error) {
		recorder := httptest.NewRecorder()
		mux.ServeHTTP(recorder, req)
		return recorder.Result(), nil
	}
}
