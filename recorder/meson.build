sources = files(
  'capture.c',
  'layout.c',
  'reader.c',
  'recorder.c',
  'redact.c',
  'timeline.c',
  'writer.c',
)
libraries = [common, dependency('lmdb'), dependency('libzstd')]
recorder = declare_dependency(
  link_with: static_library('recorder', sources, dependencies: libraries),
  dependencies: libraries,
)
