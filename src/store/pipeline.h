#ifndef TARN_STORE_PIPELINE_H
#define TARN_STORE_PIPELINE_H

#include "connection.h"

/* Forgets the prepared statements of a connection that is gone. */
void pipeline_forget(Store *store);
/* Keeps the statements that are under way from writing to their outputs. */
void pipeline_drop_handlers(Store *store);
/* Flushes, but keeps the scratch arena, and a failure, for the next store_flush. */
void pipeline_drain(Store *store);

#endif
