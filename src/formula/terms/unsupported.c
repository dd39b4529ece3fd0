#include "formula/terms/unsupported.h"

#include <string.h>

#include "core/base/bytes.h"
#include "core/base/host.h"

static const struct {
    const char *names; /* each between two spaces */
    const char *hint;
} HINTS[] = {
    {" lag lead diff shift l f d cumsum rank rollmean ",
     "It depends on other rows. Compute it with a window function in a subquery, as in lag(x) OVER "
     "(PARTITION BY id ORDER BY t) AS previous_x."},
    {" mean avg sd std var median quantile sum ",
     "It depends on other rows. Compute it with a window function in a subquery, as in avg(x) OVER "
     "() AS mean_x. linreg_fit has scale(x) and center(x)."},
    {" min max clip ",
     "For the smaller or larger value in each row, write pmin(a, b) or pmax(a, b)."},
    {" cbind ", "For several responses, use linreg_multi(ARRAY[y1, y2], ARRAY[x1, x2])."},
    {" s te ti lo cr cc rcs pspline ",
     "For a smooth curve, write ns(x, df = 4) in linreg_fit. For a cyclic one, write fourier(x, "
     "period, k)."},
    {" standardize zscore ", "Write scale(x) in linreg_fit. Its variance has the divisor n - 1."},
    {" interaction paste paste0 ", "Write an interaction as a:b."},
    {" ordered as.ordered as.character as.logical ", "Write a category as factor(x)."},
    {" as.date as.posixct ymd to_datetime ", "Write a date as a literal, as in I(day >= "
                                             "'2020-01-31'), and convert a column in a subquery."},
    {" extract date_part date_trunc to_char format strftime months weekdays wday yday mday ",
     "Write year(d), quarter(d), month(d), week(d), day(d), dow(d), isodow(d), doy(d) or hour(d), "
     "inside factor() for a category."},
    {" is.na isnan isnull coalesce ",
     "A row with a NULL is skipped. Replace it with coalesce in a subquery."},
    {" sw sw0 csw csw0 mvsw ",
     "Compute linreg_stats of all the terms once, and fit each model with linreg_subset."},
    {" strata error absorb ", "Write fixed effects as in linreg_fit('y ~ x | firm', t.*)."},
    {" cluster ",
     "Give clusters as an option: linreg_fit('y ~ x', t.*, '{\"cluster\": \"firm\"}')."},
    {" qcut ntile ", "Write cut(x, c(0, 10, 50)), or compute ntile(4) OVER (ORDER BY x) in a "
                     "subquery."},
};

const char *get_unsupported_function_hint(const char *name) {
    const char *word = format_string(" %s ", name);
    for (size_t i = 0; i < COUNT_OF(HINTS); i++)
        if (strstr(HINTS[i].names, word) != nullptr)
            return HINTS[i].hint;
    return nullptr;
}
