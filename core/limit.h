/* How much memory this process has, and may have. */
#ifndef SEQREC_CORE_LIMIT_H
#define SEQREC_CORE_LIMIT_H

/* In bytes: the least of the machine's memory, its container's and the process's own limits. */
double sr_memory_limit(void);

/* The same, for one of so many processes that share the machine and the container equally. */
double sr_memory_share(int processes);

/* The bytes that are resident now; 0 if the system does not say. */
double sr_memory_used(void);

#endif
