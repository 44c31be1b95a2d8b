# Programs for the user back end's tests, built as the cases' are.
user_builds = {
  'traced': ['traced.c', []],
  'traced-fp': ['traced.c', ['-fno-omit-frame-pointer']],
  'shares-static': ['../shares.c', ['-static', '-fno-inline']],
}
if host_machine.cpu_family() == 'x86_64'
  user_builds += {'narrow': ['narrow.c', ['-m32', '-nostdlib', '-static', '-ffreestanding', '-fno-pie']]}
endif

user_workloads = []
foreach name, build : user_builds
  user_workloads += custom_target(name,
    input: build[0],
    output: name,
    depfile: name + '.d',
    command: [case_cc, case_flags, '@INPUT@', build[1], '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@'],
    build_by_default: true,
  )
endforeach
user_workloads_dir = meson.current_build_dir()
