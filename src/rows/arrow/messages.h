/* Going through the messages of an Arrow IPC stream or file. Dictionaries are kept as they come. */
#ifndef TARN_ROWS_ARROW_MESSAGES_H
#define TARN_ROWS_ARROW_MESSAGES_H

#include "array.h"
#include "tarn/rows.h"

typedef struct {
    Bytes bytes;
    ArrowSchema schema;
    size_t allowance; /* what is left of the body's limit on expansion */
    size_t at;        /* in a stream */
    bool is_file;
    FlatBuffer footer;
    FlatVector dictionary_blocks, batch_blocks; /* what is left of a file's */
    size_t dictionary_size;
    Arena *batch_arena;
} ArrowMessages;

/* Reads the schema. It must not move afterwards, and must be closed even after a failure. */
bool arrow_open(Arena *arena, const RowBody *body, ArrowMessages *messages, Error *error);
/* The batch lasts until the next call. After the last, its length is NONE. */
bool arrow_next_batch(ArrowMessages *messages, ArrowArray *batch, Error *error);
/* Counts bytes against the allowance. */
bool arrow_spend(ArrowMessages *messages, size_t size, Error *error);
void arrow_close(ArrowMessages *messages);

#endif
