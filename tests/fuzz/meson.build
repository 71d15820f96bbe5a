# tools/fuzz builds with clang, and with libFuzzer's own `main`.
has_engine = '-fsanitize=fuzzer-no-link' in get_option('c_args')
executable(
  'fuzz',
  'cel.c',
  'cluster.c',
  'peers.c',
  'runs.c',
  'schemas.c',
  'server.c',
  'tapes.c',
  'targets.c',
  'words.c',
  '../../tools/kubetape/launcher_file.c',
  '../../tools/kubetape/settings.c',
  has_engine ? [] : 'replay.c',
  link_args: ['-Wl,--wrap=schema_load,--wrap=schema_free', has_engine ? '-fsanitize=fuzzer' : []],
  dependencies: [kubetape_parts, dependency('lmdb'), dependency('libzstd')],
  build_by_default: cmocka.found(),
)
