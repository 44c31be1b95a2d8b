ssh_guest_dep = declare_dependency(
  link_with: static_library('ssh-guest', 'ssh-guest.c',
    c_args: '-DBC_TEST_SOURCE="@0@"'.format(meson.project_source_root()),
    dependencies: common_dep,
  ),
  dependencies: common_dep,
)
