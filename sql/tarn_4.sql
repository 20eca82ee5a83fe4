-- Tarn's own tables, version 4.

CREATE INDEX tarn_commit_by_age ON tarn_commit (committed_at);

-- Whose quota a grant counts against: a caller's name, or 'admin' for the lake's admins. NULL if it is not known.
ALTER TABLE tarn_grant ADD COLUMN granted_by text;

-- What a snapshot's commit changed besides what DuckLake's log lists: the options of a schema or table, or with -1 a tag.
CREATE TABLE IF NOT EXISTS tarn_unlogged_change (
    snapshot_id bigint,
    object_id bigint,
    PRIMARY KEY (snapshot_id, object_id)
);

-- The size of each file in ducklake_files_scheduled_for_deletion, by hashtextextended(path, 0).
CREATE TABLE IF NOT EXISTS tarn_pending_size (
    path_hash bigint PRIMARY KEY,
    size_bytes bigint NOT NULL
);

-- The caller who last moved a consumer, whom expiry names when the consumer holds it back.
ALTER TABLE tarn_consumer ADD COLUMN moved_by text;

-- Every name that the consumer's table has had, in lower case. They tell that a name has gone to another table.
ALTER TABLE tarn_consumer ADD COLUMN table_names text[];

-- The row ids that each registered file was given. They tell whether its rows are still in the table, after
-- compaction has taken the file out of the catalog. A digest tells other contents under the same path apart.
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

-- Clean-up asks for the footers' digests, which only imported files have.
CREATE INDEX tarn_registration_of_import ON tarn_registration (data_file_id) WHERE digest_kind = 0;

-- Callers that write different tables may use the same key. Without authentication the caller is empty.
ALTER TABLE tarn_commit ADD COLUMN caller text COLLATE "C" NOT NULL DEFAULT '',
    DROP CONSTRAINT tarn_commit_pkey, ADD PRIMARY KEY (key, caller, request_hash);

-- STREAM-NUMBER, for a key that lasts until its stream has another batch.
ALTER TABLE tarn_commit ADD COLUMN batch text COLLATE "C";

CREATE INDEX tarn_commit_by_batch ON tarn_commit (batch) WHERE batch IS NOT NULL;

-- When a caller was last told that no commit has landed with a key. Its commits that arrived earlier are refused.
CREATE TABLE IF NOT EXISTS tarn_key_miss (
    key text COLLATE "C",
    caller text COLLATE "C",
    object_ids bigint[], -- the schemas and tables that the caller could write, ascending; NULL for the whole lake
    missed_at timestamptz NOT NULL,
    PRIMARY KEY (key, caller)
);
