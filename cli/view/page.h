/* Writes the page, with one JSON object inside it, and counts the bytes so that each section can
 * stop at its share of the file. */
#ifndef GPUZONE_CLI_VIEW_PAGE_H
#define GPUZONE_CLI_VIEW_PAGE_H

#include "cli/common/table.h"

/* Longer texts are cut. Escaped, a byte can become six. Names get WHOLE_NAME_BYTES in the server's
 * answers, and in a report's tables if that costs no row. */
enum { NAME_BYTES = 200, WHOLE_NAME_BYTES = 4000, SENTENCE_BYTES = 1000 };
enum { MOST_FILE_BYTES = 5000000 };

typedef ARRAY(char) page_bytes;

struct page_writer {
    struct json json;
    size_t size;        /* of the data so far */
    size_t name_bytes;  /* where names are cut */
    uint64_t cut_texts; /* how many were too long */
    page_bytes *copy;   /* also gets what is written; may be NULL */
};

/* Between these two, write members of the object. The page must not move. */
void page_begin(struct page_writer *page, struct output *output);
void page_end(struct page_writer *page);
/* The same for the object alone, as the server answers a question. */
void page_open_answer(struct page_writer *page, struct output *output);
void page_close_answer(struct page_writer *page);

/* The page that the server serves: its data is null, so it asks for everything. */
void page_write_without_data(struct output *output);

/* Writes what `copy` got, as all the members of the open object. */
void page_repeat_members(struct page_writer *page, const char *bytes, size_t size);

/* How many more bytes a report may take. */
size_t page_room(const struct page_writer *page);
/* How many bytes `write` would add to the page. */
typedef void page_members_writer(struct page_writer *page, const void *context);
size_t page_measure(const struct page_writer *page, page_members_writer *write,
                    const void *context);

/* A NULL text is empty. */
void page_name(struct page_writer *page, const char *key, const char *name);
void page_sentence(struct page_writer *page, const char *key, const char *sentence);
/* For a name that comes back in a question, perhaps escaped or cut. */
bool page_shows_name_as(const char *name, const char *shown);

/* The table's first rows, until they have taken `bytes`. */
void page_table(struct page_writer *page, const char *key, const struct table *table, size_t bytes);
/* The same, as members of the open object. Returns how many rows it wrote. */
size_t page_table_members(struct page_writer *page, const struct table *table, size_t bytes);
/* The last member: the tables by their keys, in all the room that the file has left. Those that
 * cannot be whole get equal shares. */
void page_fill_with_tables(struct page_writer *page, const char *key, const struct table *tables,
                           size_t count);

#endif
