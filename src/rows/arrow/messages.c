/* The numbers here are those of Arrow's Message.fbs and File.fbs. */
#include "messages.h"

#include <string.h>

#include "batch.h"

#define MAGIC "ARROW1"
#define MAGIC_SIZE (sizeof MAGIC - 1)
#define CONTINUATION (-1)
#define BLOCK_SIZE 24

enum {
    MESSAGE_KIND = 1,
    MESSAGE_HEADER,
    MESSAGE_BODY_LENGTH
};
enum {
    DICTIONARY_ID,
    DICTIONARY_DATA,
    DICTIONARY_IS_DELTA
};
enum {
    FOOTER_SCHEMA = 1,
    FOOTER_DICTIONARIES,
    FOOTER_BATCHES
};
enum {
    KIND_END = -1,
    KIND_SCHEMA = 1,
    KIND_DICTIONARY,
    KIND_BATCH
};

/* It must not move. */
typedef struct {
    int64_t kind;
    FlatBuffer metadata;
    FlatTable header;
    Bytes body;
} ArrowMessage;

static bool take(ArrowMessages *messages, int64_t size, Bytes *taken, Error *error)
{
    if (size < 0 || messages->at > messages->bytes.size || (uint64_t)size > messages->bytes.size - messages->at)
        return arrow_refuse("it ends in the middle of a message", error);
    *taken = (Bytes){messages->bytes.data + messages->at, (size_t)size};
    messages->at += taken->size;
    return true;
}

static bool take_length(ArrowMessages *messages, int64_t *length, Error *error)
{
    Bytes bytes = {0};

    if (!take(messages, sizeof(int32_t), &bytes, error))
        return false;
    *length = little_endian_read(bytes.data, sizeof(int32_t));
    return true;
}

static bool take_message(ArrowMessages *messages, ArrowMessage *message, Error *error)
{
    int64_t length = 0;

    *message = (ArrowMessage){.kind = KIND_END};
    if (!messages->is_file && messages->at == messages->bytes.size)
        return true;
    if (!take_length(messages, &length, error) || (length == CONTINUATION && !take_length(messages, &length, error)))
        return false;
    if (length == 0)
        return (!messages->is_file && messages->at == messages->bytes.size) ||
               arrow_refuse("it goes on after the end of its stream", error);
    if (!take(messages, length, &message->metadata.bytes, error))
        return false;
    FlatTable root = flat_root(&message->metadata);

    message->kind = (uint8_t)flat_number(root, MESSAGE_KIND, 1, 0);
    message->header = flat_table(root, MESSAGE_HEADER);
    return take(messages, flat_number(root, MESSAGE_BODY_LENGTH, sizeof(int64_t), 0), &message->body, error);
}

static bool open_file(Arena *arena, ArrowMessages *messages, Error *error)
{
    const size_t tail_size = sizeof(int32_t) + MAGIC_SIZE;
    Bytes bytes = messages->bytes;

    if (bytes.size < MAGIC_SIZE + tail_size || memcmp(bytes.data + bytes.size - MAGIC_SIZE, MAGIC, MAGIC_SIZE) != 0)
        return arrow_refuse("the file has been cut short", error);
    int64_t footer_size = little_endian_read(bytes.data + bytes.size - tail_size, sizeof(int32_t));

    messages->at = bytes.size - tail_size - (size_t)footer_size;
    if (!take(messages, footer_size, &messages->footer.bytes, error))
        return false;
    FlatTable footer = flat_root(&messages->footer);

    messages->dictionary_blocks = flat_vector(footer, FOOTER_DICTIONARIES, BLOCK_SIZE);
    messages->batch_blocks = flat_vector(footer, FOOTER_BATCHES, BLOCK_SIZE);
    return arrow_read_schema(arena, flat_table(footer, FOOTER_SCHEMA), &messages->schema, error);
}

bool arrow_open(Arena *arena, const RowBody *body, ArrowMessages *messages, Error *error)
{
    Bytes bytes = body->bytes;
    ArrowMessage first;

    *messages = (ArrowMessages){.bytes = bytes,
                                .allowance = body->expansion_limit,
                                .is_file = bytes.size >= MAGIC_SIZE && memcmp(bytes.data, MAGIC, MAGIC_SIZE) == 0,
                                .batch_arena = arena_new()};
    if (messages->is_file)
        return open_file(arena, messages, error);
    if (!take_message(messages, &first, error))
        return false;
    if (first.kind != KIND_SCHEMA)
        return arrow_refuse("it does not begin with a schema", error);
    return arrow_read_schema(arena, first.header, &messages->schema, error);
}

