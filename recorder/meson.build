sources = files(
  'capture.c',
  'keeper.c',
  'metrics.c',
  'opening.c',
  'probe.c',
  'problems.c',
  'recorder.c',
  'roster.c',
  'stopping.c',
)
libraries = [tape]
recorder = declare_dependency(
  link_with: static_library('recorder', sources, dependencies: libraries),
  dependencies: libraries,
)
