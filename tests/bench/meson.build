executable('ping-pong', 'ping-pong.c', dependencies: dependency('threads'))
executable('churn', 'churn.c', dependencies: dependency('threads'))

# With frame pointers, so that `perf record -g` has a stack to walk.
executable('busy', 'busy.c', c_args: '-fno-omit-frame-pointer')

executable('generate', 'generate.c', 'call-forest.c', dependencies: common_dep)
executable('relay', 'relay.c',
  c_args: '-fno-omit-frame-pointer',
  dependencies: dependency('threads'),
)
if get_option('viewer')
  executable('drive-viewer', 'drive-viewer.c', dependencies: gui_dep)
endif
