python_test_args = [
  '-DBC_SOURCE_ROOT="@0@"'.format(meson.project_source_root()),
  '-DFIXTURES_DIR="@0@"'.format(meson.current_build_dir()),
  '-DFIXTURE_SOURCES_DIR="@0@"'.format(meson.current_source_dir()),
]
python_test_support = static_library('python-test-support',
  'pythons.c', 'stand-in.c', '../symbols/fixture.c',
  c_args: python_test_args,
  dependencies: common_dep,
)

foreach name : ['landmarks', 'layouts', 'line-table', 'methods', 'recognition']
  program = executable('test-' + name, 'test-' + name + '.c',
    c_args: python_test_args,
    link_with: python_test_support,
    dependencies: target_dep,
  )
  test('python-' + name, program, suite: 'unit', protocol: 'tap', timeout: 180)
  test('python-' + name + '-full', program,
    args: '--full',
    suite: 'integration-full',
    protocol: 'tap',
    timeout: 1200,
  )
endforeach

test('python-reader', executable('test-reader', 'test-reader.c', dependencies: target_dep),
  suite: 'unit',
  protocol: 'tap',
)
