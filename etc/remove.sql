-- Removes all that Tarn added to one lake's catalog: the tables and indexes whose names begin with tarn_.
-- Tags, consumers, tokens, grants, jobs and idempotency records go with them. The lake itself does not change.
--
--     psql -v ON_ERROR_STOP=1 -f remove.sql DATABASE
--
-- For a lake outside the schema public, put -c 'SET search_path = SCHEMA' before -f.

DO $$
DECLARE
    lake oid := (SELECT relnamespace FROM pg_class WHERE oid = to_regclass('ducklake_metadata'));
    names text;
BEGIN
    IF lake IS NULL THEN
        RAISE 'there is no lake on the search path' USING HINT = 'SET search_path to the schema of the ducklake_* tables.';
    END IF;
    IF EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'tarn') THEN
        RAISE 'Tarn is still connected to this database' USING HINT = 'Stop every replica first.';
    END IF;

    -- One statement for all, since they may refer to each other. Without CASCADE, an object of yours that depends on
    -- one of them stops the script, and nothing is removed.
    SELECT string_agg(oid::regclass::text, ', ') INTO names
    FROM pg_class WHERE relnamespace = lake AND relkind IN ('r', 'p') AND starts_with(relname, 'tarn_');
    IF names IS NOT NULL THEN
        EXECUTE 'DROP TABLE ' || names;
    END IF;

    -- Those on the ducklake_* tables, the tables of inlined rows among them.
    SELECT string_agg(i.oid::regclass::text, ', ') INTO names
    FROM pg_index JOIN pg_class i ON i.oid = indexrelid JOIN pg_class t ON t.oid = indrelid
    WHERE i.relnamespace = lake AND starts_with(i.relname, 'tarn_') AND starts_with(t.relname, 'ducklake_');
    IF names IS NOT NULL THEN
        EXECUTE 'DROP INDEX ' || names;
    END IF;
END
$$;
