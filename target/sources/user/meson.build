target_sources += files(
  'image.c',
  'machine.c',
  'outbox.c',
  'reading.c',
  'restart.c',
  'sampler.c',
  'snapshot.c',
  'states.c',
  'supervisor.c',
  'tracees.c',
  'tracer.c',
  'user-source.c',
)
