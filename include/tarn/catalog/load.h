/* Loading the body of a request through the DuckDB program. */
#ifndef TARN_CATALOG_LOAD_H
#define TARN_CATALOG_LOAD_H

#include "tarn/catalog.h"
#include "tarn/lake/load.h"

/* Takes CSV or Parquet, and checks the caller's rights. Blocks. */
bool catalog_load_upload(const CatalogSession *session, const Upload *upload, LoadOutcome *outcome, Error *error);

#endif
