#include "eval/student.h"

#include <math.h>

enum { MAX_TERMS = 2000, BISECTIONS = 60 };

/* lgamma would write the sign to a global. */
static double log_beta(double a, double b) {
    int sign;
    return lgamma_r(a, &sign) + lgamma_r(b, &sign) - lgamma_r(a + b, &sign);
}

/* The regularised incomplete beta function, with y = 1 - x, by its continued fraction (DLMF
 * 8.17.22). It converges quickly for x < (a + 1) / (a + b + 2). */
static double incomplete_beta(double a, double b, double x, double y) {
    double fraction = 1, numerators = 1, denominators = 0; /* Ratios of successive ones. */
    for (int term = 1; term < MAX_TERMS; term++) {
        int m = term / 2;
        double d =
            (term % 2 ? -(a + m) * (a + b + m) : m * (b - m)) * x / ((a + term - 1) * (a + term));
        numerators = 1 + d / numerators;
        denominators = 1 / (1 + d * denominators);
        fraction *= numerators * denominators;
        if (fabs(numerators * denominators - 1) < 1e-15)
            break;
    }
    return exp(a * log(x) + b * log(y) - log_beta(a, b)) / (a * fraction);
}

double sr_student_p(double t, double degrees) {
    double a = degrees / 2, b = 0.5;
    double x = degrees / (degrees + t * t), y = t * t / (degrees + t * t);
    return x < (a + 1) / (a + b + 2) ? incomplete_beta(a, b, x, y)
                                     : 1 - incomplete_beta(b, a, y, x);
}

double sr_student_critical(double p, double degrees) {
    double low = 0, high = 1;
    while (sr_student_p(high, degrees) > p)
        high *= 2;
    for (int i = 0; i < BISECTIONS; i++) {
        double middle = (low + high) / 2;
        if (sr_student_p(middle, degrees) > p)
            low = middle;
        else
            high = middle;
    }
    return high;
}
