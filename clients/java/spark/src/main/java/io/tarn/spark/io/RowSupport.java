package io.tarn.spark.io;

import io.tarn.client.model.Column;
import io.tarn.client.parquet.Encoders;
import io.tarn.client.value.Variant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.apache.hadoop.conf.Configuration;
import org.apache.parquet.hadoop.api.WriteSupport;
import org.apache.parquet.io.api.Binary;
import org.apache.parquet.io.api.RecordConsumer;
import org.apache.parquet.schema.MessageType;

/** Hands rows to Parquet's writer in the layout of {@link Encoders#schema}. */
final class RowSupport extends WriteSupport<Object[]> {
    private final MessageType schema;
    private final List<Column> columns;
    private RecordConsumer out;

    RowSupport(MessageType schema, List<Column> columns) {
        this.schema = schema;
        this.columns = columns;
    }

    @Override
    @Deprecated
    public WriteContext init(Configuration configuration) {
        return new WriteContext(schema, Map.of());
    }

    @Override
    public void prepareForWrite(RecordConsumer consumer) {
        out = consumer;
    }

    @Override
    public void write(Object[] row) {
        out.startMessage();
        writeFields(columns, Arrays.asList(row));
        out.endMessage();
    }

    private void writeFields(List<Column> fields, List<?> values) {
        for (int i = 0; i < fields.size(); i++) {
            if (values.get(i) != null) {
                Column field = fields.get(i);
                out.startField(field.name(), i);
                writeValue(field, values.get(i));
                out.endField(field.name(), i);
            }
        }
    }

    private void writeValue(Column column, Object value) {
        if (column.children().isEmpty() && !(value instanceof Variant)) {
            writeRaw(Encoders.encode(column, value));
            return;
        }
        out.startGroup();
        switch (column.kind()) {
            case LIST ->
                    writeRepeated(
                            "list",
                            (List<?>) value,
                            item -> writeFields(column.children(), Arrays.asList(item)));
            case MAP ->
                    writeRepeated(
                            "key_value",
                            (List<?>) value,
                            entry -> writeFields(column.children(), (List<?>) entry));
            case STRUCT -> writeFields(column.children(), (List<?>) value);
            default ->
                    writeFields(
                            Encoders.VARIANT_PARTS,
                            List.of(((Variant) value).metadata(), ((Variant) value).value()));
        }
        out.endGroup();
    }

    private void writeRepeated(String name, List<?> items, Consumer<Object> writeItem) {
        if (items.isEmpty()) {
            return;
        }
        out.startField(name, 0);
        for (Object item : items) {
            out.startGroup();
            writeItem.accept(item);
            out.endGroup();
        }
        out.endField(name, 0);
    }

    private void writeRaw(Object raw) {
        if (raw instanceof Long number) {
            out.addLong(number);
        } else if (raw instanceof byte[] bytes) {
            out.addBinary(Binary.fromConstantByteArray(bytes));
        } else if (raw instanceof Integer number) {
            out.addInteger(number);
        } else if (raw instanceof Double number) {
            out.addDouble(number);
        } else if (raw instanceof Float number) {
            out.addFloat(number);
        } else {
            out.addBoolean((Boolean) raw);
        }
    }
}
