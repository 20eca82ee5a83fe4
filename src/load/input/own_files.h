/* Telling a table's own files from its inputs. A writer can load only from the table's folder, where both lie. */
#ifndef TARN_LOAD_INPUT_OWN_FILES_H
#define TARN_LOAD_INPUT_OWN_FILES_H

#include "load/run.h"

/* Takes from `paths` those whose rows the table would get a second time, and remarks on them. */
bool own_files_leave_out(LoadRun *run, TextList *paths, Error *error);

#endif
