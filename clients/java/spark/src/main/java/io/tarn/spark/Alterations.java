package io.tarn.spark;

import io.tarn.client.Commit;
import io.tarn.client.Json;
import io.tarn.client.TarnException;
import io.tarn.client.model.Column;
import io.tarn.client.model.Names;
import io.tarn.client.model.Table;
import io.tarn.spark.value.SparkTypes;
import java.util.List;
import org.apache.spark.sql.connector.catalog.TableCatalog;
import org.apache.spark.sql.connector.catalog.TableChange;

/** Turns the parts of an ALTER TABLE into operations. */
final class Alterations {
    private Alterations() {}

    static void add(Commit commit, Table table, TableChange change) {
        if (change instanceof TableChange.SetProperty set) {
            setProperty(commit, table, set.property(), set.value());
        } else if (change instanceof TableChange.RemoveProperty remove) {
            setProperty(commit, table, remove.property(), null);
        } else if (change instanceof TableChange.ColumnChange column) {
            changeColumn(commit, table, column);
        } else {
            throw TarnException.unsupported(
                    "the lake has nothing like " + change.getClass().getSimpleName());
        }
    }

    private static void setProperty(Commit commit, Table table, String property, String value) {
        switch (property) {
            case TableCatalog.PROP_COMMENT ->
                    commit.change(table, "set_comment", "comment", Json.orNull(value));
            case Definitions.PARTITION_BY ->
                    commit.change(
                            table,
                            "set_partitioning",
                            "partition_by",
                            texts(Definitions.partitionKeys(value)));
            case Definitions.SORT_BY ->
                    commit.change(
                            table, "set_sorting", "sort_by", texts(Definitions.sortKeys(value)));
            default ->
                    commit.change(
                            table, "set_option", "name", property, "value", Json.orNull(value));
        }
    }

    private static List<String> texts(List<?> keys) {
        return keys.stream().map(Object::toString).toList();
    }

    private static void changeColumn(Commit commit, Table table, TableChange.ColumnChange change) {
        List<String> names = List.of(change.fieldNames());
        String path = Names.join(names);
        String name = names.get(names.size() - 1);
        if (change instanceof TableChange.AddColumn add && add.position() == null) {
            commit.addColumn(
                    table,
                    path,
                    Definitions.column(
                            name,
                            add.dataType(),
                            add.isNullable(),
                            add.defaultValue(),
                            add.comment()));
        } else if (change instanceof TableChange.DeleteColumn delete) {
            commit.change(table, "drop_column", "column", path, "if_exists", delete.ifExists());
        } else if (change instanceof TableChange.RenameColumn rename) {
            commit.change(table, "rename_column", "column", path, "to", rename.newName());
        } else if (change instanceof TableChange.UpdateColumnType retype) {
            commit.change(
                    table,
                    "alter_column",
                    "column",
                    path,
                    "type",
                    SparkTypes.toLake(name, retype.newDataType()).type());
        } else if (change instanceof TableChange.UpdateColumnNullability nullability) {
            commit.change(
                    table, "alter_column", "column", path, "nullable", nullability.nullable());
        } else if (change instanceof TableChange.UpdateColumnComment comment) {
            commit.change(
                    table,
                    "set_comment",
                    "column",
                    path,
                    "comment",
                    Json.orNull(comment.newComment()));
        } else if (change instanceof TableChange.UpdateColumnDefaultValue update) {
            Column column =
                    Column.find(table.columns(), name)
                            .filter(found -> names.size() == 1)
                            .orElseThrow(
                                    () ->
                                            TarnException.unsupported(
                                                    "only a top-level column can be given a default here"));
            commit.change(
                    table,
                    "alter_column",
                    "column",
                    path,
                    "default",
                    Json.orNull(Definitions.defaultText(column, update.newCurrentDefault())));
        } else {
            throw TarnException.unsupported(
                    "the lake keeps columns in the order in which they were added, so leave FIRST and AFTER out");
        }
    }
}
