/* A part's record, in Avro's encoding of numbers and bytes. A text includes its NUL, and NULL has no bytes. */
#include "part.h"

#include <string.h>

#include "tarn/manifest/avro.h"

void fit_summary_add(FitSummary *summary, const FitSummary *other)
{
    summary->reader_needs |= other->reader_needs;
    summary->copied_bytes += other->copied_bytes;
    if (summary->copy_reason == NULL)
        summary->copy_reason = other->copy_reason;
    if (summary->trap == NULL)
        summary->trap = other->trap;
}

const GeneratedFile *generated_files_find(const GeneratedFiles *files, int64_t id)
{
    size_t count;

    return RUN_OF(files, id, id, &count);
}

static void write_text(Buffer *out, const char *text)
{
    avro_write_bytes(out, text == NULL ? (Bytes){"", 0} : (Bytes){text, strlen(text) + 1});
}

static const char *read_text(AvroReader *reader)
{
    Bytes bytes = avro_read_bytes(reader);

    reader->failed |= bytes.size > 0 && bytes.data[bytes.size - 1] != '\0';
    return bytes.size == 0 ? NULL : bytes.data;
}

Bytes part_encode(Arena *arena, const Part *part)
{
    Buffer out = {0};

    avro_write_long(&out, part->fit.reader_needs);
    avro_write_long(&out, part->fit.copied_bytes);
    write_text(&out, part->fit.copy_reason);
    write_text(&out, part->fit.trap);
    avro_write_long(&out, (int64_t)part->manifests.count);
    VECTOR_EACH (file, &part->manifests) {
        const int64_t numbers[] = {
            file->length,       file->spec_id,    file->has_deletes,         file->file_count,
            file->record_count, file->size_bytes, file->min_sequence_number, file->max_sequence_number};

        write_text(&out, file->uri);
        for (size_t i = 0; i < COUNT_OF(numbers); i++)
            avro_write_long(&out, numbers[i]);
        avro_write_bytes(&out, file->partition_summaries);
    }
    avro_write_long(&out, (int64_t)part->files.count);
    VECTOR_EACH (file, &part->files) {
        avro_write_long(&out, file->id);
        write_text(&out, file->name);
        avro_write_long(&out, file->size_bytes);
        avro_write_long(&out, file->record_count);
    }
    size_t size = out.size;

    return (Bytes){buffer_finish(&out, arena), size};
}

static void read_manifest(AvroReader *reader, ManifestFile *file)
{
    file->uri = read_text(reader);
    file->length = avro_read_long(reader);
    file->spec_id = avro_read_long(reader);
    file->has_deletes = avro_read_long(reader) != 0;
    file->file_count = avro_read_long(reader);
    file->record_count = avro_read_long(reader);
    file->size_bytes = avro_read_long(reader);
    file->min_sequence_number = avro_read_long(reader);
    file->max_sequence_number = avro_read_long(reader);
    file->partition_summaries = avro_read_bytes(reader);
    reader->failed |= file->uri == NULL;
}

static void read_file(AvroReader *reader, GeneratedFile *file)
{
    file->id = avro_read_long(reader);
    file->name = read_text(reader);
    file->size_bytes = avro_read_long(reader);
    file->record_count = avro_read_long(reader);
    reader->failed |= file->name == NULL;
}

/* Each item takes at least a byte. */
static size_t read_count(AvroReader *reader)
{
    uint64_t count = (uint64_t)avro_read_long(reader);

    reader->failed |= count > reader->rest.size;
    return reader->failed ? 0 : (size_t)count;
}

bool part_decode(Arena *arena, const char *key, Bytes record, Part *part)
{
    *part = (Part){.key = arena_copy_text(arena, key), .record = {arena_copy_bytes(arena, record), record.size}};
    AvroReader reader = {.rest = part->record};

    part->fit.reader_needs = (unsigned)avro_read_long(&reader);
    part->fit.copied_bytes = avro_read_long(&reader);
    part->fit.copy_reason = read_text(&reader);
    part->fit.trap = read_text(&reader);
    part->manifests.count = read_count(&reader);
    part->manifests.items = ARENA_ARRAY(arena, ManifestFile, part->manifests.count);
    VECTOR_EACH (manifest, &part->manifests)
        read_manifest(&reader, manifest);
    part->files.count = read_count(&reader);
    part->files.items = ARENA_ARRAY(arena, GeneratedFile, part->files.count);
    VECTOR_EACH (file, &part->files)
        read_file(&reader, file);
    return !reader.failed && reader.rest.size == 0;
}
