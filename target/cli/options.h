/* Command-line options in Nsight Systems' spelling, which GOption cannot express: a boolean stands
 * alone or takes `true` or `false`, and `profile` stops reading at its command. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef enum {
    BC_OPTION_BOOLEAN,  /* bool */
    BC_OPTION_TEXT,     /* const char *, pointing into argv */
    BC_OPTION_LIST,     /* GPtrArray * of const char *, made on first use: it may be repeated */
    BC_OPTION_NUMBER,   /* int64_t, not negative */
    BC_OPTION_DURATION, /* int64_t nanoseconds */
    BC_OPTION_CHOICE,   /* int: the value's place in `value_name`, as in "text|json" */
} BcOptionKind;

typedef struct {
    const char *name;
    char letter; /* or 0 */
    BcOptionKind kind;
    void *value; /* left as it is unless the option is given */
    const char *value_name;
    const char *help;
} BcOption;

typedef struct {
    const char *name;     /* "stats" */
    const char *operands; /* "FILE" */
    const char *summary;
    const BcOption *options; /* ends with a NULL name */
    bool stops_at_operand;
} BcSyntax;

typedef enum {
    BC_PARSED_OK,
    BC_PARSED_HELP,  /* it was printed */
    BC_PARSED_ERROR, /* it was printed */
} BcParsed;

/* `args` follows the command's name and ends with NULL. The operands are added to `operands`. */
BcParsed bc_options_parse(const BcSyntax *syntax, char **args, GPtrArray *operands);

/* Prints what is wrong with the command line, and where its help is. */
void bc_options_complain(const BcSyntax *syntax, const char *format, ...) G_GNUC_PRINTF(2, 3);
