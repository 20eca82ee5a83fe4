-- Tarn's own tables, as a lake gets them when Tarn first writes to it. A lake that has older ones gets the same
-- tables from the tarn_N_to_M.sql scripts.

CREATE TABLE tarn_metadata (
    key text PRIMARY KEY,
    value text NOT NULL
);

INSERT INTO tarn_metadata (key, value) VALUES ('version', '4');

-- The reply to each commit that had an idempotency key, written in that commit's transaction.
-- Callers that write different tables may use the same key.
CREATE TABLE tarn_commit (
    key text COLLATE "C",
    request_hash text NOT NULL,
    snapshot_id bigint NOT NULL,
    reply text NOT NULL,
    committed_at timestamptz NOT NULL DEFAULT now(),
    caller text COLLATE "C" NOT NULL DEFAULT '', -- empty without authentication
    batch text COLLATE "C",                      -- STREAM-NUMBER: the key lasts until its stream has another batch
    PRIMARY KEY (key, caller, request_hash)
);

CREATE INDEX tarn_commit_by_age ON tarn_commit (committed_at);
CREATE INDEX tarn_commit_by_batch ON tarn_commit (batch) WHERE batch IS NOT NULL;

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
    moved_at timestamptz NOT NULL DEFAULT now(),
    moved_by text,     -- the caller whom expiry names when this consumer holds it back
    table_names text[] -- every name that the table has had, in lower case; shows that a name now means another table
);

CREATE UNIQUE INDEX tarn_consumer_by_name ON tarn_consumer (table_id, lower(name COLLATE "C"));

-- A token's secret is 256 random bits, so a plain SHA-256 of it is safe to store.
CREATE TABLE tarn_token (
    token_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name text NOT NULL,
    secret_hash text COLLATE "C" NOT NULL UNIQUE,
    created_at timestamptz NOT NULL DEFAULT now(),
    expires_at timestamptz
);

CREATE UNIQUE INDEX tarn_token_by_name ON tarn_token (lower(name COLLATE "C"));

-- A grant goes to a token or to a claim. It is on a schema, on a table, or with neither on the lake.
CREATE TABLE tarn_grant (
    grant_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    level text NOT NULL CHECK (level IN ('read', 'write', 'admin')),
    token_id bigint REFERENCES tarn_token ON DELETE CASCADE,
    claim text,
    claim_value text,
    schema_id bigint,
    table_id bigint,
    created_at timestamptz NOT NULL DEFAULT now(),
    granted_by text, -- the caller who last gave it; NULL in version 3, and without authentication
    quota_holder text, -- whose quota it counts against: a caller's name, 'admin' for the lake's admins, or NULL
    -- A grant by name is on whichever table has table_name in that schema. Its table_id is -2, which no table has, so
    -- that a replica of version 3 does not take it for a grant on the lake.
    name_schema_id bigint,
    table_name text,
    CHECK ((token_id IS NULL) <> (claim IS NULL) AND (claim IS NULL) = (claim_value IS NULL)),
    CHECK (schema_id IS NULL OR table_id IS NULL)
);

CREATE INDEX tarn_grant_by_token ON tarn_grant (token_id);

-- Maintenance jobs, queued, running and finished.
CREATE TABLE tarn_job (
    job_id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    type text NOT NULL,
    table_id bigint,
    older_than timestamptz,
    max_removals bigint,
    dry_run boolean NOT NULL,
    purge boolean NOT NULL,
    scheduled boolean NOT NULL,
    requested_by text,
    state text NOT NULL DEFAULT 'queued' CHECK (state IN ('queued', 'running', 'done', 'failed', 'cancelled')),
    cancel_requested boolean NOT NULL DEFAULT false,
    attempts bigint NOT NULL DEFAULT 0,
    progress text, -- JSON, as the API shows it
    result text,   -- likewise
    error text,
    created_at timestamptz NOT NULL DEFAULT now(),
    started_at timestamptz,
    finished_at timestamptz,
    request text,  -- JSON: what a load is to read, and how
    table_name text -- as it was when the job was queued
);

CREATE INDEX tarn_job_unfinished ON tarn_job (job_id) WHERE finished_at IS NULL;

