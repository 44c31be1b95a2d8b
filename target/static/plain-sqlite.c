/* Stand-ins, put in place by the linker's --wrap, for the start of SQLite's full-text search and
 * R-trees. The export uses neither, and they would take the static collector past 5 MB. */
int no_fts3(void *database) __asm__("__wrap_sqlite3Fts3Init");
int no_fts5(void *database) __asm__("__wrap_sqlite3Fts5Init");
int no_rtree(void *database) __asm__("__wrap_sqlite3RtreeInit");

int no_fts3(void *database)
{
    return 0;
}

int no_fts5(void *database)
{
    return 0;
}

int no_rtree(void *database)
{
    return 0;
}
