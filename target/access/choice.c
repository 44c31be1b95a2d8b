#include "target/access/choice.h"

#include "target/sources/bpf/bpf-source.h"

BcSource *bc_choice_open(BcBackend backend, const BcSourceOptions *options, GError **error)
{
    return bc_bpf_source_new(options, error);
}
