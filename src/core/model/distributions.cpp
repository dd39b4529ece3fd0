// Boost.Math behind a C interface. No policy throws, so nothing unwinds into PostgreSQL.
#include "core/model/distributions.h"

// Set as the defaults, since Boost does not propagate a caller's policy to every internal call.
#define BOOST_MATH_DOMAIN_ERROR_POLICY ignore_error
#define BOOST_MATH_POLE_ERROR_POLICY ignore_error
#define BOOST_MATH_OVERFLOW_ERROR_POLICY ignore_error
#define BOOST_MATH_EVALUATION_ERROR_POLICY ignore_error
#define BOOST_MATH_ROUNDING_ERROR_POLICY ignore_error
#define BOOST_MATH_PROMOTE_DOUBLE_POLICY false

// With constexpr tables, Boost 1.74 copies its table of factorials on every use.
#include <boost/math/tools/config.hpp>
#undef BOOST_MATH_HAVE_CONSTEXPR_TABLES
#undef BOOST_MATH_CONSTEXPR_TABLE_FUNCTION
#define BOOST_MATH_CONSTEXPR_TABLE_FUNCTION

#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <numbers>

namespace {

// Boost fails an assertion for a subnormal df, and overflows above about 1e150.
constexpr double MIN_DF = 1e-300;
constexpr double ASYMPTOTIC_DF = 1e100;

bool is_valid_df(double df) {
    return df >= MIN_DF && std::isfinite(df);
}

} // namespace

double compute_f_p_value(double f, double df_model, double df_resid) noexcept {
    if (df_resid >= ASYMPTOTIC_DF)
        return compute_chi_squared_p_value(f * df_model, df_model);
    if (!(f >= 0) || !is_valid_df(df_model) || !is_valid_df(df_resid))
        return NAN;
    const double ratio = f * df_model / df_resid;
    if (std::isinf(ratio))
        return 0;
    // Pass whichever of x and 1 - x is smaller, since only that one is known to full precision.
    // For f < 0.4 the upper tail exceeds 1/2, and Boost's own complement can lose digits.
    if (ratio < 1 && f < 0.4)
        return 1 - boost::math::ibeta(df_model / 2, df_resid / 2, ratio / (1 + ratio));
    if (ratio < 1)
        return boost::math::ibetac(df_model / 2, df_resid / 2, ratio / (1 + ratio));
    return boost::math::ibeta(df_resid / 2, df_model / 2, 1 / (1 + ratio));
}

double compute_t_p_value(double t, double df) noexcept {
    return compute_f_p_value(t * t, 1, df);
}

double compute_chi_squared_p_value(double statistic, double df) noexcept {
    if (!(statistic >= 0) || !is_valid_df(df))
        return NAN;
    return std::isinf(statistic) ? 0 : boost::math::gamma_q(df / 2, statistic / 2);
}

double compute_t_upper_quantile(double p, double df) noexcept {
    if (df == INFINITY)
        return -compute_normal_quantile(p);
    if (!(p > 0 && p < 1) || !is_valid_df(df))
        return NAN;
    return quantile(complement(boost::math::students_t_distribution<double>(df), p));
}

double compute_normal_quantile(double p) noexcept {
    return p > 0 && p < 1 ? -std::numbers::sqrt2 * boost::math::erfc_inv(2 * p) : NAN;
}
