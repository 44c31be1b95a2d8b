test('go-crossings',
  executable('test-crossings', 'test-crossings.c', dependencies: target_dep),
  suite: 'unit',
  protocol: 'tap',
)
