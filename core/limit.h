/* How much memory this process has, and may have. */
#ifndef SEQREC_CORE_LIMIT_H
#define SEQREC_CORE_LIMIT_H

/* In bytes: the least of the process's own limits and its share of the machine's memory and its
 * container's, which so many `processes` divide equally. */
double sr_memory_limit(int processes);

/* The bytes that are resident now; 0 if the system does not say. */
double sr_memory_used(void);

#endif
