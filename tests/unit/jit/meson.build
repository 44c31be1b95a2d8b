foreach name : ['formats', 'naming']
  test('jit-' + name,
    executable('test-' + name, 'test-@0@.c'.format(name), 'records.c',
      link_with: story_lib,
      dependencies: target_dep,
    ),
    suite: 'unit',
    protocol: 'tap',
    timeout: 120,
  )
endforeach
