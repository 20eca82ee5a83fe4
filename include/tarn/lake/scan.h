/*
 * A scan reads part of one table at one snapshot. Plans are made of scans, and so are the conditions of a commit. This
 * header has the request for one, and what it yields: a description of the table, and the files that may hold a match.
 */
#ifndef TARN_LAKE_SCAN_H
#define TARN_LAKE_SCAN_H

#include "tarn/lake/files.h"
#include "tarn/lake/names.h"
#include "tarn/lake/rights.h"
#include "tarn/lake/table.h"

typedef struct {
    ObjectName table;
    int64_t table_id;                  /* NONE, or the id that the name must have */
    const struct FilterSyntax *filter; /* of tarn/filter.h; NULL matches every row */
    bool all_columns;
    TextList columns;       /* unless `all_columns` */
    TextList added_columns; /* these follow `columns`, except those that are among them or that the table lacks */
    TextList stats;         /* the columns whose bounds each file is to show */
    bool summary_only;      /* files and rows are only counted */
    bool bounds_only;       /* a file that only its partition values rule out is kept */
    bool signs_urls;
    bool opens_whole; /* the caller may use scan_open_whole, although there is a filter */
    /* NONE, or an earlier snapshot: then whatever was live from there on is included, in the widest types it had. */
    int64_t since;
    int64_t first_file_id;      /* files with lower ids may be left out, also of `files_total` */
    int64_t first_row_snapshot; /* inlined rows that began earlier and have not ended may be left out */
    const Rights *rights;
} ScanRequest;

typedef VECTOR(ScanRequest) ScanRequests;

typedef VECTOR(const Column *) ColumnList;

/* A request once it has been bound to its table. */
typedef struct {
    Table table;
    ColumnList columns, stats;
    TextList stats_names; /* as the request spelt them */
    TextList warnings;
    int64_t files_total; /* live at the snapshot; complete once the files have been read */
} ScanInfo;

/* What the catalog knows of one column in one file. */
typedef struct {
    Bounds bounds;
    int64_t null_count; /* NONE if unknown */
} FileBounds;

typedef struct {
    Bytes path;      /* complete, and followed by a NUL */
    const char *url; /* signed; NULL unless the request asked for it */
} FileLocation;

typedef struct {
    const DeleteFile *file;
    FileLocation location;
} ResolvedDeleteFile;

/* A column that is not in a file, because a folder of the file's path gives its value. */
typedef struct {
    const Column *column;
    Value value;
} PathColumn;

/* A data file with all that a reader needs to read it at one snapshot or, in the change feed, over a range of them. */
typedef struct {
    const DataFile *file;
    FileLocation location;
    bool is_partial;        /* it also holds rows of later snapshots, which a reader must drop */
    const Mapping *mapping; /* NULL if it has none */
    VECTOR(PathColumn) path_columns;
    /*
     * One snapshot rarely has more than one. DuckDB 1.5 leaves two when it flushes the inlined deletes of a file that
     * it has rewritten since.
     */
    VECTOR(ResolvedDeleteFile) delete_files;
    const InlinedDelete *deletes; /* by position */
    size_t delete_count;
    const FileBounds *stats; /* one for each of ScanInfo.stats */
} ResolvedFile;

#endif
