sources = files(
  'aiming.c',
  'bench.c',
  'collecting.c',
  'cuts.c',
  'draft.c',
  'explorer.c',
  'findings.c',
  'plan.c',
  'planner.c',
  'recording.c',
  'scheduling.c',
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
