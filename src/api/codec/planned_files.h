/* A planned file as JSON, with all that a reader needs to read it at one snapshot. */
#ifndef TARN_API_CODEC_PLANNED_FILES_H
#define TARN_API_CODEC_PLANNED_FILES_H

#include "tarn/base/json_writer.h"
#include "tarn/plan.h"
#include "tarn/storage.h"

/* Zeroed is ready for file_encoder_begin. */
typedef struct {
    const ScanInfo *info;
    int64_t snapshot;
    int64_t since; /* where a history starts; set it after file_encoder_begin */
    Arena *arena, *scratch;
    Buffer path;
    Mappings mappings; /* those that the files written so far use */
    bool has_more_delete_files;
    const Storage *signer; /* if set after file_encoder_begin, each file gets a `url` */
} FileEncoder;

void file_encoder_begin(FileEncoder *encoder, Arena *arena, const ScanInfo *info, int64_t snapshot);
bool file_encoder_write(FileEncoder *encoder, JsonWriter *json, const PlannedFile *planned, Error *error);
/* The same for the change feed: the file's lifetime and all its deletes up to the snapshot, each with its own. */
bool file_encoder_write_history(FileEncoder *encoder, JsonWriter *json, const PlannedFile *planned, Error *error);
/* The member `mappings`, unless no file needed one. */
void file_encoder_write_mappings(const FileEncoder *encoder, JsonWriter *json);
void file_encoder_free(FileEncoder *encoder);

#endif