bool arrow_spend(ArrowMessages *messages, size_t size, Error *error)
{
    if (size > messages->allowance) {
        error_fill(error, ERROR_TOO_LARGE, "the Arrow body unpacks to more than the limit that --max-upload sets");
        return error_hint(error, "split it into smaller requests");
    }
    messages->allowance -= size;
    return true;
}

static bool load_chunk(ArrowMessages *messages, const ArrowMessage *message, ArrowDictionary *dictionary, Error *error)
{
    ArrowArray root;

    if (dictionary->arena == NULL || flat_number(message->header, DICTIONARY_IS_DELTA, 1, 0) == 0) {
        messages->dictionary_size -= dictionary->arena == NULL ? 0 : arena_size(dictionary->arena);
        arena_free(dictionary->arena);
        *dictionary = (ArrowDictionary){.id = dictionary->id, .field = dictionary->field, .arena = arena_new()};
    }
    size_t before = arena_size(dictionary->arena);
    size_t room = ARROW_MEMORY_LIMIT - MIN_OF(messages->dictionary_size, ARROW_MEMORY_LIMIT);
    ArrowBatch batch = {.header = flat_table(message->header, DICTIONARY_DATA),
                        .body = message->body,
                        .arena = dictionary->arena,
                        .memory_limit = before + MIN_OF(room, messages->allowance)};

    if (!arrow_load_batch(&batch, &dictionary->field, 1, &root, error))
        return false;
    if (root.length > INT32_MAX - dictionary->length)
        return arrow_refuse("a dictionary is too long", error);
    *VECTOR_ADD(dictionary->arena, &dictionary->chunks) = (DictionaryChunk){dictionary->length, root.children};
    dictionary->length += root.length;
    messages->dictionary_size += arena_size(dictionary->arena) - before;
    return arrow_spend(messages, arena_size(dictionary->arena) - before, error);
}

/* Several fields may name one dictionary. */
static bool load_dictionary(ArrowMessages *messages, const ArrowMessage *message, Error *error)
{
    int64_t id = flat_number(message->header, DICTIONARY_ID, sizeof(int64_t), 0);

    VECTOR_EACH (dictionary, &messages->schema.dictionaries) {
        if ((*dictionary)->id == id && !load_chunk(messages, message, *dictionary, error))
            return false;
    }
    return arrow_spend(messages, messages->schema.dictionaries.count, error);
}

/* Moves to a file's next message. False if there is none. */
static bool seek_block(ArrowMessages *messages)
{
    FlatVector *blocks = messages->dictionary_blocks.count > 0 ? &messages->dictionary_blocks : &messages->batch_blocks;

    if (blocks->count == 0)
        return false;
    messages->at = (size_t)flat_long_at(*blocks, 0);
    blocks->at += BLOCK_SIZE;
    blocks->count--;
    return true;
}

bool arrow_next_batch(ArrowMessages *messages, ArrowArray *batch, Error *error)
{
    const ArrowField *root = &messages->schema.root;
    ArrowMessage message = {.kind = KIND_DICTIONARY};

    *batch = (ArrowArray){.length = NONE};
    while (message.kind == KIND_DICTIONARY) {
        if (messages->is_file && !seek_block(messages))
            return true;
        if (!take_message(messages, &message, error) ||
            (message.kind == KIND_DICTIONARY && !load_dictionary(messages, &message, error)))
            return false;
    }
    if (message.kind != KIND_BATCH)
        return message.kind == KIND_END || arrow_refuse("a message is neither a batch nor a dictionary", error);
    arena_free(messages->batch_arena);
    messages->batch_arena = arena_new();
    ArrowBatch loaded = {.header = message.header,
                         .body = message.body,
                         .arena = messages->batch_arena,
                         .memory_limit = MIN_OF(ARROW_MEMORY_LIMIT, messages->allowance)};

    if (!arrow_load_batch(&loaded, root->children, root->child_count, batch, error))
        return false;
    batch->field = root;
    return arrow_spend(messages, arena_size(messages->batch_arena), error);
}

void arrow_close(ArrowMessages *messages)
{
    VECTOR_EACH (dictionary, &messages->schema.dictionaries)
        arena_free((*dictionary)->arena);
    arena_free(messages->batch_arena);
}
