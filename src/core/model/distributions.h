/* Tails of the t, F, chi-squared and normal distributions. An undefined result is NaN. The degrees
 * of freedom of t, and the residual ones of F, may be infinite. */
#pragma once

#ifdef __cplusplus
#define NO_EXCEPTIONS noexcept
extern "C" {
#else
#define NO_EXCEPTIONS
#endif

/* Returns the two-sided p-value of `t` on `df` degrees of freedom. */
double compute_t_p_value(double t, double df) NO_EXCEPTIONS;
/* Returns the upper tail probability of `f` on `df_model` and `df_resid` degrees of freedom. */
double compute_f_p_value(double f, double df_model, double df_resid) NO_EXCEPTIONS;
/* Returns the upper tail probability of `statistic` on `df` degrees of freedom. */
double compute_chi_squared_p_value(double statistic, double df) NO_EXCEPTIONS;
/* Returns the t value on `df` degrees of freedom whose upper tail probability is `p`. */
double compute_t_upper_quantile(double p, double df) NO_EXCEPTIONS;
/* Returns the standard normal value whose lower tail probability is `p`. */
double compute_normal_quantile(double p) NO_EXCEPTIONS;

#ifdef __cplusplus
}
#endif
