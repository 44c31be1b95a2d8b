subdir('fixtures')

symbol_test_support = static_library('symbol-test-support', 'fixture.c',
  c_args: [
    '-DFIXTURES_DIR="@0@"'.format(symbol_fixtures_dir),
    '-DFIXTURE_SOURCES_DIR="@0@"'.format(meson.current_source_dir() / 'fixtures'),
  ],
  dependencies: common_dep,
)

foreach name : [
  'changed-files',
  'debug-files',
  'demangle',
  'go-table',
  'huge-files',
  'kallsyms',
  'plt',
  'range-index',
  'rooted-file',
  'source-lines',
  'symbol-tables',
]
  test('symbols-' + name,
    executable('test-' + name, 'test-' + name + '.c',
      link_with: symbol_test_support,
      dependencies: common_dep,
    ),
    depends: symbol_fixtures,
    protocol: 'tap',
    suite: 'unit',
    timeout: 180,
  )
endforeach
