#include "target/access/briefing.h"

#include "common/base/error.h"
#include "common/base/safe-text.h"

#include <string.h>

struct BcBriefing {
    BcFindings findings;
    GPtrArray *notes; /* a text, its fix, a text, ... */
    GString *text;
    char *last_command; /* in `text` */
    char *private_words;
};

static void fail_without_source(const BcChoice *choice, const BcSourceOptions *options,
                                const char *subject, const BcSurroundings *around, GError **error)
{
    BcCheck check = options->launch_pid ? BC_CHECK_OWN_PROCESSES : BC_CHECK_RUNNING_PROCESSES;
    if (options->sample_scope == BC_SCOPE_SYSTEM || options->switch_scope == BC_SCOPE_SYSTEM)
        check = BC_CHECK_SYSTEM_WIDE;
    g_auto(BcFindings) findings = {0};
    bc_findings_add_reach(&findings, check, choice, around);

    const BcFinding *finding = &findings.checks[check];
    g_autofree char *line = bc_remedy_line(&finding->remedy);
    g_autofree char *fix = bc_safe_text(line);
    g_autofree char *name =
        bc_safe_text(check == BC_CHECK_SYSTEM_WIDE ? "the whole system" : subject);
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "cannot record %s", name);
    if (choice->asked && !strstr(finding->cause.text, "back end"))
        g_string_append_printf(text, " with the %s back end", bc_backend_name(choice->asked));
    g_string_append_printf(text, ": %s%s%s", finding->cause.text, *fix ? "\n  " : "", fix);

    if (choice->asked)
        g_string_append(text, "\n  without --backend, bpfcollect uses the best that is allowed");
    else if (finding->cause.kind == BC_CAUSE_YAMA && around->yama_scope == 1)
        g_string_append(text, "\n  or start the program with: bpfcollect profile COMMAND");
    bc_fail(error, BC_ERROR_PERMISSION, "%s", text->str);
}

static bool is_lacking(const BcBriefing *self, BcCheck check)
{
    return self->findings.checks[check].is_made && !self->findings.checks[check].ok;
}

/* Takes `text`. */
static void add_note(BcBriefing *self, char *text, const char *lead, const BcRemedy *remedy)
{
    g_autofree char *line = bc_remedy_line(remedy);
    char *fix = g_strconcat(*line ? lead : "", line, NULL);
    g_ptr_array_add(self->notes, text);
    g_ptr_array_add(self->notes, fix);

    g_autofree char *safe_fix = bc_safe_text(fix);
    g_string_append_printf(self->text, "bpfcollect: %s\n", text);
    if (*fix && (!remedy->command || g_strcmp0(remedy->command, self->last_command) != 0))
        g_string_append_printf(self->text, "  %s\n", safe_fix);
    g_free(self->last_command);
    self->last_command = g_strdup(remedy->command);
}

static void note_check(BcBriefing *self, BcCheck check, const char *effect)
{
    const BcFinding *finding = &self->findings.checks[check];
    if (is_lacking(self, check))
        add_note(self, g_strdup_printf("%s: %s", effect, finding->cause.text), "",
                 &finding->remedy);
}

/* "a, b or c" */
static void append_list(GString *text, const char *const *words, size_t count)
{
    for (size_t i = 0; i < count; i++)
        g_string_append_printf(text, "%s%s", i ? (i + 1 < count ? ", " : " or ") : "", words[i]);
}

