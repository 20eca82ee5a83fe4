-- What DuckLake 1.1 adds to ducklake.sql. It runs only on a lake that is being created; Tarn never migrates a format.

ALTER TABLE ducklake_schema ADD parent_schema_id bigint;
ALTER TABLE ducklake_data_file ADD row_group_count bigint;
ALTER TABLE ducklake_delete_file ADD row_group_count bigint;
ALTER TABLE ducklake_file_column_stats ADD min_is_exact boolean, ADD max_is_exact boolean;
ALTER TABLE ducklake_table_column_stats ADD min_is_exact boolean, ADD max_is_exact boolean;

CREATE TABLE ducklake_view_column_tag (
    view_id bigint,
    column_name varchar,
    begin_snapshot bigint,
    end_snapshot bigint,
    key varchar,
    value varchar
);
