/* Having DuckDB find which classes of text the columns of the inputs hold. */
#ifndef TARN_LOAD_SURVEY_H
#define TARN_LOAD_SURVEY_H

#include "run.h"

/* What an item's `classes` calls the value. */
#define SURVEYED "surveyed"

/* SQL for a value of a row, or for the list of all such values if it lies in a JSON array. */
typedef struct {
    const char *sql;
    bool is_list;
} SurveyedValue;

typedef struct {
    const InputGroup *group;
    SurveyedValue value;
    const char *classes; /* SQL */
    int64_t *found;      /* the classes of all values are ORed into it */
} SurveyItem;

typedef VECTOR(SurveyItem) SurveyItems;

/* The items of a group follow one another. If the run is sampled, it reads only each group's first rows. */
bool survey_run(LoadRun *run, const SurveyItems *items, Error *error);

#endif
