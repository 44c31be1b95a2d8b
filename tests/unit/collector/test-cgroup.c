#include "target/subject/cgroup.h"
#include "target/subject/hierarchies.h"

static const char hybrid_mounts[] =
    "24 1 0:22 / /sys rw - sysfs sysfs rw\n"
    "33 24 0:28 / /sys/fs/cgroup ro shared:9 - tmpfs tmpfs ro,mode=755\n"
    "34 33 0:29 / /sys/fs/cgroup/unified rw shared:10 - cgroup2 cgroup2 rw,nsdelegate\n"
    "35 33 0:30 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
    "36 33 0:31 /docker/3f2a /my\\040cpu rw shared:12 master:2 - cgroup none rw,cpu,cpuacct\n"
    "cut - cgroup \n";

static const BcHierarchy *at(const GPtrArray *hierarchies, size_t index)
{
    g_assert_cmpuint(index, <, hierarchies->len);
    return hierarchies->pdata[index];
}

static void test_mounts_come_most_telling_first(void)
{
    g_autoptr(GPtrArray) mounts = bc_hierarchies_parse_mounts(hybrid_mounts);
    g_assert_cmpuint(mounts->len, ==, 3);
    g_assert_cmpstr(at(mounts, 0)->folder, ==, "/my cpu");
    g_assert_cmpstr(at(mounts, 0)->path, ==, "/docker/3f2a");
    g_assert_cmpstr(at(mounts, 1)->folder, ==, "/sys/fs/cgroup/unified");
    g_assert_cmpstr(at(mounts, 2)->folder, ==, "/sys/fs/cgroup/cpuset");
}

static void test_a_controller_is_in_v1_or_else_in_v2(void)
{
    static const char *const cases[][2] = {{"cpu", "/a:b"}, {"cpuset", "/c"}, {"pids", "/d"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) places =
            bc_hierarchies_parse_process("3:cpuset:/c\n2:cpu,cpuacct:/a:b\n0::/d\n");
        bc_hierarchies_keep(places, cases[i][0]);
        g_assert_cmpuint(places->len, ==, 1);
        g_assert_cmpstr(at(places, 0)->path, ==, cases[i][1]);
    }
}

static void test_a_longer_name_is_not_within(void)
{
    g_assert_true(bc_cgroup_path_is_within("/box", "/box"));
    g_assert_true(bc_cgroup_path_is_within("/box/inner", "/box"));
    g_assert_true(bc_cgroup_path_is_within("/box", "/"));
    g_assert_false(bc_cgroup_path_is_within("/box-2", "/box"));
    g_assert_false(bc_cgroup_path_is_within("/", "/box"));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/cgroup/mounts-come-most-telling-first", test_mounts_come_most_telling_first);
    g_test_add_func("/cgroup/a-controller-is-in-v1-or-else-in-v2",
                    test_a_controller_is_in_v1_or_else_in_v2);
    g_test_add_func("/cgroup/a-longer-name-is-not-within", test_a_longer_name_is_not_within);
    return g_test_run();
}
