cmocka = dependency('cmocka', required: false, disabler: true)
foreach name : ['convergence', 'damage', 'gateway', 'json', 'store', 'tape', 'timeline', 'values']
  test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: [replay, cmocka]))
endforeach
