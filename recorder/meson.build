sources = files(
  'capture.c',
  'discoverer.c',
  'metrics.c',
  'opening.c',
  'probe.c',
  'problems.c',
  'recorder.c',
  'retention.c',
  'session.c',
  'stop.c',
)
libraries = [tape]
recorder = declare_dependency(
  link_with: static_library('recorder', sources, dependencies: libraries),
  dependencies: libraries,
)
