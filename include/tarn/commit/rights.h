/* Refusing a caller who may write nothing, before its commit costs the committer anything. */
#ifndef TARN_COMMIT_RIGHTS_H
#define TARN_COMMIT_RIGHTS_H

#include "tarn/lake/commit/request.h"
#include "tarn/lake/rights.h"

/* The error names the grant that the request needs, and is the same whether or not its objects exist. */
bool commit_check_writer(Arena *arena, const Rights *rights, const CommitRequest *request, Error *error);

#endif
