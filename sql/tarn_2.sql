-- Tarn's own tables, version 2: who may call, and what they may do.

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
    CHECK ((token_id IS NULL) <> (claim IS NULL) AND (claim IS NULL) = (claim_value IS NULL)),
    CHECK (schema_id IS NULL OR table_id IS NULL)
);

CREATE INDEX tarn_grant_by_token ON tarn_grant (token_id);
