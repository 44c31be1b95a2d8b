ssh_guest_dep = declare_dependency(
  link_with: static_library('ssh-guest', 'ssh-guest.c',
    c_args: '-DBC_TEST_SOURCE="@0@"'.format(meson.project_source_root()),
    dependencies: common_dep,
  ),
  dependencies: common_dep,
)

# The guest's copy is built by `boot`. This one is for warnings and the linter.
executable('flood', 'flood.c')

link_relay = executable('link-relay', 'link-relay.c')
test_ssh = executable('test-ssh',
  'main.c', 'remote.c', 'cache.c', 'container.c', 'failures.c', 'link.c', 'passwords.c',
  'program.c',
  c_args: '-DBC_TEST_RELAY="@0@"'.format(link_relay.full_path()),
  link_with: [app_answer_lib, cases_lib],
  dependencies: [fixture_dep, ssh_guest_dep],
)

# These guests follow the real clock, so the slow cases run alone. The quick ones are the longest
# test of their suite, and start first.
foreach name, run : {
  'ssh': ['lab', []],
  'ssh-full': ['lab-full', ['--full']],
  'ssh-jetpack-5': ['lab-full', ['--jetson']],
}
  test(name, test_ssh,
    args: run[1],
    suite: run[0],
    protocol: 'tap',
    depends: [bpfcollect, link_relay],
    is_parallel: run[0] == 'lab',
    priority: 1,
    timeout: 1800,
  )
endforeach
