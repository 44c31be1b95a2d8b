subdir('versions')
subdir('frames')
target_sources += files('weave.c')
