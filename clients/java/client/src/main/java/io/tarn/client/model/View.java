package io.tarn.client.model;

import java.util.List;

/** A view. Tarn stores its SQL and never runs it. */
public record View(
        long id,
        String schema,
        String name,
        String dialect,
        String sql,
        List<String> columnAliases,
        String comment) {}
