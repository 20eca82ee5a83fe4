/* What append_files is told of a file that has just been made. */
#ifndef TARN_ROWS_FILES_DESCRIBE_H
#define TARN_ROWS_FILES_DESCRIBE_H

#include "output.h"

/* Sets all but the path. The statistics come from the file's own footer. */
bool describe_file(const FileOutput *output, Bytes file, FileSpec *spec, Error *error);

#endif
