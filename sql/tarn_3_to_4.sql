-- Takes Tarn's tables from version 3 to version 4. tarn.sql says what each table and column is for.
-- The new tables may be there already: pg_restore --clean of a dump of version 3 does not drop them.

CREATE INDEX tarn_commit_by_age ON tarn_commit (committed_at);

ALTER TABLE tarn_grant ADD COLUMN granted_by text, ADD COLUMN quota_holder text,
    ADD COLUMN name_schema_id bigint, ADD COLUMN table_name text;

CREATE TABLE IF NOT EXISTS tarn_unlogged_change (
    snapshot_id bigint,
    object_id bigint,
    PRIMARY KEY (snapshot_id, object_id)
);

CREATE TABLE IF NOT EXISTS tarn_pending_size (
    path_hash bigint PRIMARY KEY,
    size_bytes bigint NOT NULL
);

ALTER TABLE tarn_consumer ADD COLUMN moved_by text;

ALTER TABLE tarn_consumer ADD COLUMN table_names text[];

DROP TABLE IF EXISTS tarn_registration;

CREATE TABLE tarn_registration (
    table_id bigint,
    data_file_id bigint,
    snapshot_id bigint,
    row_id_start bigint,
    record_count bigint,
    file_size_bytes bigint,
    digest_kind bigint,
    digest bigint,
    path_is_relative boolean,
    path text
);

INSERT INTO tarn_registration
SELECT table_id, data_file_id, begin_snapshot, row_id_start, record_count, file_size_bytes, NULL, NULL,
       path_is_relative, path
FROM ducklake_data_file WHERE mapping_id IS NOT NULL AND row_id_start IS NOT NULL;

CREATE INDEX tarn_registration_by_path ON tarn_registration (table_id, hashtextextended(path, 0));

CREATE INDEX tarn_registration_of_import ON tarn_registration (data_file_id) WHERE digest_kind = 0;

ALTER TABLE tarn_commit ADD COLUMN caller text COLLATE "C" NOT NULL DEFAULT '',
    DROP CONSTRAINT tarn_commit_pkey, ADD PRIMARY KEY (key, caller, request_hash);

ALTER TABLE tarn_commit ADD COLUMN batch text COLLATE "C";

CREATE INDEX tarn_commit_by_batch ON tarn_commit (batch) WHERE batch IS NOT NULL;

CREATE TABLE IF NOT EXISTS tarn_key_miss (
    key text COLLATE "C",
    caller text COLLATE "C",
    object_ids bigint[], -- the schemas and tables that the caller could write, ascending; NULL for the whole lake
    missed_at timestamptz NOT NULL,
    PRIMARY KEY (key, caller)
);

DROP TABLE IF EXISTS tarn_iceberg_table, tarn_iceberg_part, tarn_iceberg_snapshot, tarn_iceberg_export,
    tarn_iceberg_commit;

CREATE TABLE tarn_iceberg_table (
    table_id bigint PRIMARY KEY,
    folder text NOT NULL,
    marker text NOT NULL,
    epoch bigint NOT NULL,
    cleanup_from timestamptz
);

CREATE TABLE tarn_iceberg_part (
    table_id bigint,
    key text COLLATE "C",
    kind smallint NOT NULL,
    files text NOT NULL,
    needs text NOT NULL,
    record bytea NOT NULL,
    snapshot_id bigint,
    leased_at timestamptz NOT NULL,
    PRIMARY KEY (table_id, key)
);

ALTER TABLE tarn_iceberg_part ALTER files SET STORAGE EXTERNAL, ALTER needs SET STORAGE EXTERNAL;
CREATE INDEX tarn_iceberg_lists ON tarn_iceberg_part (table_id) WHERE snapshot_id IS NOT NULL;

CREATE TABLE tarn_iceberg_snapshot (
    table_id bigint,
    snapshot_id bigint,
    snapshot_time timestamptz NOT NULL,
    unchanged_through bigint NOT NULL,
    PRIMARY KEY (table_id, snapshot_id)
);

