/* The HTML that scraping left in Amazon's titles, brands and categories. */
#ifndef SEQREC_INGEST_MARKUP_H
#define SEQREC_INGEST_MARKUP_H

/* In place: drops tags, even one that is cut off, and decodes numeric and common named entities. */
void sr_markup_strip(char *text);

#endif
