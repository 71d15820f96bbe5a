sources = files(
  'control/control.c',
  'control/faults.c',
  'control/inspection.c',
  'control/metrics.c',
  'control/steering.c',
  'control/traffic.c',
  'harness/activity.c',
  'harness/saver.c',
  'harness/harness.c',
  'player/as_collector.c',
  'player/as_scheduler.c',
  'player/gaps.c',
  'player/masked_reads.c',
  'player/merge.c',
  'player/player.c',
  'run.c',
  'subject/guardian.c',
  'subject/launcher.c',
  'subject/log.c',
  'subject/process.c',
)
libraries = [checks, tape]
replay = declare_dependency(
  link_with: static_library('replay', sources, dependencies: libraries),
  dependencies: libraries,
)
