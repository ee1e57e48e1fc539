/* What the commands that write a database share. */
#ifndef SEQREC_CLI_INGEST_H
#define SEQREC_CLI_INGEST_H

#include "cli/command.h"
#include "ingest/ingest.h"

/* -o DATA.db, which fills a `const char *`. */
extern const sr_setting sr_database_output_table[];

sr_status sr_ingest_result_print(const sr_call *call, const sr_ingest_result *result,
                                 sr_error *error);

#endif
