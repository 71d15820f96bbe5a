sources = files(
  'condition.c',
  'invariants.c',
  'matching.c',
  'objects.c',
  'orders.c',
  'own_check.c',
  'reading.c',
  'scenario.c',
  'scenario_run.c',
  'steps.c',
  'suite/pool.c',
  'suite/results.c',
  'suite/runner.c',
  'suite/selection.c',
  'suite/worker.c',
  'surroundings.c',
  'target.c',
  'writes.c',
)
libraries = [replay, report]
scenario = declare_dependency(
  link_with: static_library('scenario', sources, dependencies: libraries),
  dependencies: libraries,
)
