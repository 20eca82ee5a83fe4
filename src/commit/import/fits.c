#include "fits.h"

#include "commit/data/stats.h"
#include "foreign_files.h"

static bool fit_file(Arena *arena, const ImportFiles *import, const ImportedFile *file, const Table *table,
                     ParquetFit *fit, Error *error)
{
    PathValues path_values = parquet_path_values(arena, file->path);
    ParquetFitOptions options = {.allow_missing = import->allow_missing,
                                 .ignore_extra_columns = import->ignore_extra_columns};

    return parquet_fit_table(arena, file->footer, &path_values, table->columns, table->column_count, options, fit,
                             error);
}

static FileFit keep_fit(Arena *arena, Arena *scratch, const ParquetFit *fit, Mappings *mappings)
{
    Mapping mapping = mapping_of_fit(scratch, fit);
    size_t position = mappings_position(mappings, &mapping);

    if (position == mappings->count)
        *VECTOR_ADD(arena, mappings) = mapping_of_fit(arena, fit);
    return (FileFit){true, position, stats_copy(arena, &fit->stats)};
}

bool fits_parse(ValueParser *parser, const ImportFiles *import, const ImportedFiles *found, Error *error)
{
    if (!value_parser_reserve(parser, found->files.count * sizeof(FileFit), error))
        return false;
    Fits *fits = ARENA_NEW(parser->arena, Fits);
    Arena *scratch = arena_new();
    bool has_room = true;

    parser->output = fits;
    fits->files = ARENA_ARRAY(parser->arena, FileFit, found->files.count);
    for (size_t i = 0; has_room && i < found->files.count; i++, arena_reset(scratch)) {
        ParquetFit fit = {0};

        if (!fit_file(scratch, import, &found->files.items[i], parser->layout.table, &fit, error))
            continue;
        has_room = value_parser_reserve(parser, fit.stats.count * sizeof(ColumnStats), error);
        if (has_room)
            fits->files[i] = keep_fit(parser->arena, scratch, &fit, &fits->mappings);
    }
    arena_free(scratch);
    return has_room;
}

bool fits_explain(Arena *arena, const ImportFiles *import, const ImportedFile *file, const Table *table, Error *error)
{
    (void)fit_file(arena, import, file, table, &(ParquetFit){0}, error);
    return error_context(error, "%s", file->path);
}
