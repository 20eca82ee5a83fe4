package io.tarn.trino;

import io.airlift.json.JsonCodec;
import io.airlift.json.JsonCodecFactory;
import io.tarn.client.model.View;
import io.trino.spi.connector.ConnectorViewDefinition;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * How the lake keeps a Trino view. DuckDB parses every view, whatever its dialect, and prints it
 * anew when it renames one. So the definition is a text constant in a query that DuckDB can parse,
 * and that fails with a reason.
 */
final class Views {
    static final String DIALECT = "trino";

    private static final JsonCodec<ConnectorViewDefinition> CODEC =
            new JsonCodecFactory().jsonCodec(ConnectorViewDefinition.class);
    private static final Pattern DEFINITION =
            Pattern.compile("'trino view: (\\{.*\\})'", Pattern.DOTALL);

    private Views() {}

    static String encode(ConnectorViewDefinition view) {
        return "SELECT error('only Trino can run this view') AS error FROM (SELECT 'trino view: "
                + CODEC.toJson(view).replace("'", "''")
                + "')";
    }

    /** Empty for another engine's view. */
    static Optional<ConnectorViewDefinition> decode(View view) {
        Matcher found = DEFINITION.matcher(Objects.requireNonNullElse(view.sql(), ""));
        if (!found.find()) {
            return Optional.empty();
        }
        try {
            ConnectorViewDefinition stored = CODEC.fromJson(found.group(1).replace("''", "'"));
            return Optional.of(
                    with(stored, stored.getColumns(), Optional.ofNullable(view.comment())));
        } catch (IllegalArgumentException notTrinos) {
            return Optional.empty();
        }
    }

    static ConnectorViewDefinition withColumnComment(
            ConnectorViewDefinition view, String name, Optional<String> comment) {
        return with(
                view,
                view.getColumns().stream()
                        .map(
                                column ->
                                        column.getName().equalsIgnoreCase(name)
                                                ? new ConnectorViewDefinition.ViewColumn(
                                                        column.getName(), column.getType(), comment)
                                                : column)
                        .toList(),
                view.getComment());
    }

    private static ConnectorViewDefinition with(
            ConnectorViewDefinition view,
            List<ConnectorViewDefinition.ViewColumn> columns,
            Optional<String> comment) {
        return new ConnectorViewDefinition(
                view.getOriginalSql(),
                view.getCatalog(),
                view.getSchema(),
                columns,
                comment,
                view.getOwner(),
                view.isRunAsInvoker(),
                view.getPath());
    }
}