-- A piece of flushing or compaction that someone is working on. Its commit removes the row.
CREATE TABLE tarn_task (
    task_id text COLLATE "C" PRIMARY KEY,
    table_id bigint NOT NULL,
    job_id bigint,               -- NULL if an outside engine has leased it
    file_ids bigint[] NOT NULL,  -- what it keeps other tasks from; -1 stands for the inlined rows
    expectation text NOT NULL,   -- JSON: what its commit checks
    expires_at timestamptz NOT NULL
);

CREATE INDEX tarn_task_by_table ON tarn_task (table_id);

-- What a snapshot's commit changed besides what DuckLake's log lists: the options of a schema or table, or with -1 a tag.
CREATE TABLE tarn_unlogged_change (
    snapshot_id bigint,
    object_id bigint,
    PRIMARY KEY (snapshot_id, object_id)
);

-- The size of each file in ducklake_files_scheduled_for_deletion, by hashtextextended(path, 0).
CREATE TABLE tarn_pending_size (
    path_hash bigint PRIMARY KEY,
    size_bytes bigint NOT NULL
);

-- The row ids that each registered file was given. They tell whether its rows are still in the table, after
-- compaction has taken the file out of the catalog. A digest tells other contents under the same path apart.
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

-- A lake that Tarn adopts may have imported files already.
INSERT INTO tarn_registration
SELECT table_id, data_file_id, begin_snapshot, row_id_start, record_count, file_size_bytes, NULL, NULL,
       path_is_relative, path
FROM ducklake_data_file WHERE mapping_id IS NOT NULL AND row_id_start IS NOT NULL;

CREATE INDEX tarn_registration_by_path ON tarn_registration (table_id, hashtextextended(path, 0));

-- Clean-up asks for the footers' digests, which only imported files have.
CREATE INDEX tarn_registration_of_import ON tarn_registration (data_file_id) WHERE digest_kind = 0;

-- When a caller was last told that no commit has landed with a key. Its commits that arrived earlier are refused.
CREATE TABLE tarn_key_miss (
    key text COLLATE "C",
    caller text COLLATE "C",
    object_ids bigint[], -- the schemas and tables that the caller could write, ascending; NULL for the whole lake
    missed_at timestamptz NOT NULL,
    PRIMARY KEY (key, caller)
);

-- The tables that have been read through the Iceberg catalog. src/mirror/README.md explains these four.
CREATE TABLE tarn_iceberg_table (
    table_id bigint PRIMARY KEY,
    folder text NOT NULL,     -- of the files that Tarn generates for it
    marker text NOT NULL,     -- what the marker file there holds, unless the folder and the catalog have parted
    epoch bigint NOT NULL,    -- grows when they have
    cleanup_from timestamptz  -- the oldest lease of a part that is no longer current
);

-- What one step of generating has made, under a digest of all that went into it.
CREATE TABLE tarn_iceberg_part (
    table_id bigint,
    key text COLLATE "C",
    kind smallint NOT NULL,
    files text NOT NULL,   -- names, with a blank after each
    needs text NOT NULL,   -- keys, likewise
    record bytea NOT NULL, -- what later steps need to know of it
    snapshot_id bigint,    -- of a manifest list
    leased_at timestamptz NOT NULL,
    PRIMARY KEY (table_id, key)
);

-- Digests do not compress.
ALTER TABLE tarn_iceberg_part ALTER files SET STORAGE EXTERNAL, ALTER needs SET STORAGE EXTERNAL;
CREATE INDEX tarn_iceberg_lists ON tarn_iceberg_part (table_id) WHERE snapshot_id IS NOT NULL;

-- The snapshots that Iceberg readers have been given. One keeps its id through expiry while the table stays the same.
CREATE TABLE tarn_iceberg_snapshot (
    table_id bigint,
    snapshot_id bigint,
    snapshot_time timestamptz NOT NULL,
    unchanged_through bigint NOT NULL,
    PRIMARY KEY (table_id, snapshot_id)
);

-- Metadata files that are kept for as long as their snapshot has a tag.
CREATE TABLE tarn_iceberg_export (
    table_id bigint,
    snapshot_id bigint,
    key text COLLATE "C",
    PRIMARY KEY (table_id, snapshot_id, key)
);

