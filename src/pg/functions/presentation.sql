/* Not STRICT, since NULL is the default of labels and terms. Any other NULL gives NULL. */
CREATE FUNCTION linreg_table(models linreg_model[], labels text[] DEFAULT NULL,
                             format text DEFAULT 'text') RETURNS text
    C_FUNCTION('linreg_table') IMMUTABLE COST 1000;
COMMENT ON FUNCTION linreg_table IS 'models side by side, as text, Markdown, HTML or LaTeX';

#define COEFFICIENT_PLOT(type, ...) \
    CREATE FUNCTION linreg_plot_coefficients(model linreg_model, terms type __VA_ARGS__, \
            level float8 DEFAULT 0.95) RETURNS text \
        C_FUNCTION('linreg_plot_coefficients') IMMUTABLE COST 500; \
    COMMENT ON FUNCTION linreg_plot_coefficients(linreg_model, type, float8) IS \
        'an SVG of the estimates and their confidence intervals';

COEFFICIENT_PLOT(text[], DEFAULT NULL)
COEFFICIENT_PLOT(text)
