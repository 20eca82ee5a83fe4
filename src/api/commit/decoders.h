/*
 * The decoders of the operations, and what they share. Each reads one JSON object into the struct of its kind, which
 * starts zeroed but for a target id of NONE. Pointers in errors are relative to the operation.
 */
#ifndef TARN_API_COMMIT_DECODERS_H
#define TARN_API_COMMIT_DECODERS_H

#include "api/codec/codec.h"
#include "tarn/lake/commit/operations.h"

#define DECLARE_DECODER(kind, name, Struct) bool decode_##name(Arena *arena, json_t *json, Struct *, Error *error);

REQUEST_OPERATIONS(DECLARE_DECODER)

/* Finds the decoder by the member "op". */
bool decode_operation(Arena *arena, json_t *json, Operation *operation, Error *error);

/* clang-format off */
/* Every list of members begins with this. */
#define OP_MEMBER {"op", MEMBER_TEXT, &(const char *){NULL}, true}
/* These leave the name in `name.text`, for decode_target. */
#define NAME_MEMBER(key, target) {key, MEMBER_TEXT, &(target).name.text, true}
#define TABLE_MEMBERS(target) NAME_MEMBER("table", target), {"table_id", MEMBER_COUNT, &(target).id, false}
/* clang-format on */

/* Parses the name that is in `target->name.text`. */
bool decode_target(Arena *arena, TargetKind kind, OperationTarget *target, Error *error);
/* Refuses the member `key` if its array is empty. */
bool decode_check_not_empty(const char *key, const json_t *array, Error *error);
/* Refuses an operation that has both. */
bool decode_check_replace(bool replace, bool if_not_exists, Error *error);

#endif
