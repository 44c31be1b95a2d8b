embed = executable('embed', '../../workloads/python/embed.c',
  dependencies: meson.get_compiler('c').find_library('dl', required: false),
  override_options: ['optimization=0', 'b_sanitize=none'],
)

test_python = executable('test-python', 'main.c', 'places.c', 'samples.c', 'setting.c', 'waits.c',
  c_args: [
    '-DBC_PYTHONS="@0@"'.format(meson.project_source_root() / 'tests/pythons'),
    '-DBC_PYTHON_WORKLOADS="@0@"'.format(meson.project_source_root() / 'tests/workloads/python'),
    '-DBC_EMBED="@0@"'.format(embed.full_path()),
  ],
  link_with: cases_lib,
  dependencies: fixture_dep,
)

foreach name, how : {'python': ['integration', []], 'python-full': ['integration-full', ['--full']]}
  test(name, test_python,
    args: how[1],
    suite: how[0],
    protocol: 'tap',
    depends: [bpfcollect, embed],
    is_parallel: false,
    timeout: how[1].length() == 0 ? 300 : 1800,
  )
endforeach
