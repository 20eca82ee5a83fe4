#include "show.h"

#include "tarn/base/json_writer.h"
#include "tarn/value/convert.h"
#include "tarn/value/json.h"

static bool read_scalar(ArrowSlot slot, size_t limit, Value *value)
{
    return arrow_scalar(slot, value) == SLOT_VALUE &&
           (!type_holds_bytes(slot.array->field->type) || value->bytes.size <= limit);
}

static void write_scalar(JsonWriter *writer, Type type, const Value *value)
{
    Buffer text = {0};

    if (type.id <= TYPE_DECIMAL) {
        value_write_json(writer, &(Column){.type = type}, value);
        return;
    }
    value_format_unchecked(&text, type, value);
    json_write_bytes(writer, (Bytes){buffer_text(&text), text.size});
    buffer_free(&text);
}

static void write_slot(JsonWriter *writer, size_t limit, ArrowSlot slot)
{
    bool is_value = arrow_resolve(&slot) == SLOT_VALUE;
    const ArrowField *field = slot.array->field;
    int64_t first;
    int64_t count;
    Value value;

    if (is_value && field->layout == LAYOUT_STRUCT) {
        json_begin_object(writer);
        for (size_t i = 0; i < field->child_count && writer->out->size < limit; i++) {
            json_write_key(writer, field->children[i].name);
            write_slot(writer, limit, (ArrowSlot){&slot.array->children[i], slot.index});
        }
        json_end_object(writer);
    } else if (is_value && type_is_nested(field->type) && arrow_items(slot, &first, &count)) {
        json_begin_array(writer);
        for (int64_t i = 0; i < count && writer->out->size < limit; i++)
            write_slot(writer, limit, (ArrowSlot){slot.array->children, first + i});
        json_end_array(writer);
    } else if (is_value && !type_is_nested(field->type) && read_scalar(slot, limit, &value)) {
        write_scalar(writer, field->type, &value);
    } else {
        json_write_null(writer);
    }
}

Bytes arrow_show(Arena *arena, ArrowSlot slot, size_t limit)
{
    Buffer text = {0};
    Value value;

    if (arrow_resolve(&slot) == SLOT_VALUE && !type_is_nested(slot.array->field->type) &&
        read_scalar(slot, limit, &value))
        value_format_unchecked(&text, slot.array->field->type, &value);
    else
        write_slot(&(JsonWriter){.out = &text}, limit, slot);
    size_t size = text.size;

    return (Bytes){buffer_finish(&text, arena), size};
}
