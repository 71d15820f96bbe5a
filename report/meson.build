sources = files(
  'compare/chart.c',
  'compare/comparison.c',
  'compare/json.c',
  'compare/making.c',
  'compare/markup.c',
  'compare/measuring.c',
  'compare/pace.c',
  'compare/page.c',
  'compare/sides.c',
  'compare/text.c',
  'compare/usage.c',
  'compare/wording.c',
  'data.c',
  'index_page.c',
  'report.c',
)
libraries = [tape, compiler.find_library('m')]
report = declare_dependency(
  link_with: static_library('report', sources, dependencies: libraries),
  dependencies: libraries,
)
