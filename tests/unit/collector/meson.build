foreach name : ['access', 'cgroup', 'client-line', 'collectors', 'containers',
  'perf-python', 'perf-records', 'perf-translator', 'python-table', 'recorder', 'remote',
  'session-message', 'space', 'states', 'stream', 'subject', 'throttling', 'unwinder', 'weave']
  program = executable('test-' + name, 'test-@0@.c'.format(name),
    link_with: story_lib,
    dependencies: target_dep,
  )
  test(name, program, suite: 'unit', protocol: 'tap')
endforeach

# The allocator's caches fill slowly, and count as memory in use.
test('keep-memory',
  executable('test-keep-memory', 'test-keep-memory.c', link_with: story_lib, dependencies: target_dep),
  env: ['GLIBC_TUNABLES=glibc.malloc.tcache_count=0', 'G_SLICE=always-malloc'],
  suite: 'unit',
  protocol: 'tap',
  timeout: 120,
)
