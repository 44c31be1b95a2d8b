target_sources += files(
  'advice.c',
  'code-file.c',
  'code-index.c',
  'fingerprint.c',
  'jit.c',
  'jitdump.c',
  'label.c',
  'map-finder.c',
  'perf-map.c',
  'process-code.c',
  'sightings.c',
)
