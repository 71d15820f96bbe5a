cmocka = dependency('cmocka', required: false, disabler: true)
names = [
  'convergence',
  'damage',
  'gateway',
  'json',
  'redaction',
  'store',
  'tape',
  'timeline',
  'values',
]
foreach name : names
  test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: [kubetape_parts, cmocka]))
endforeach
