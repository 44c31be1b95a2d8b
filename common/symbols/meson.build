common_sources += files(
  'binary.c',
  'demangle.c',
  'elf-file.c',
  'kallsyms.c',
  'range-index.c',
  'rooted-file.c',
  'symbol-table.c',
)
common_deps += [
  dependency('libelf'),
  dependency('libdw'),
  dependency('liblzma'),
  cc.find_library('iberty', has_headers: 'libiberty/demangle.h'),
]
