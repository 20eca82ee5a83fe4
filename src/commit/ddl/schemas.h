/* Schemas, as operations name them. */
#ifndef TARN_COMMIT_DDL_SCHEMAS_H
#define TARN_COMMIT_DDL_SCHEMAS_H

#include "commit/transaction/context.h"

Applier apply_drop_schema;

/* Fails with `conflict` if the schema that had this name at the base snapshot has been dropped or replaced. */
bool schemas_find(CommitContext *context, const TextList *name, Schema *schema, Error *error);

#endif
