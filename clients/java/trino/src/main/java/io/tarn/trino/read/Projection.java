package io.tarn.trino.read;

import static io.trino.spi.type.BigintType.BIGINT;

import io.tarn.client.model.Column;
import io.tarn.client.model.DataFile;
import io.tarn.client.model.Type.Kind;
import io.tarn.client.parquet.ColumnSource;
import io.tarn.client.parquet.FieldMatcher;
import io.tarn.client.parquet.ParquetField;
import io.tarn.client.parquet.ParquetField.Shape;
import io.tarn.client.parquet.ParquetTypes;
import io.tarn.trino.FieldHandle;
import io.tarn.trino.io.ParquetFieldReader;
import io.tarn.trino.io.RawValues;
import io.tarn.trino.value.Codec;
import io.tarn.trino.value.Domains;
import io.trino.spi.block.Block;
import io.trino.spi.block.RowBlock;
import io.trino.spi.block.RunLengthEncodedBlock;
import io.trino.spi.connector.SourcePage;
import io.trino.spi.predicate.Domain;
import io.trino.spi.predicate.TupleDomain;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;

/**
 * Finds a scan's fields in one file. Each column is read once, with only the struct fields that are
 * needed.
 */
final class Projection {
    private final DataFile file;
    private final FieldMatcher layout;
    private final ParquetFieldReader reader;
    private final Map<Integer, Read> reads = new HashMap<>();
    private Function<SourcePage, Block> rowIds;

    private record Read(ColumnSource source, Function<SourcePage, Block> block) {}

    Projection(
            DataFile file,
            FieldMatcher layout,
            ParquetFieldReader reader,
            List<FieldHandle> fields) {
        this.file = file;
        this.layout = layout;
        this.reader = reader;
        for (FieldHandle field : fields) {
            if (!field.isHidden()) {
                reads.computeIfAbsent(
                        field.top().id(), _ -> read(layout.source(prune(field.top(), fields))));
            }
        }
    }

    /**
     * Trino's own decoders would overflow on an infinite time of the other units, or one with a
     * zone.
     */
    static boolean isNative(ParquetField field, io.tarn.client.model.Type type) {
        return field.shape() == Shape.PRIMITIVE
                && (type.kind() == Kind.TIMESTAMP
                        ? holdsMicros(field)
                        : ParquetTypes.isPlain(field.primitive(), type));
    }

    private static boolean holdsMicros(ParquetField field) {
        return field.primitive().getPrimitiveTypeName() == PrimitiveTypeName.INT64
                && ParquetTypes.of(field.primitive()).kind() == Kind.TIMESTAMP;
    }

    static Block positions(SourcePage page) {
        return page.getBlock(page.getChannelCount() - 1);
    }

    private static Column prune(Column column, List<FieldHandle> fields) {
        if (fields.stream().anyMatch(field -> field.leaf().id() == column.id())) {
            return column;
        }
        return column.withParts(
                column.id(),
                column.children().stream()
                        .filter(
                                child ->
                                        fields.stream()
                                                .anyMatch(field -> field.path().contains(child)))
                        .map(child -> prune(child, fields))
                        .toList());
    }

    private Read read(ColumnSource source) {
        if (source.isConstant()) {
            return new Read(source, constant(source.column(), source.constant()));
        }
        int channel = reader.request(source.stored(), source.isNative() ? source.column() : null);
        if (source.isNative()) {
            return new Read(source, page -> page.getBlock(channel));
        }
        Codec raw = RawValues.reader(source.stored());
        Codec codec = Codec.of(source.column());
        return new Read(
                source,
                page -> {
                    Block block = page.getBlock(channel);
                    return codec.block(
                            block.getPositionCount(),
                            row -> source.convert().apply(raw.read(block, row)));
                });
    }

    private static Function<SourcePage, Block> constant(Column column, Object value) {
        Block single = Codec.of(column).block(1, _ -> value);
        return page -> RunLengthEncodedBlock.create(single, page.getPositionCount());
    }

    Function<SourcePage, Block> output(FieldHandle field) {
        Function<SourcePage, Block> block =
                field.isHidden() ? hidden(field.top()) : reads.get(field.top().id()).block;
        Column column =
                field.isHidden() ? field.top() : reads.get(field.top().id()).source.column();
        for (Column step : field.path().subList(1, field.path().size())) {
            int index = indexOf(column, step);
            block = block.andThen(struct -> RowBlock.getRowFieldsFromBlock(struct).get(index));
            column = column.child(index);
        }
        return block;
    }

    private static int indexOf(Column struct, Column field) {
        return struct.children().stream().map(Column::id).toList().indexOf(field.id());
    }

    private Function<SourcePage, Block> hidden(Column column) {
        if (column.equals(FieldHandle.ROW_LOCATION)) {
            List<Function<SourcePage, Block>> parts =
                    column.children().stream().map(this::hidden).toList();
            return page ->
                    RowBlock.fromFieldBlocks(
                            page.getPositionCount(),
                            parts.stream().map(part -> part.apply(page)).toArray(Block[]::new));
        }
        if (column.equals(FieldHandle.ROW_ID)) {
            rowIds = rowIds == null ? rowIds() : rowIds;
            return rowIds;
        }
        return column.equals(FieldHandle.POSITION)
                ? Projection::positions
                : constant(
                        column,
                        column.equals(FieldHandle.PATH)
                                ? file.path().getBytes(StandardCharsets.UTF_8)
                                : (Object) file.id());
    }

    private Function<SourcePage, Block> rowIds() {
        int channel =
                layout.internal(Column.ROW_ID)
                        .map(field -> reader.request(field, Column.ROW_ID))
                        .orElse(-1);
        Codec codec = Codec.of(Column.ROW_ID);
        return page ->
                codec.block(
                        page.getPositionCount(),
                        row ->
                                file.rowId(
                                        channel < 0
                                                ? null
                                                : (Long) codec.read(page.getBlock(channel), row),
                                        BIGINT.getLong(positions(page), row)));
    }

    /** The part of a predicate that can skip this file's row groups. */
    TupleDomain<ColumnDescriptor> toStored(TupleDomain<FieldHandle> predicate) {
        Map<ColumnDescriptor, Domain> stored = new HashMap<>();
        predicate
                .getDomains()
                .orElseThrow()
                .forEach(
                        (field, domain) -> {
                            Read read = reads.get(field.top().id());
                            if (read != null && !read.source.isConstant()) {
                                addStored(read.source, field, domain, stored);
                            }
                        });
        return TupleDomain.withColumnDomains(stored);
    }

    private void addStored(
            ColumnSource source,
            FieldHandle field,
            Domain domain,
            Map<ColumnDescriptor, Domain> domains) {
        Column column = source.column();
        ParquetField stored = source.stored();
        List<String> names = new ArrayList<>(List.of(stored.name()));
        for (Column step : field.path().subList(1, field.path().size())) {
            int index = indexOf(column, step);
            if (index < 0 || !source.isNative()) {
                return;
            }
            column = column.child(index);
            stored = stored.child(index);
            names.add(stored.name());
        }
        if (stored.shape() != Shape.PRIMITIVE) {
            return;
        }
        // A converted field has lost its annotation, and the schema still has it.
        boolean isMicros =
                (column.kind() == Kind.TIMESTAMP || column.kind() == Kind.TIMESTAMPTZ)
                        && holdsMicros(
                                ParquetField.of(
                                        reader.schema().getType(names.toArray(String[]::new))));
        if (isMicros || source.isNative()) {
            domains.put(reader.leaf(names), isMicros ? Domains.ofMicros(column, domain) : domain);
        }
    }
}
