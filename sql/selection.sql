CREATE TEMP VIEW base AS
SELECT linreg_stats('y ~ x + z', t.*) s, linreg_stats('I(2 * x + 1) ~ z + x', t.*) exact
FROM (VALUES (1, 2, 1), (2, 1, 0), (3, 4, 0), (4, 3, 1), (5, 7, 1)) t (x, y, z);

-- y ~ x leaves an rss of 6.8 out of 21.2, with p 0.086138631. z does not improve the fit.
SELECT step, action, term, rss::numeric(12, 9), p_value::numeric(12, 9)
FROM base, linreg_stepwise_trace(s);
SELECT terms, coef::numeric(12, 9)[] FROM base, linreg_stepwise(s, 'backward');

-- At the 5% level every term is removed, unless keep names it.
SELECT terms FROM base, linreg_stepwise(s, 'backward', 'p', p_remove => 0.05);
SELECT terms FROM base, linreg_stepwise(s, 'backward', 'p', p_remove => 0.05, keep => 'z');

-- A perfect fit ends the search.
SELECT terms, coef FROM base, linreg_stepwise(exact, 'forward');

-- With both terms the rss is 356/55, and Cp the number of coefficients.
SELECT n_terms, terms, rss::numeric(12, 9), cp::numeric(12, 9) FROM base, linreg_best_subsets(s);

SELECT linreg_stepwise(s, 'sideways') FROM base;
