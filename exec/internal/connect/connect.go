// Package connect opens the catalog and the storage that a DSN names.
package connect

import (
	"context"
	"log/slog"
	"net/http"
	"strings"

	"github.com/icebergsql/icebergsql/blobio"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/file"
	"github.com/icebergsql/icebergsql/iceberg/catalog/rest"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

// Config is the part of a DSN that concerns the catalog and storage.
type Config struct {
	// Location is the DSN without its query.
	Location string
	// Catalog, if set, is the user's own, in place of Location.
	Catalog     catalog.Catalog
	Options     map[string]string
	ReadOnly    bool
	Sequential  bool
	CacheSize   int64
	HTTPClient  *http.Client
	TokenSource func(context.Context) (string, error)
	OpenBucket  blobio.BucketOpener
	Logger      *slog.Logger
}

// Open returns the catalog, and the store for locations that SQL names. Close both.
func Open(ctx context.Context, cfg Config) (catalog.Catalog, *blobio.Store, error) {
	properties := map[string]string{}
	for name, value := range cfg.Options {
		if isStorageOption(name) {
			properties[name] = value
		}
	}
	store := blobio.New(blobio.Options{Properties: properties, CacheSize: cfg.CacheSize, HTTPClient: cfg.HTTPClient, OpenBucket: cfg.OpenBucket})
	if cfg.ReadOnly {
		store = store.ReadOnly()
	}
	opened, err := openCatalog(ctx, store, cfg)
	if err != nil {
		store.Close()
		return nil, nil, err
	}
	return opened, store, nil
}

func isStorageOption(name string) bool {
	family, _, dotted := strings.Cut(name, ".")
	return dotted && family != "header"
}

func openCatalog(ctx context.Context, store *blobio.Store, cfg Config) (catalog.Catalog, error) {
	if cfg.Catalog != nil {
		return adapt(cfg.Catalog), nil
	}
	scheme, path, _ := strings.Cut(cfg.Location, ":")
	server := rest.Config{URI: cfg.Location, Options: cfg.Options, TokenSource: cfg.TokenSource, Sequential: cfg.Sequential, Logger: cfg.Logger}
	switch scheme = strings.ToLower(scheme); scheme {
	case "http", "https":
		return rest.Open(ctx, store, server)
	case "nessie+http", "nessie+https":
		server.URI = strings.TrimPrefix(scheme, "nessie+") + ":" + path
		return rest.OpenNessie(ctx, store, server)
	case "sqlite":
		return openSQLite(ctx, store, cfg, strings.TrimPrefix(path, "//"))
	case "postgres", "postgresql":
		return openPostgres(ctx, store, cfg)
	}
	if err := store.CheckBucket(ctx, cfg.Location); err != nil {
		return nil, err
	}
	if _, local := blobio.LocalPath(cfg.Location); local {
		if info, err := store.Stat(ctx, cfg.Location); err == nil && !info.IsDir {
			return nil, sqlerr.New(sqlerr.InvalidConfig, "%s is a file, not a warehouse directory; for a SQLite catalog, write sqlite:///<path>", cfg.Location)
		}
	}
	return file.New(store, cfg.Location), nil
}
