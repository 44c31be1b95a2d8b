# Static, so that it runs in an empty root.
jit_workload = executable('jit', '../../workloads/jit/jit.c',
  include_directories: root_inc,
  link_args: '-static',
  override_options: ['optimization=0', 'b_sanitize=none', 'b_pie=false'],
)

foreach name : ['maps', 'runtimes']
  program = executable('test-' + name, 'test-' + name + '.c', 'jit-fixture.c',
    c_args: [
      '-DBC_JIT_WORKLOADS="@0@"'.format(meson.current_build_dir()),
      '-DBC_JIT_SOURCES="@0@"'.format(meson.project_source_root() / 'tests/workloads/jit'),
    ],
    link_with: cases_lib,
    dependencies: fixture_dep,
  )
  foreach suite, mode : {'integration': 'quick', 'integration-full': 'slow'}
    test('jit-@0@-@1@'.format(name, mode), program,
      args: ['-m', mode],
      suite: suite,
      protocol: 'tap',
      depends: [bpfcollect, jit_workload],
      is_parallel: false,
      timeout: 300,
    )
  endforeach
endforeach
