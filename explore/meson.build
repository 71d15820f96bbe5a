sources = files(
  'builder.c',
  'collector_workload.c',
  'executor.c',
  'explorer.c',
  'fault_targets.c',
  'findings.c',
  'plan.c',
  'planner.c',
  'recording.c',
  'reductions.c',
  'scheduler_workload.c',
  'shards.c',
  'shrinker.c',
  'signature.c',
  'traits.c',
)
libraries = [scenario]
explore = declare_dependency(
  link_with: static_library('explore', sources, dependencies: libraries),
  dependencies: libraries,
)
