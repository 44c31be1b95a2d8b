bpf_clang = find_program('clang')
bpftool = find_program('bpftool', dirs: ['/usr/sbin', '/sbin'])
libbpf_dep = dependency('libbpf', version: '>= 1.0')

bpf_arch_flags = {'x86_64': '-DBC_ARCH_X86_64', 'aarch64': '-DBC_ARCH_ARM64'}
if not bpf_arch_flags.has_key(host_machine.cpu_family())
  error('bpfcollect records on x86-64 and ARM64; build the viewer alone with -Dcollector=false')
endif

# With -target bpf, clang does not look where Debian keeps <asm/types.h>.
system_include = meson.get_external_property('sys_root', '') + '/usr/include'
bpf_flags = [
  '-target', 'bpf', '-mcpu=v2', '-std=gnu11', '-O2', '-g', '-Wall', '-Wextra',
  '-Wno-unused-parameter', '-fno-stack-protector',
  '-ffile-prefix-map=@0@=.'.format(meson.project_source_root()),
  '-I', meson.project_source_root(),
  '-idirafter', libbpf_dep.get_variable('includedir'),
  '-idirafter', system_include,
  '-idirafter', system_include / host_machine.cpu_family() + '-linux-gnu',
  bpf_arch_flags[host_machine.cpu_family()],
]
if get_option('werror')
  bpf_flags += '-Werror'
endif

bpf_skeletons = []
foreach name : ['peek', 'record']
  compiled = custom_target(
    input: name + '.bpf.c',
    output: name + '.dwarf.o',
    depfile: name + '.d',
    command: [bpf_clang, bpf_flags, '-MD', '-MF', '@DEPFILE@', '-c', '@INPUT@', '-o', '@OUTPUT@'],
  )
  # Linking drops the DWARF and keeps the BTF.
  linked = custom_target(
    input: compiled,
    output: name + '.bpf.o',
    command: [bpftool, 'gen', 'object', '@OUTPUT@', '@INPUT@'],
  )
  bpf_skeletons += custom_target(
    input: linked,
    output: name + '.skel.h',
    command: [bpftool, 'gen', 'skeleton', '@INPUT@', 'name', name + '_bpf'],
    capture: true,
  )
endforeach
