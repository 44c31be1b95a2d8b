/* What a source makes of the recorder's late news of interpreters. */
#include "common/format/rows.h"
#include "target/sources/python-table.h"

static const struct bc_python_process python = {.runtime = 0x1000};

static void test_a_fork_passes_it_on_and_an_exec_drops_it(void)
{
    g_autoptr(BcPythonTable) table = bc_python_table_new();
    bc_python_table_set(table, 1, &python, 10);
    bc_python_table_fork(table, 1, 2, 20);
    bc_python_table_set(table, 1, NULL, 30);
    struct bc_python_process found;
    g_assert_false(bc_python_table_get(table, 1, NULL));
    g_assert_true(bc_python_table_get(table, 2, &found));
    g_assert_cmphex(found.runtime, ==, python.runtime);
    bc_python_table_set(table, 2, NULL, 40);
    g_assert_true(bc_python_table_is_empty(table));
}

static void test_news_from_before_an_exec_is_ignored(void)
{
    g_autoptr(BcPythonTable) table = bc_python_table_new();
    const int64_t exec_ns = 100 * BC_NS_PER_S;
    bc_python_table_set(table, 1, NULL, exec_ns);
    bc_python_table_set(table, 2, NULL, exec_ns + BC_NS_PER_S);
    bc_python_table_set(table, 1, &python, exec_ns - 1);
    g_assert_true(bc_python_table_is_empty(table));
    bc_python_table_set(table, 1, &python, exec_ns + 2);
    bc_python_table_set(table, 1, NULL, exec_ns + 1);
    g_assert_true(bc_python_table_get(table, 1, NULL));
}

static void test_a_reused_id_starts_afresh(void)
{
    g_autoptr(BcPythonTable) table = bc_python_table_new();
    bc_python_table_set(table, 2, &python, 10);
    bc_python_table_fork(table, 1, 2, 20);
    g_assert_true(bc_python_table_is_empty(table));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/python-table/a-fork-passes-it-on-and-an-exec-drops-it",
                    test_a_fork_passes_it_on_and_an_exec_drops_it);
    g_test_add_func("/python-table/news-from-before-an-exec-is-ignored",
                    test_news_from_before_an_exec_is_ignored);
    g_test_add_func("/python-table/a-reused-id-starts-afresh", test_a_reused_id_starts_afresh);
    return g_test_run();
}
