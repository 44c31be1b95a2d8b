test('perf-guest',
  executable('test-perf', 'test-perf.c',
    c_args: '-DBC_TEST_SOURCE="@0@"'.format(meson.project_source_root()),
    link_with: cases_lib,
    dependencies: fixture_dep,
  ),
  suite: 'lab',
  protocol: 'tap',
  depends: bpfcollect,
  is_parallel: false,
  timeout: 600,
)

test('guest',
  executable('test-guest', 'test-guest.c',
    c_args: '-DBC_TEST_LAB_RUN="@0@"'.format(meson.current_source_dir() / 'run'),
    dependencies: fixture_dep,
  ),
  suite: 'lab',
  protocol: 'tap',
  depends: [bpfcollect, workloads],
  is_parallel: false,
  timeout: 600,
)

subdir('cgroup')
subdir('visit')

test('native-build',
  executable('test-native-build', 'test-native-build.c',
    c_args: '-DBC_TEST_SOURCE="@0@"'.format(meson.project_source_root()),
    link_with: cases_lib,
    dependencies: fixture_dep,
  ),
  suite: 'lab-full',
  protocol: 'tap',
  depends: bpfcollect,
  is_parallel: false,
  timeout: 7200,
)
