/* The names of the kinds of rewrite, as tasks are shown and stored. */
#include "tarn/lake/rewrite.h"

const char *const REWRITE_KIND_NAMES[] = {"flush_rows", "flush_deletes", "merge", "replace"};
