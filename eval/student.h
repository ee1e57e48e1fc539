/* Student's t distribution, for any positive degrees of freedom. */
#ifndef SEQREC_EVAL_STUDENT_H
#define SEQREC_EVAL_STUDENT_H

/* The probability that |T| is at least |t|. */
double sr_student_p(double t, double degrees);

/* The positive t at which that probability is `p`. */
double sr_student_critical(double p, double degrees);

#endif
