executable('ping-pong', 'ping-pong.c', dependencies: dependency('threads'))
executable('churn', 'churn.c', dependencies: dependency('threads'))

# With frame pointers, so that `perf record -g` has a stack to walk.
executable('busy', 'busy.c', c_args: '-fno-omit-frame-pointer')