-- What an Iceberg writer has said of each of its commits.
CREATE TABLE tarn_iceberg_commit (
    table_id bigint,
    snapshot_id bigint,
    client_id bigint NOT NULL,   -- the id that the writer gave the snapshot
    manifest_list text NOT NULL, -- the writer's own, which tells a resend from another commit
    operation text NOT NULL,
    summary text NOT NULL,       -- the members of a JSON object
    stream text COLLATE "C",     -- a digest that all commits of one streaming job share
    PRIMARY KEY (table_id, snapshot_id)
);

CREATE UNIQUE INDEX tarn_iceberg_commit_by_client_id ON tarn_iceberg_commit (client_id, table_id);
CREATE INDEX tarn_iceberg_commit_by_stream ON tarn_iceberg_commit (table_id, stream, snapshot_id)
    WHERE stream IS NOT NULL;

-- Runs of snapshots that Tarn made, and of which it knows whether they are plain appends. DuckLake's log does not say.
CREATE TABLE tarn_transaction (
    last_snapshot bigint PRIMARY KEY,
    first_snapshot bigint NOT NULL,
    dependent_snapshots bigint[] -- these depend on the rows that they found, unlike a plain append
);

-- Who made the snapshots of one transaction. Without authentication it stays empty.
CREATE TABLE tarn_caller (
    last_snapshot bigint PRIMARY KEY,
    snapshot_ids bigint[] NOT NULL, -- ascending
    callers text[] NOT NULL
);

-- What a snapshot did to a table, where DuckLake's log cannot tell: a load, a restore, an overwrite and so on.
CREATE TABLE tarn_action (
    snapshot_id bigint NOT NULL,
    table_id bigint NOT NULL,
    kind text NOT NULL,
    target_snapshot bigint -- the one that it restored or reverted
);

CREATE INDEX tarn_action_by_snapshot ON tarn_action (snapshot_id);

-- Where the flushes and compactions of the last day have moved rows. A delete from before one follows its rows.
CREATE TABLE tarn_rewrite (
    snapshot_id bigint PRIMARY KEY,
    table_id bigint NOT NULL,
    kind text NOT NULL,
    source_ids bigint[] NOT NULL,
    output_ids bigint[] NOT NULL,
    -- Of the sources of a merge, whose rows leave ducklake_data_file.
    source_paths text[] NOT NULL,
    source_row_id_starts bigint[] NOT NULL,
    source_record_counts bigint[] NOT NULL,
    committed_at timestamptz NOT NULL DEFAULT now()
);

-- A cache: the summaries of a large table's files at one snapshot, from which a cold plan sees what it has to read.
CREATE TABLE tarn_outline (
    table_id bigint PRIMARY KEY,
    as_of bigint NOT NULL,
    as_of_time timestamptz NOT NULL,
    content bytea NOT NULL
);

-- The files that each load has taken, so that the next one can skip them. A restore, a clone or a publish copies rows.
CREATE TABLE tarn_loaded_file (
    table_id bigint NOT NULL,
    loaded_snapshot bigint NOT NULL, -- of the load itself, which its copies share
    begin_snapshot bigint NOT NULL,
    end_snapshot bigint,
    name_digests bigint[] NOT NULL,
    content_digests bigint[] NOT NULL
);

CREATE INDEX tarn_loaded_file_by_table ON tarn_loaded_file (table_id, begin_snapshot);

-- The table that each clone was made from, and the snapshot at which the two were last the same. The counts are the
-- original's at that time. They show whether it has changed since, once the log of its changes has expired.
CREATE TABLE tarn_clone (
    table_id bigint PRIMARY KEY,
    original_id bigint NOT NULL,
    original_snapshot bigint NOT NULL,
    clone_snapshot bigint NOT NULL,
    row_count bigint,           -- NULL if it is known to have changed
    note_count bigint NOT NULL, -- of its comment and properties
    next_row_id bigint,         -- these two as in ducklake_table_stats; NULL if they are not known
    record_count bigint
);

-- The data files and delete files that have the bytes of an earlier one. All copies of a file name the first.
CREATE TABLE tarn_file_copy (
    table_id bigint,
    data_file_id bigint,
    first_file_id bigint NOT NULL
);

-- Rows are written before the writers' lock, whose holder must not wait for them. So the index is not unique.
CREATE INDEX tarn_file_copy_by_file ON tarn_file_copy (table_id, data_file_id);
