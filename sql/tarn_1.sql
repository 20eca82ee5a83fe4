-- Tarn's own tables, version 1.

CREATE TABLE tarn_metadata (
    key text PRIMARY KEY,
    value text NOT NULL
);

INSERT INTO tarn_metadata (key, value) VALUES ('version', '0');

-- The reply to each commit that had an idempotency key, written in that commit's transaction.
CREATE TABLE tarn_commit (
    key text COLLATE "C" PRIMARY KEY,
    request_hash text NOT NULL,
    snapshot_id bigint NOT NULL,
    reply text NOT NULL,
    committed_at timestamptz NOT NULL DEFAULT now()
);

-- Names for snapshots. They match without regard to ASCII case.
CREATE TABLE tarn_tag (
    name text NOT NULL,
    snapshot_id bigint NOT NULL,
    created_at timestamptz NOT NULL DEFAULT now()
);

CREATE UNIQUE INDEX tarn_tag_by_name ON tarn_tag (lower(name COLLATE "C"));

-- The last snapshot that each named consumer of a table's change feed has dealt with.
CREATE TABLE tarn_consumer (
    consumer_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    table_id bigint NOT NULL,
    name text NOT NULL,
    snapshot_id bigint NOT NULL,
    moved_at timestamptz NOT NULL DEFAULT now()
);

CREATE UNIQUE INDEX tarn_consumer_by_name ON tarn_consumer (table_id, lower(name COLLATE "C"));