CREATE TABLE tarn_iceberg_export (
    table_id bigint,
    snapshot_id bigint,
    key text COLLATE "C",
    PRIMARY KEY (table_id, snapshot_id, key)
);

CREATE TABLE tarn_iceberg_commit (
    table_id bigint,
    snapshot_id bigint,
    client_id bigint NOT NULL,
    manifest_list text NOT NULL,
    operation text NOT NULL,
    summary text NOT NULL,
    stream text COLLATE "C",
    PRIMARY KEY (table_id, snapshot_id)
);

CREATE UNIQUE INDEX tarn_iceberg_commit_by_client_id ON tarn_iceberg_commit (client_id, table_id);
CREATE INDEX tarn_iceberg_commit_by_stream ON tarn_iceberg_commit (table_id, stream, snapshot_id)
    WHERE stream IS NOT NULL;

DROP TABLE IF EXISTS tarn_transaction, tarn_caller, tarn_action, tarn_rewrite, tarn_outline;

CREATE TABLE tarn_transaction (
    last_snapshot bigint PRIMARY KEY,
    first_snapshot bigint NOT NULL,
    dependent_snapshots bigint[]
);

CREATE TABLE tarn_caller (
    last_snapshot bigint PRIMARY KEY,
    snapshot_ids bigint[] NOT NULL,
    callers text[] NOT NULL
);

CREATE TABLE tarn_action (
    snapshot_id bigint NOT NULL,
    table_id bigint NOT NULL,
    kind text NOT NULL,
    target_snapshot bigint
);

CREATE INDEX tarn_action_by_snapshot ON tarn_action (snapshot_id);

CREATE TABLE tarn_rewrite (
    snapshot_id bigint PRIMARY KEY,
    table_id bigint NOT NULL,
    kind text NOT NULL,
    source_ids bigint[] NOT NULL,
    output_ids bigint[] NOT NULL,
    source_paths text[] NOT NULL,
    source_row_id_starts bigint[] NOT NULL,
    source_record_counts bigint[] NOT NULL,
    committed_at timestamptz NOT NULL DEFAULT now()
);

CREATE TABLE tarn_outline (
    table_id bigint PRIMARY KEY,
    as_of bigint NOT NULL,
    as_of_time timestamptz NOT NULL,
    content bytea NOT NULL
);

ALTER TABLE tarn_job ADD COLUMN request text;
ALTER TABLE tarn_job ADD COLUMN IF NOT EXISTS table_name text;

DROP TABLE IF EXISTS tarn_loaded_file, tarn_clone, tarn_file_copy;

CREATE TABLE tarn_loaded_file (
    table_id bigint NOT NULL,
    loaded_snapshot bigint NOT NULL,
    begin_snapshot bigint NOT NULL,
    end_snapshot bigint,
    name_digests bigint[] NOT NULL,
    content_digests bigint[] NOT NULL
);

CREATE INDEX tarn_loaded_file_by_table ON tarn_loaded_file (table_id, begin_snapshot);

CREATE TABLE tarn_clone (
    table_id bigint PRIMARY KEY,
    original_id bigint NOT NULL,
    original_snapshot bigint NOT NULL,
    clone_snapshot bigint NOT NULL,
    row_count bigint,
    note_count bigint NOT NULL,
    next_row_id bigint,
    record_count bigint
);

CREATE TABLE tarn_file_copy (
    table_id bigint,
    data_file_id bigint,
    first_file_id bigint NOT NULL
);

-- Rows are written before the writers' lock, whose holder must not wait for them. So the index is not unique.
CREATE INDEX tarn_file_copy_by_file ON tarn_file_copy (table_id, data_file_id);

-- Version 3 kept the table-level bounds of a column that is all NULL in one of its files. DuckDB's rewrite spoils those.
DELETE FROM ducklake_table_column_stats WHERE (table_id, column_id) IN (
    SELECT table_id, column_id FROM ducklake_file_column_stats
    WHERE value_count IS NULL AND null_count > 0 AND min_value IS NULL AND extra_stats IS NULL
);

UPDATE tarn_metadata SET value = '4' WHERE key = 'version';
