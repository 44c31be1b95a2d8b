#include "gui/record/history.h"

#include "gui/base/settings.h"
#include "gui/record/ssh-hosts.h"

#include <unistd.h>

#define FILE_NAME "record.ini"
#define GROUP "record"
#define MOST_HOSTS 10

static const char *const field_keys[BC_N_FIELDS] = {
    [BC_FIELD_HOST] = "host", [BC_FIELD_COMMAND] = "command",   [BC_FIELD_FOLDER] = "folder",
    [BC_FIELD_RATE] = "rate", [BC_FIELD_DURATION] = "duration",
};

static const char *const kind_names[BC_N_PLAN_KINDS] = {"command", "process", "container",
                                                        "system"};

static bool can_hold_reports(const char *folder)
{
    return folder && g_utf8_validate(folder, -1, NULL) && g_file_test(folder, G_FILE_TEST_IS_DIR) &&
           access(folder, W_OK) == 0;
}

static char *propose_report(GKeyFile *file)
{
    g_autofree char *last = g_key_file_get_string(file, GROUP, "report-folder", NULL);
    g_autofree char *current = g_get_current_dir();
    if (can_hold_reports(last))
        return bc_plan_propose_report(last);
    return bc_plan_propose_report(can_hold_reports(current) ? current : g_get_home_dir());
}

void bc_history_load(BcPlan *plan)
{
    g_autoptr(GKeyFile) file = bc_settings_load(FILE_NAME);
    for (BcField field = 0; field < BC_N_FIELDS; field++) {
        if (field_keys[field])
            plan->texts[field] = g_key_file_get_string(file, GROUP, field_keys[field], NULL);
    }
    plan->texts[BC_FIELD_REPORT] = propose_report(file);
    plan->is_remote = g_key_file_get_boolean(file, GROUP, "ssh", NULL);
    plan->as_root = g_key_file_get_boolean(file, GROUP, "as-root", NULL);
    plan->is_command_root = g_key_file_get_boolean(file, GROUP, "command-as-root", NULL);

    g_autofree char *name = g_key_file_get_string(file, GROUP, "what", NULL);
    for (BcPlanKind kind = 0; kind < BC_N_PLAN_KINDS; kind++) {
        if (g_strcmp0(name, kind_names[kind]) == 0)
            plan->kind = kind;
    }
}

void bc_history_save(const BcPlan *plan)
{
    g_autoptr(GKeyFile) file = bc_settings_load(FILE_NAME);
    for (BcField field = 0; field < BC_N_FIELDS; field++) {
        if (field_keys[field])
            g_key_file_set_string(file, GROUP, field_keys[field], bc_plan_text(plan, field));
    }
    g_autofree char *report = bc_plan_report_path(plan);
    g_autofree char *folder = g_path_get_dirname(report);
    g_key_file_set_string(file, GROUP, "report-folder", folder);
    g_key_file_set_boolean(file, GROUP, "ssh", plan->is_remote);
    g_key_file_set_boolean(file, GROUP, "as-root", plan->as_root);
    g_key_file_set_boolean(file, GROUP, "command-as-root", plan->is_command_root);
    g_key_file_set_string(file, GROUP, "what", kind_names[plan->kind]);
    bc_settings_save(FILE_NAME, file);
}

static void add_used_hosts(GPtrArray *hosts, GKeyFile *file)
{
    g_auto(GStrv) used = g_key_file_get_string_list(file, GROUP, "hosts", NULL, NULL);
    for (char **host = used; host && *host; host++)
        bc_ssh_hosts_add(hosts, *host);
}

void bc_history_add_host(const char *host)
{
    g_autoptr(GKeyFile) file = bc_settings_load(FILE_NAME);
    g_autoptr(GPtrArray) hosts = g_ptr_array_new_with_free_func(g_free);
    bc_ssh_hosts_add(hosts, host);
    add_used_hosts(hosts, file);
    g_key_file_set_string_list(file, GROUP, "hosts", (const char *const *)hosts->pdata,
                               MIN(hosts->len, MOST_HOSTS));
    bc_settings_save(FILE_NAME, file);
}

GPtrArray *bc_history_hosts(void)
{
    g_autoptr(GKeyFile) file = bc_settings_load(FILE_NAME);
    GPtrArray *hosts = g_ptr_array_new_with_free_func(g_free);
    add_used_hosts(hosts, file);
    bc_ssh_hosts_read(hosts, g_get_home_dir());
    return hosts;
}
