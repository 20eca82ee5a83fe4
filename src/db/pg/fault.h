/* Turning PostgreSQL's SQLSTATE into an error code for the client and a DbFault for the rest of Tarn. */
#ifndef TARN_DB_PG_FAULT_H
#define TARN_DB_PG_FAULT_H

#include "db/ducklake/sql.h"
#include "tarn/base/error.h"

#define SQLSTATE_DIVISION_BY_ZERO "22012" /* how an ASSERTION fails */
#define SQLSTATE_UNKNOWN_STATEMENT "26000"

/* The arguments are the fields of PostgreSQL's error report. `table` is NULL if it names none. */
void fault_fill_error(Error *error, const char *sqlstate, const char *table, const char *message);

#endif
