/* A command's result: as text for people, or as one JSON document for scripts. */
#ifndef TARN_CLI_CLIENT_OUTPUT_H
#define TARN_CLI_CLIENT_OUTPUT_H

#include "cli/remote/members.h"
#include "cli/remote/remote.h"
#include "cli/terminal/grid.h"
#include "cli/terminal/text.h"

/* A JSON text that is being written. The arena owns it. */
JsonWriter *output_new_json(Arena *arena);

/* With --format json it prints the value and returns true. Otherwise the caller prints the text. */
bool output_json(const Remote *remote, const json_t *value);
/* Prints the value as JSON, or else the sentence. Returns true. */
bool output_result(const Remote *remote, const json_t *value, const char *sentence);

/* A list. Its items go to `json` if that is not NULL, and otherwise to `grid`. */
typedef struct {
    JsonWriter *json;
    Grid grid;
} OutputList;

OutputList output_begin_list(const Remote *remote, const char *titles);
/* With --format json it adds the item and returns true. Otherwise the caller adds a row to the grid. */
bool output_add_json(OutputList *list, const json_t *item);
/* Prints it. Returns true. */
bool output_end_list(OutputList *list);

#endif
