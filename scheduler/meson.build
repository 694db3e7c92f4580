hot_scheduler_sources = files(
  'adaptive.cpp',
  'ready_queue.cpp',
  'failure_model.cpp',
  'neighbour_index.cpp',
  'jaccard.cpp',
)

scheduler_sources = files(
  'baselines.cpp',
  'covering_order.cpp',
  'delta_debugging.cpp',
  'detection_curve.cpp',
  'fixture_grouping.cpp',
  'fault_hypotheses.cpp',
  'fault_isolator.cpp',
  'fault_search.cpp',
  'matrices.cpp',
  'matrix_plan.cpp',
  'policies.cpp',
  'prerequisites.cpp',
  'replay.cpp',
  'shards.cpp',
  'signature_builder.cpp',
  'signatures.cpp',
)
