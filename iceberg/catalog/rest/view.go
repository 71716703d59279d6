package rest

import (
	"context"
	"net/http"

	"github.com/icebergsql/icebergsql/iceberg"
	"github.com/icebergsql/icebergsql/iceberg/catalog"
	"github.com/icebergsql/icebergsql/iceberg/catalog/internal/draft"
	"github.com/icebergsql/icebergsql/internal/sqlerr"
)

func (c *restCatalog) LoadView(ctx context.Context, id catalog.Ident) (*iceberg.ViewMetadata, error) {
	view, _, err := c.loadView(ctx, id)
	return view, err
}

func (c *restCatalog) loadView(ctx context.Context, id catalog.Ident) (_ *iceberg.ViewMetadata, token string, _ error) {
	var result loadResult
	switch err := c.invoke(ctx, http.MethodGet, viewRoute, id, nil, &result); sqlerr.CodeOf(err) {
	case "":
		view, err := iceberg.ParseViewMetadata(result.Metadata, result.File)
		return view, c.auth.tokenIn(result.Config), err
	case sqlerr.FeatureNotSupported, sqlerr.InvalidName:
		return nil, "", draft.NoView(id)
	default:
		return nil, "", meaning{missing: draft.NoView(id)}.explain(err)
	}
}

func (c *restCatalog) createView(ctx context.Context, change catalog.Change) error {
	id := change.Ident
	if !c.Capabilities().Views {
		return sqlerr.New(sqlerr.FeatureNotSupported, "this catalog does not store views")
	}
	view, err := iceberg.NewViewMetadata(change.View)
	if err != nil {
		return err
	}
	body := map[string]any{"name": id.Name, "schema": view.Schema(), "view-version": view.Current(), "properties": nonNil(view.Properties)}
	if view.Location != "" {
		body["location"] = view.Location
	}
	taken := sqlerr.New(sqlerr.DuplicateTable, "a table or view %q already exists", id)
	return meaning{noNamespace: draft.NoNamespace(id.Namespace), conflict: taken}.explain(c.invoke(ctx, http.MethodPost, viewsRoute, id, body, nil))
}

func (c *restCatalog) replaceView(ctx context.Context, change catalog.Change) error {
	base, token, err := c.loadView(ctx, change.Ident)
	if sqlerr.CodeOf(err) == sqlerr.UndefinedTable {
		return c.createView(ctx, change)
	}
	if err != nil {
		return err
	}
	view, err := base.Replace(change.View)
	if err != nil {
		return err
	}
	version := *view.Current()
	var updates []map[string]any
	if len(view.Schemas) > len(base.Schemas) {
		updates, version.SchemaID = append(updates, map[string]any{"action": "add-schema", "schema": view.Schema()}), iceberg.LastAdded
	}
	updates = append(updates,
		map[string]any{"action": "add-view-version", "view-version": version},
		map[string]any{"action": "set-current-view-version", "view-version-id": iceberg.LastAdded},
		map[string]any{"action": "set-properties", "updates": nonNil(change.View.Properties)})
	body := map[string]any{
		"identifier":   identifier(change.Ident),
		"requirements": []map[string]any{{"type": "assert-view-uuid", "uuid": base.UUID}},
		"updates":      updates,
	}
	req, err := c.request(http.MethodPost, viewRoute, change.Ident, body)
	if err != nil {
		return err
	}
	req.token = token
	return lostRace(c.call(ctx, req, nil), draft.LostRace(change.Ident))
}
