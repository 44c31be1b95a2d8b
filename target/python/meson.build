subdir('versions')
subdir('frames')
