/* A part: what one step of generating has made, and its record in the catalog. */
#ifndef TARN_MIRROR_PART_H
#define TARN_MIRROR_PART_H

#include "tarn/db/iceberg.h"
#include "tarn/manifest.h"

/* A copy or a delete file, with the id of its data file; or a file of inlined rows, with the id of the first. */
typedef struct {
    int64_t id;
    const char *name;
    int64_t size_bytes, record_count;
} GeneratedFile;

typedef VECTOR(GeneratedFile) GeneratedFiles;

/* What some data files ask of their readers, and what copying them costs. */
typedef struct {
    unsigned reader_needs;
    int64_t copied_bytes;    /* of those that needed a copy */
    const char *copy_reason; /* of one of them, or NULL */
    const char *trap;        /* as in IcebergTable */
} FitSummary;

typedef struct {
    const char *key;
    Bytes record; /* the members below point into it */
    VECTOR(ManifestFile) manifests;
    GeneratedFiles files; /* by id */
    FitSummary fit;
} Part;

typedef VECTOR(Part) Parts;

/* The texts are not copied. */
void fit_summary_add(FitSummary *summary, const FitSummary *other);
/* NULL if there is none. */
const GeneratedFile *generated_files_find(const GeneratedFiles *files, int64_t id);

/* The record of all that follows `record` in the part. */
Bytes part_encode(Arena *arena, const Part *part);
/* Copies the key and the record into `arena`. False if the record is damaged. */
bool part_decode(Arena *arena, const char *key, Bytes record, Part *part);

#endif
