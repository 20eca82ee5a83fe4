-- Tarn's own tables, version 4.

CREATE INDEX tarn_commit_by_age ON tarn_commit (committed_at);
