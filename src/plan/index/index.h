/*
 * A table's index: all that a plan needs, for every snapshot up to the one that it was read at. An index never changes.
 * A refresh makes a new one, which shares with the old every part that is still current.
 */
#ifndef TARN_PLAN_INDEX_INDEX_H
#define TARN_PLAN_INDEX_INDEX_H

#include "segment_list.h"

typedef struct {
    RefCounted counted;
    int64_t as_of;
    TableHistory history;
} CachedDefinition;

typedef struct {
    RefCounted counted;
    DeleteFiles files;
    InlinedDeletes positions;
} DeleteSet;

typedef struct {
    RefCounted counted;
    Mappings mappings;
} MappingSet;

/* Rows of one inlined table that were read together. */
typedef struct InlinedChunk {
    RefCounted counted;
    struct InlinedChunk *older;
    CachedDefinition *definition; /* which `columns` point into */
    const Column *columns;
    size_t column_count;
    InlinedRows rows;
    size_t chain_length, chain_rows;
} InlinedChunk;

/* A column's type is part of its identity here, since old snapshots see the type before a promotion. */
typedef struct {
    int64_t id;
    Type type;
    SegmentList bounds; /* one for each file segment */
} IndexColumn;

typedef struct {
    RefCounted counted;
    Snapshot as_of;
    uint64_t load_sequence; /* the planner's, at the last refresh that may have dropped files */
    CachedDefinition *definition;
    SegmentList files;
    VECTOR(IndexColumn) columns;
    DeleteSet *deletes;
    MappingSet *mappings;
    InlinedChunk *inlined;
} TableIndex;

/* What has happened to a table since its index was read. */
typedef enum {
    STALE_FILES = 1,   /* files were added */
    STALE_ROWS = 2,    /* inlined rows were added */
    STALE_DELETES = 4, /* files or rows were ended, or deletes changed */
    STALE_HISTORY = 8, /* file rows were removed */
    STALE_DEFINITION = 16,
    STALE_EVERYTHING = 32,
} Staleness;

#define STALENESS_BITS 6

/* One read of the catalog, inside a transaction whose newest snapshot is `head`. */
typedef struct {
    Database *database;
    DbConnection *db;
    Snapshot head;
    atomic_size_t *bytes_used;
    const ColumnList *wanted; /* columns whose bounds the index must have */
    /* Asked after each full segment, from any thread, if set. False stops the read and sets `over_budget`. */
    bool (*fits_budget)(void *context);
    void *context;
    bool over_budget;
} IndexLoad;

CachedDefinition *definition_load(IndexLoad *load, int64_t table_id, Error *error);
/*
 * Brings `base`, which may be NULL, up to the head. `stale` is a set of Staleness. These functions return a new
 * reference, or NULL after a failure.
 */
TableIndex *index_refresh(IndexLoad *load, CachedDefinition *definition, const TableIndex *base, unsigned stale,
                          Error *error);
/* For a table that is streamed: an index without files, and copies of it with those of a range of ids. */
TableIndex *index_load_without_files(IndexLoad *load, CachedDefinition *definition, Error *error);
TableIndex *index_load_window(IndexLoad *load, const TableIndex *without_files, IdRange ids, Error *error);

/* A copy without the bounds of other columns. */
TableIndex *index_keep_columns(const TableIndex *base, const ColumnList *wanted);

static inline const FileSegment *index_segment(const TableIndex *index, size_t number)
{
    return index->files.segments.items[number];
}

/* NULL if there is none. */
static inline const FileSegment *index_last_segment(const TableIndex *index)
{
    return index->files.segments.count == 0 ? NULL : index_segment(index, index->files.segments.count - 1);
}

/* NULL if it is not loaded. */
const IndexColumn *index_column(const TableIndex *index, const Column *column);
bool index_has_columns(const TableIndex *index, const ColumnList *columns);

/* The parts of a file's partition values that derive from one column. Made in `arena`. */
size_t index_partition_parts(const TableHistory *history, const DataFile *file, int64_t column_id, Arena *arena,
                             const PartitionPart **parts);

/* Steps of a refresh. Each changes an index that nobody else can see yet. */
bool index_add_all_files(IndexLoad *load, TableIndex *index, Error *error);
bool index_add_files_with_bounds(IndexLoad *load, TableIndex *index, IdRange ids, Error *error);
bool index_add_files(IndexLoad *load, TableIndex *index, IdRange ids, Error *error);
bool index_add_mappings(IndexLoad *load, TableIndex *index, IdList *ids, Error *error);
bool index_update_lifetimes(IndexLoad *load, TableIndex *index, int64_t after, bool rows_removed, Error *error);
/* Adds an empty column for each wanted one that the index lacks. */
void index_want_columns(const IndexLoad *load, TableIndex *index);
/* Loads the bounds that each column lacks. */
bool index_fill_bounds(IndexLoad *load, TableIndex *index, Error *error);
bool index_check_budget(IndexLoad *load, Error *error);

#endif
