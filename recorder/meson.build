sources = files(
  'capture/capture.c',
  'capture/keeper.c',
  'capture/metrics.c',
  'capture/probe.c',
  'capture/recorder.c',
  'capture/roster.c',
  'filter.c',
  'format/fold.c',
  'format/layout.c',
  'format/ledger.c',
  'format/pages.c',
  'format/reader.c',
  'format/remains.c',
  'format/writer.c',
  'progress.c',
  'redaction/anonymise.c',
  'redaction/defaults.c',
  'redaction/paths.c',
  'redaction/pseudonyms.c',
  'redaction/redactor.c',
  'timeline.c',
)
libraries = [common, dependency('lmdb'), dependency('libzstd')]
recorder = declare_dependency(
  link_with: static_library('recorder', sources, dependencies: libraries),
  dependencies: libraries,
)
