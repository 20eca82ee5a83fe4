/* The rights of a load job: to start it, to see it, and to run it. All of these block. */
#ifndef TARN_CATALOG_LOAD_JOB_H
#define TARN_CATALOG_LOAD_JOB_H

#include "catalog/lake.h"
#include "tarn/lake/jobs.h"

/* Checks the caller's rights, and gives the record its table and its request. */
bool load_job_prepare(const CatalogSession *session, DbConnection *db, const LoadRequest *request, JobRecord *job,
                      Error *error);
/* Sets `*may_see` for the starter too. Takes the bad rows from whoever may not have been able to read the files. */
bool load_job_show(const CatalogSession *session, DbConnection *db, JobRecord *job, bool *may_see, Error *error);
/* A RightsSource, whose context is the LakeHandle. */
bool load_job_find_rights(void *lake, Arena *arena, const Caller *caller, const Rights **rights, Error *error);

#endif
