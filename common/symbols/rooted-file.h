/* Opens a file whose path, and whose file system, belong to someone we do not trust. */
#pragma once

/* Returns a read-only, close-on-exec descriptor of a regular file, or -1 with errno set.
 *
 * `path` resolves as if `root_fd` were the root: neither `..` nor a symbolic link leads out of it.
 * With a `root_fd` of -1 it resolves as any path of ours does. FIFOs, devices, and the files of
 * /proc and its kin, which can block or act when read, are refused without being opened. */
int bc_rooted_open(int root_fd, const char *path);
