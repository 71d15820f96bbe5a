sources = files(
  'report.c',
)
libraries = [tape]
report = declare_dependency(
  link_with: static_library('report', sources, dependencies: libraries),
  dependencies: libraries,
)