/* Returns false where it lacks none of them. */
static bool note_abilities(BcBriefing *self, const BcChoice *choice, const BcSurroundings *around)
{
    static const char *const nouns[BC_N_CHECKS] = {
        [BC_CHECK_KERNEL_FRAMES] = "kernel frames",
        [BC_CHECK_SWITCHES] = "exact switches",
        [BC_CHECK_WAIT_STACKS] = "wait stacks",
        [BC_CHECK_WAKERS] = "wakers",
    };
    const char *missing[BC_N_CHECKS];
    size_t count = 0;
    const BcFinding *first = NULL;
    /* Names come with the same fix, unless they would add a setting of the whole host to it. */
    unsigned needs =
        around->kptr_restrict < 2 ? self->findings.checks[BC_CHECK_KERNEL_NAMES].needs : 0;
    g_autoptr(GString) causes = g_string_new(NULL);
    for (BcCheck check = 0; check < BC_N_CHECKS; check++) {
        const BcFinding *finding = &self->findings.checks[check];
        if (!nouns[check] || !is_lacking(self, check))
            continue;
        missing[count++] = nouns[check];
        needs |= finding->needs;
        first = first ?: finding;
        /* The note names the back end, and that is all that this cause would say. */
        if (finding->cause.kind == BC_CAUSE_BACKEND)
            continue;
        /* A second cause is worth its words only where the fix does not reach it. */
        if (finding == first ||
            (!finding->remedy.command && !strstr(causes->str, finding->cause.text)))
            g_string_append_printf(causes, "%s%s", causes->len ? "; " : "", finding->cause.text);
    }
    if (!first)
        return false;

    const BcSource *source = choice->source;
    const bool is_pair =
        g_str_equal(source->sched_source, "bpf") && !g_str_equal(source->backend, "bpf");
    GString *text = g_string_new("no ");
    append_list(text, missing, count);
    g_string_append_printf(text, " (back end: %s%s)", source->backend,
                           is_pair ? ", with BPF's switches" : "");
    if (causes->len)
        g_string_append_printf(text, ": %s", causes->str);
    g_auto(BcRemedy) remedy = bc_remedy_find(needs, around);
    add_note(self, g_string_free(text, false), "for more, ",
             remedy.kind ? &remedy : &first->remedy);
    return true;
}

/* The report lacks nothing for it, and so has no note. */
static void tell_of_fallback(BcBriefing *self, const BcChoice *choice, const BcSurroundings *around)
{
    const BcCause cause = bc_cause_of_refusal(choice->refusals[BC_BACKEND_BPF], around);
    g_string_append_printf(self->text, "bpfcollect: using the %s back end: %s\n",
                           choice->source->backend, cause.text);
    g_free(cause.text);
}

BcBriefing *bc_briefing_new(const BcChoice *choice, const BcSourceOptions *options,
                            const char *subject, const GError *names_error,
                            const BcSurroundings *around, GError **error)
{
    if (!choice->source) {
        fail_without_source(choice, options, subject, around, error);
        return NULL;
    }
    BcBriefing *self = g_new0(BcBriefing, 1);
    self->notes = g_ptr_array_new_with_free_func(g_free);
    self->text = g_string_new(NULL);
    self->private_words = g_strdup(around->private_words);
    bc_findings_add_abilities(&self->findings, choice, options, names_error, around);

    if (!note_abilities(self, choice, around) && choice->refusals[BC_BACKEND_BPF])
        tell_of_fallback(self, choice, around);
    if (bc_choice_sees_kernel(choice))
        note_check(self, BC_CHECK_KERNEL_NAMES, "kernel frames have no names");
    note_check(self, BC_CHECK_HARDWARE_EVENTS, "samples are timed by the clock, not by cycles");
    if (choice->source->lacks[BC_ABILITY_FULL_RINGS])
        note_check(self, BC_CHECK_LOCKED_MEMORY, "the buffers are small, so a burst may be lost");
    return self;
}

void bc_briefing_free(BcBriefing *self)
{
    bc_findings_clear(&self->findings);
    g_ptr_array_unref(self->notes);
    g_string_free(self->text, true);
    g_free(self->last_command);
    g_free(self->private_words);
    g_free(self);
}

const char *bc_briefing_text(const BcBriefing *self)
{
    return self->text->str;
}

static char *for_report(const BcBriefing *self, const char *fix)
{
    const char *private = fix && self->private_words ? strstr(fix, self->private_words) : NULL;
    return private ? g_strdup_printf("%.*s...", (int)(private - fix), fix) : g_strdup(fix);
}

void bc_briefing_describe(const BcBriefing *self, BcCatalog *catalog)
{
    for (BcCheck check = 0; check < BC_N_CHECKS; check++) {
        g_autofree char *fix = for_report(self, bc_findings_fix(&self->findings, check));
        const BcCheckRow row = {
            .name = bc_check_words(check)->name,
            .ok = self->findings.checks[check].ok,
            .detail = bc_findings_detail(&self->findings, check),
            .fix = fix,
        };
        if (self->findings.checks[check].is_made)
            bc_catalog_set_check(catalog, &row);
    }
    for (size_t i = 0; i < self->notes->len; i += 2) {
        g_autofree char *fix = for_report(self, self->notes->pdata[i + 1]);
        bc_catalog_add_note(catalog, self->notes->pdata[i], fix);
    }
}
