-- +goose Up
ALTER TABLE events ADD COLUMN kind text DEFAULT 'click';

-- +goose Down
ALTER TABLE events DROP COLUMN kind;
