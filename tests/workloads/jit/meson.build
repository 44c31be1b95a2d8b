# Static, so that it runs in an empty root.
jit_workload = executable('jit', 'jit.c',
  include_directories: root_inc,
  link_args: '-static',
  override_options: ['optimization=0', 'b_sanitize=none', 'b_pie=false'],
)
jit_workloads_dir = meson.current_build_dir()
