foreach name : ['access', 'cgroup', 'client-line', 'containers',
  'perf-records', 'perf-translator', 'recorder',
  'session-message', 'space', 'states', 'stream', 'subject', 'throttling', 'unwinder']
  program = executable('test-' + name, 'test-@0@.c'.format(name),
    link_with: story_lib,
    dependencies: target_dep,
  )
  test(name, program, suite: 'unit', protocol: 'tap')
endforeach
