cmocka = dependency('cmocka', required: false, disabler: true)
names = [
  'audit',
  'checks',
  'convergence',
  'damage',
  'fault_words',
  'findings',
  'follow_up',
  'forward_proxy',
  'json',
  'judge',
  'patch',
  'plans',
  'pod',
  'printable',
  'redaction',
  'reductions',
  'request',
  'selector',
  'shrinker',
  'signatures',
  'socket',
  'store',
  'tape',
  'timeline',
  'tunnel',
  'values',
  'verdict',
  'yaml',
]
foreach name : names
  test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: [kubetape_parts, cmocka]))
endforeach
