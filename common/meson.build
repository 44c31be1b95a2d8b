common_sources = []
common_deps = [glib_dep, dependency('threads'), cc.find_library('m')]

subdir('base')
subdir('format')
subdir('symbols')
subdir('model')
subdir('analysis')
subdir('export')

common_lib = static_library('common', common_sources,
  include_directories: root_inc,
  dependencies: common_deps,
)
common_dep = declare_dependency(
  link_with: common_lib,
  include_directories: root_inc,
  dependencies: common_deps,
)
