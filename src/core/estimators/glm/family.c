#include "core/estimators/glm/family.h"

#include "core/model/distributions.h"

/* Returns y·log y + (1 - y)·log(1 - y). */
static double compute_negative_entropy(double y) {
    return y * (1 - y) > 0 ? y * log(y) + (1 - y) * log1p(-y) : 0;
}

static LikelihoodTerms compute_logit_terms(double y, double eta) {
    double odds = exp(-fabs(eta));
    double likelier = 1 / (1 + odds);
    /* The proportion of the outcome that η makes less likely. */
    double rarer_y = eta > 0 ? 1 - y : y;
    double excess = rarer_y * likelier - (1 - rarer_y) * odds * likelier;
    /* The second term restores the part of `odds` that 1 + odds rounds away; log1p is slower. */
    double log_sum = log(1 + odds) + (odds - ((1 + odds) - 1)) * likelier;
    return (LikelihoodTerms){.gradient = eta > 0 ? -excess : excess,
                             .curvature = odds * likelier * likelier,
                             .deviance =
                                 2 * (log_sum + rarer_y * fabs(eta) + compute_negative_entropy(y))};
}

/* The probability that a standard normal value exceeds t, for t ≥ 0. */
typedef struct NormalTail {
    double probability;
    double logarithm;
    double hazard_excess; /* density / probability - t */
} NormalTail;

static NormalTail compute_normal_tail(double t, double density) {
    constexpr double MAX_DIRECT_T = 30;
    if (t < MAX_DIRECT_T) {
        double probability = erfc(t * M_SQRT1_2) / 2;
        return (NormalTail){probability, log(probability), density / probability - t};
    }
    /* Laplace's continued fraction. */
    double excess = 1 / (t + 2 / (t + 3 / (t + 4 / (t + 5 / (t + 6 / t)))));
    return (NormalTail){density / (t + excess), -t * t / 2 - log(sqrt(2 * M_PI) * (t + excess)),
                        excess};
}

static LikelihoodTerms compute_probit_terms(double y, double eta, bool is_expected) {
    double t = fabs(eta);
    double density = compute_mean_derivative(LINK_PROBIT, t);
    NormalTail tail = compute_normal_tail(t, density);
    double rarer_y = eta > 0 ? 1 - y : y;
    double rarer_hazard = t + tail.hazard_excess;
    double likelier_hazard = density / (1 - tail.probability);
    double excess = rarer_y * rarer_hazard - (1 - rarer_y) * likelier_hazard;
    return (LikelihoodTerms){
        .gradient = eta > 0 ? -excess : excess,
        .curvature = is_expected ? rarer_hazard * likelier_hazard
                                 : rarer_y * rarer_hazard * tail.hazard_excess +
                                       (1 - rarer_y) * likelier_hazard * (likelier_hazard + t),
        .deviance =
            2 * (compute_negative_entropy(y) - (rarer_y > 0 ? rarer_y * tail.logarithm : 0) -
                 (1 - rarer_y) * log1p(-tail.probability))};
}

static LikelihoodTerms compute_poisson_terms(double y, double eta) {
    /* Past this the deviance is so large that the step is rejected. */
    constexpr double MAX_ETA = 600;
    double mean = exp(eta < MAX_ETA ? eta : MAX_ETA);
    double deviance = eta < MAX_ETA ? 2 * (mean - y + (y > 0 ? y * (log(y) - eta) : 0)) : INFINITY;
    return (LikelihoodTerms){.gradient = y - mean, .curvature = mean, .deviance = deviance};
}

void compute_likelihood_terms(Link link, bool is_expected, const double *y, const double *eta,
                              int count, LikelihoodTerms *terms) {
    for (int r = 0; r < count && link == LINK_LOGIT; r++)
        terms[r] = compute_logit_terms(y[r], eta[r]);
    for (int r = 0; r < count && link == LINK_PROBIT; r++)
        terms[r] = compute_probit_terms(y[r], eta[r], is_expected);
    for (int r = 0; r < count && link == LINK_LOG; r++)
        terms[r] = compute_poisson_terms(y[r], eta[r]);
}

double apply_link(Link link, double mean) {
    if (link == LINK_PROBIT)
        return compute_normal_quantile(mean);
    return log(link == LINK_LOGIT ? mean / (1 - mean) : mean);
}

/* Returns log(x!) - (x·log x - x). For large x that is Stirling's series, without cancellation. */
static double compute_factorial_remainder(double x) {
    constexpr double MIN_SERIES_X = 32;
    if (x < MIN_SERIES_X)
        return x > 0 ? lgamma(x + 1) - x * (log(x) - 1) : 0;
    double square = 1 / (x * x);
    return log(2 * M_PI * x) / 2 +
           (1.0 / 12 - square * (1.0 / 360 - square * (1.0 / 1260 - square / 1680))) / x;
}

double compute_saturated_likelihood(Link link, double y, double trial_count) {
    if (link == LINK_LOG)
        return -trial_count * compute_factorial_remainder(y);
    if (y == 0 || y == 1)
        return 0;
    return compute_factorial_remainder(trial_count) - compute_factorial_remainder(trial_count * y) -
           compute_factorial_remainder(trial_count * (1 - y));
}
