#include "tarn/catalog/load.h"

bool catalog_load_upload(const CatalogSession *session, const Upload *upload, LoadOutcome *outcome, Error *error)
{
    (void)session;
    (void)upload;
    (void)outcome;
    return error_set(error, ERROR_UNSUPPORTED, "CSV and Parquet bodies are not built yet");
}
