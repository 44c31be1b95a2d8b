test_go = executable('test-go', 'test-go.c',
  c_args: '-DBC_GO_WORKLOADS="@0@"'.format(meson.project_source_root() / 'tests/workloads/go'),
  link_with: cases_lib,
  dependencies: fixture_dep,
)

# Each argument is a Go, Debian's or conda-forge's, and a way of tests/workloads/go/build.
go_builds = {
  'go': ['integration', ['debian/cgo-stripped']],
  'go-full': ['integration-full', [
    'debian/plain', 'debian/stripped', 'debian/pie', 'debian/cgo-pie-lld', 'debian/library',
    '1.26/stripped', '1.26/pie', '1.26/cgo', 'debian/cgo-static', '1.26/library',
  ]],
}
foreach name, facts : go_builds
  test(name, test_go,
    args: facts[1],
    suite: facts[0],
    protocol: 'tap',
    depends: bpfcollect,
    is_parallel: false,
    timeout: 1200,
  )
endforeach
