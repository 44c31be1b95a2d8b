cases_args = [
  '-DBC_WORKLOADS="@0@"'.format(case_workloads_dir),
  '-DBC_CASES_SOURCE="@0@"'.format(meson.current_source_dir()),
]
cases_lib = static_library('cases', 'cases.c', 'wait-list.c',
  c_args: cases_args,
  dependencies: fixture_dep,
)

foreach name : ['builds', 'distribution', 'names', 'pair', 'stacks', 'threads', 'waits']
  test('cases-' + name,
    executable('test-' + name, 'test-' + name + '.c',
      c_args: cases_args,
      link_with: cases_lib,
      dependencies: fixture_dep,
    ),
    suite: 'integration',
    protocol: 'tap',
    depends: [bpfcollect, workloads, case_workloads],
    is_parallel: false,
    timeout: 300,
  )
endforeach
