-- +goose Up
CREATE TABLE events (id bigint NOT NULL, at timestamptz) PARTITIONED BY (month(at));

-- +goose Down
DROP TABLE events;
