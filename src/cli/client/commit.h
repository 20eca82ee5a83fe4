/* Writing a commit, and sending it with an idempotency key until its outcome is known. */
#ifndef TARN_CLI_CLIENT_COMMIT_H
#define TARN_CLI_CLIENT_COMMIT_H

#include "output.h"

/*
 * Begins the body, and the operation whose members the caller writes next. `shown` is NULL, or the definition of a
 * table whose figures the user has agreed to. The commit is then refused if that table's rows have changed since.
 */
JsonWriter *client_begin_commit(const Remote *remote, const char *op, const json_t *shown);
void client_next_operation(JsonWriter *body, const char *op);
/* Writes the `id` and `time` of a snapshot, as the member `key` and that with _time after it. */
void client_write_snapshot(const Remote *remote, JsonWriter *body, const char *key, const json_t *snapshot);
/* Writes `table` and `table_id` from a definition, so that no other table of that name is meant. */
void client_write_table(JsonWriter *body, const json_t *table);
bool client_send_commit(Remote *remote, JsonWriter *body, json_t **reply, Error *error);

#endif
