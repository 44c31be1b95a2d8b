/* The formats behind bc_export_write(), which says how they end. */
#pragma once

#include "common/export/export.h"

bool bc_pprof_write(const BcExport *export, GError **error);
bool bc_perfetto_write(const BcExport *export, GError **error);
bool bc_firefox_write(const BcExport *export, GError **error);
bool bc_sqlite_write(const BcExport *export, GError **error);
