#include "target/sources/refusal.h"

#include "common/base/error.h"

#define ERRNO_BITS 16

static GQuark refusal_domain(void)
{
    return g_quark_from_static_string("bc-refusal");
}

bool bc_refuse(GError **error, BcCall call, int errnum, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    g_autofree char *text = g_strdup_vprintf(format, args);
    va_end(args);

    g_autoptr(GError) described = NULL;
    bc_fail_errno(&described, errnum, "%s", text);
    g_set_error_literal(error, refusal_domain(), (int)call << ERRNO_BITS | errnum,
                        described->message);
    return false;
}

BcCall bc_refusal_call(const GError *error)
{
    return error->domain == refusal_domain() ? error->code >> ERRNO_BITS : BC_CALL_NONE;
}

int bc_refusal_errno(const GError *error)
{
    return error->domain == refusal_domain() ? error->code & ((1 << ERRNO_BITS) - 1) : 0;
}
