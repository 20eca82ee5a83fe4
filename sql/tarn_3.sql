-- Tarn's own tables, version 3: maintenance.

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
    finished_at timestamptz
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
