/* How far consumers are behind their own tables. */
#ifndef TARN_CATALOG_ADMIN_CONSUMER_LAG_H
#define TARN_CATALOG_ADMIN_CONSUMER_LAG_H

#include "checks.h"
#include "tarn/catalog/consumers.h"

/* Makes the page's `lags`. Call it inside the read transaction that found its consumers. */
bool consumer_lag_measure(const CatalogSession *session, DbConnection *db, ConsumerPage *page, Error *error);

#endif
