/* The rows of the second stage, for covariances that need each row's score. */
#include "core/base/host.h"
#include "core/estimators/iv/two_stage.h"

typedef struct FittedRows {
    RowStage stage;
    dd *const *first_stage; /* by column */
    int column_count;
    int endogenous_count;
    int *endogenous_columns;
    /* Of a batch, with `column_count` elements for each row: */
    DdArray entries;
    int *columns;
} FittedRows;

static Row replace_endogenous_entries(const FittedRows *fitted, const Row *row, int row_index) {
    size_t start = (size_t)row_index * (size_t)fitted->column_count;
    DdArray entries = dd_array_slice(fitted->entries, start);
    int *columns = fitted->columns + start;
    int count = 0;
    for (int i = 0; i < row->entry_count; i++)
        if (i < row->dense_count || fitted->first_stage[row->columns[i]] == nullptr) {
            columns[count] = row_get_column(row, i);
            dd_array_set(entries, (size_t)count++, row_get_entry(row, i));
        }
    for (int k = 0; k < fitted->endogenous_count; k++) {
        int column = fitted->endogenous_columns[k];
        int index = column < row->dense_count ? column : count++;
        columns[index] = column;
        dd_array_set(entries, (size_t)index,
                     kernels->compute_dot_product(row, fitted->first_stage[column]));
    }
    return (Row){.entry_count = count,
                 .dense_count = row->dense_count,
                 .values = entries.hi,
                 .low = entries.lo,
                 .columns = columns,
                 .weight = row->weight};
}

static void compute_fitted_rows(RowStage *stage, StoredBatch *batch) {
    for (int r = 0; r < batch->row_count; r++)
        batch->rows[r] = replace_endogenous_entries((const FittedRows *)stage, &batch->rows[r], r);
}

StoredRows two_stage_add_stage(const TwoStageFit *fit, StoredRows rows) {
    int column_count = fit->model->design->gram.column_count;
    FittedRows *fitted = NEW(FittedRows, 1);
    *fitted = (FittedRows){.first_stage = fit->first_stage,
                           .column_count = column_count,
                           .endogenous_columns = NEW(int, column_count),
                           .entries = dd_array_create(RECORD_BATCH_ROWS * (size_t)column_count),
                           .columns = NEW(int, RECORD_BATCH_ROWS *column_count)};
    for (int column = 0; column < column_count; column++)
        if (fit->first_stage[column] != nullptr)
            fitted->endogenous_columns[fitted->endogenous_count++] = column;
    return stored_rows_add_stage(rows, &fitted->stage, compute_fitted_rows);
}
