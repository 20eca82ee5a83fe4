-- Tarn's own tables, version 4.

CREATE INDEX tarn_commit_by_age ON tarn_commit (committed_at);

-- Whose quota a grant counts against: a caller's name, or 'admin' for the lake's admins. NULL if it is not known.
ALTER TABLE tarn_grant ADD COLUMN granted_by text;
