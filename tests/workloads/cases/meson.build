# Programs for tests/integration/cases, built as a distribution builds its own: optimised, and
# without frame pointers. They are custom targets because they need several compilers and linkers,
# and none of the project's options. One whose tool is missing is left out, and its test is skipped.
case_flags = [
  '-O2', '-fomit-frame-pointer', '-fno-optimize-sibling-calls', '-fno-builtin-labs', '-pthread',
  '-fno-stack-clash-protection', '-U_FORTIFY_SOURCE', '-D_GNU_SOURCE', '-Wall', '-Wl,--build-id',
  '-I' + meson.project_source_root(),
] + (get_option('werror') ? ['-Werror'] : [])

case_cc = cc.cmd_array()
case_pie = ['-fPIE', '-pie']
case_no_cfi = ['-fno-asynchronous-unwind-tables', '-fno-unwind-tables']
case_red = ['-DEDITION=red', '-DFRAME_WORDS=32']
case_tan = ['-DEDITION=tan', '-DFRAME_WORDS=96']

# name: [compiler, source, flags]
case_builds = {
  'exchange': [case_cc, 'exchange.c', []],
  'filter': [case_cc, 'filter.c', []],
  'lives': [case_cc, 'lives.c', ['-ldl']],
  'shapes': [case_cc, 'shapes.c', ['-Wl,-z,lazy']],
  'storm': [case_cc, 'storm.c', []],
  'waits': [case_cc, 'waits.c', []],
  'red': [case_cc, 'edition.c', case_red],
  'tan': [case_cc, 'edition.c', case_tan],
  'red.so': [case_cc, 'edition.c', case_red + ['-fPIC', '-shared']],
  'tan.so': [case_cc, 'edition.c', case_tan + ['-fPIC', '-shared']],
  'chain-pie': [case_cc, 'chain.c', case_pie],
  'chain-no-pie': [case_cc, 'chain.c', ['-fno-PIE', '-no-pie']],
  'chain-now': [case_cc, 'chain.c', ['-Wl,-z,now']],
  'chain-no-plt': [case_cc, 'chain.c', ['-fno-plt']],
  'chain-debug-frame': [case_cc, 'chain.c', case_no_cfi + ['-g']],
  'chain-fp': [case_cc, 'chain.c', ['-fno-omit-frame-pointer']],
  'chain-fp-no-cfi': [case_cc, 'chain.c', case_no_cfi + ['-fno-omit-frame-pointer']],
}

foreach name, flags : {
  'static': ['-static'],
  'static-pie': ['-fPIE', '-static-pie'],
  'gold': ['-fuse-ld=gold'],
  'lld': ['-fuse-ld=lld'],
  'cf-protection': ['-fcf-protection', '-Wl,-z,ibtplt'],
}
  if cc.links('int main(void) { return 0; }', args: flags, name: name)
    case_builds += {'chain-' + name: [case_cc, 'chain.c', flags]}
  endif
endforeach

case_clang = find_program('clang', required: false)
if case_clang.found()
  case_builds += {'chain-clang': [case_clang, 'chain.c', []]}
endif

case_cxx = find_program('g++', required: false)
if case_cxx.found()
  case_builds += {
    'names': [case_cxx, 'names.cc', ['-g', '-DSPACE=ours', '-Wl,-z,now']],
    'names-other': [case_cxx, 'names.cc', ['-g', '-DSPACE=else_', '-Wl,-z,now']],
    'names-exported': [case_cxx, 'names.cc', ['-DSPACE=ours', '-rdynamic', '-s']],
  }
endif

case_workloads = []
foreach name, build : case_builds
  case_workloads += custom_target(name,
    input: build[1],
    output: name,
    depfile: name + '.d',
    command: [build[0], case_flags, '@INPUT@', build[2], '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@'],
    build_by_default: true,
  )
endforeach
case_workloads_dir = meson.current_build_dir()
