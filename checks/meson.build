sources = files(
  'canary.c',
  'counts.c',
  'coverage.c',
  'explanation.c',
  'gc/agents.c',
  'gc/finalizers.c',
  'gc/orphans.c',
  'gc/survival.c',
  'journal.c',
  'judge.c',
  'view.c',
  'ownership.c',
  'pending.c',
  'retries.c',
  'scheduler/binds.c',
  'scheduler/fit.c',
  'scheduler/fitting.c',
  'scheduler/placement.c',
  'scheduler/vacancies.c',
  'verdict.c',
)
libraries = [fakeapi]
checks = declare_dependency(
  link_with: static_library('checks', sources, dependencies: libraries),
  dependencies: libraries,
)
