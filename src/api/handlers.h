/* The handlers that the route table names. */
#ifndef TARN_API_HANDLERS_H
#define TARN_API_HANDLERS_H

#include "call.h"

Starter start_plan, start_commit;
Reader read_commit;

#endif
