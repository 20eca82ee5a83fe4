/* A job's result in the JSON of Tarn's API, which `tarn check --format json` prints too. */
#ifndef TARN_API_JOBS_H
#define TARN_API_JOBS_H

#include "tarn/base/json_writer.h"
#include "tarn/lake/jobs.h"

void encode_job_result(JsonWriter *out, JobType type, const JobResult *result);

#endif
