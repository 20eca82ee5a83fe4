/* The files of one body. They are made in memory, one at a time, and small ones are stored many at once. */
#ifndef TARN_ROWS_FILES_OUTPUT_H
#define TARN_ROWS_FILES_OUTPUT_H

#include "tarn/parquet/writer.h"
#include "tarn/rows/files.h"

#define STORED_AT_ONCE 64

/* The partition that a file is in. */
typedef struct {
    int64_t id; /* NONE for none */
    TextList values;
} FilePartition;

typedef struct {
    Arena *arena;
    const RowBody *body;
    const FileDestination *destination;
    WrittenRows *written;
    const Column *stored_columns;
    ParquetWriteOptions options;
    size_t file_size;
    const char *name; /* that all its files begin with */
    const FilePartition *partition;
    ParquetWriter *writer;           /* NULL between files */
    Buffer unstored[STORED_AT_ONCE]; /* the last of `written->paths` */
    size_t unstored_count, unstored_size;
} FileOutput;

/* Fails if the table has a type that Tarn cannot write. Close it in any case. */
bool output_open(Arena *arena, const RowBody *body, const FileDestination *destination, WrittenRows *written,
                 FileOutput *output, Error *error);
/* Adds a row to the present file of `output->partition`, and ends that file if it is full. */
bool output_add_row(FileOutput *output, const Value *values, Error *error);
/* Fails unless there may be one more file than this. */
bool output_check_room(const FileOutput *output, size_t file_count, Error *error);
/* Ends the present file, if there is one. */
bool output_end_file(FileOutput *output, Error *error);
/* Stores all that have ended. */
bool output_store(FileOutput *output, Error *error);
void output_close(FileOutput *output);

#endif
