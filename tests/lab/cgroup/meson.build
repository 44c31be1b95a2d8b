add_cgroup = executable('add-cgroup', 'add-cgroup.c', dependencies: target_dep)

stage_dep = declare_dependency(
  sources: files('stage.c'),
  compile_args: [
    '-DBC_TEST_SOURCE="@0@"'.format(meson.project_source_root()),
    '-DBC_TEST_BUILD="@0@"'.format(meson.project_build_root()),
  ],
  dependencies: fixture_dep,
)

test_cgroup = executable('test-cgroup', 'test-cgroup.c',
  link_with: cases_lib,
  dependencies: stage_dep,
)

foreach run : [
  ['cgroup', 'lab', ['debian-12-amd64', '1']],
  ['cgroup-debian-11-amd64-full', 'lab-full', ['debian-11-amd64', '1', '--full']],
  ['cgroup-debian-13-amd64-full', 'lab-full', ['debian-13-amd64', '1', '--full']],
  ['cgroup-jetpack-5-full', 'lab-full', ['jetpack-5', '1', '--full']],
  ['cgroup-two-cpus-full', 'lab-full', ['debian-12-arm64', '2', '--full']],
  ['cgroup-jetpack-6-full', 'lab-full', ['jetpack-6', '2', '--full']],
]
  test(run[0], test_cgroup,
    args: run[2],
    suite: run[1],
    protocol: 'tap',
    depends: [bpfcollect, workloads, add_cgroup],
    is_parallel: run[1] == 'lab',
    timeout: 1200,
  )
endforeach
