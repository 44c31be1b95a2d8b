# Each part may use those listed before it.
gui_sources = files(
  'base/job.c',
  'base/key.c',
  'base/palette.c',
  'base/widgets.c',

  'state/pick-steps.c',
  'state/subject.c',
  'state/ticks.c',
  'state/view-state.c',

  'timeline/arrow.c',
  'timeline/bookmark-menu.c',
  'timeline/bookmarks.c',
  'timeline/canvas.c',
  'timeline/command-line.c',
  'timeline/filter-entry.c',
  'timeline/flame-chart.c',
  'timeline/flame-chart-frames.c',
  'timeline/flame-chart-picture.c',
  'timeline/grain-loader.c',
  'timeline/keys.c',
  'timeline/labels.c',
  'timeline/legend.c',
  'timeline/mark-store.c',
  'timeline/marks.c',
  'timeline/menu.c',
  'timeline/match-marks.c',
  'timeline/mouse.c',
  'timeline/overview.c',
  'timeline/pick.c',
  'timeline/plain-text.c',
  'timeline/plot.c',
  'timeline/raster.c',
  'timeline/row-commands.c',
  'timeline/row-filter.c',
  'timeline/row-list.c',
  'timeline/row-menu.c',
  'timeline/row-order.c',
  'timeline/row-tree.c',
  'timeline/ruler.c',
  'timeline/scene.c',
  'timeline/state-style.c',
  'timeline/text-cache.c',
  'timeline/timeline-pane.c',
  'timeline/tooltip.c',
  'timeline/usage-strip.c',

  'analysis/analysis-pane.c',
  'analysis/call-actions.c',
  'analysis/call-columns.c',
  'analysis/call-gaps.c',
  'analysis/call-model.c',
  'analysis/call-table.c',
  'analysis/call-text.c',
  'analysis/call-view.c',
  'analysis/diagnostics-view.c',
  'analysis/filter-chips.c',
  'analysis/flame-graph.c',
  'analysis/flame-input.c',
  'analysis/flame-layout.c',
  'analysis/flame-marks.c',
  'analysis/flame-paint.c',
  'analysis/flame-view.c',
  'analysis/functions-view.c',
  'analysis/ledger-columns.c',
  'analysis/ledger-view.c',
  'analysis/ledger.c',
  'analysis/live-view.c',
  'analysis/match-finder.c',
  'analysis/measure-switch.c',
  'analysis/share-cell.c',
  'analysis/threads-view.c',
  'analysis/tree-views.c',
  'analysis/waits-view.c',

  'inspector/card.c',
  'inspector/inspector.c',
  'inspector/invitation.c',
  'inspector/stack-view.c',
  'inspector/story.c',

  'app/actions.c',
  'app/arguments.c',
  'app/desktop.c',
  'app/drop.c',
  'app/export.c',
  'app/header.c',
  'app/layout.c',
  'app/message-bar.c',
  'app/page.c',
  'app/picture.c',
  'app/preselection.c',
  'app/recent.c',
  'app/screenshot.c',
  'app/search.c',
  'app/shortcuts.c',
  'app/welcome.c',
  'app/window.c',
)

gnome = import('gnome')
gui_sources += gnome.compile_resources('resources', 'data/resources.xml',
  source_dir: 'data',
  c_name: 'bc',
  extra_args: '--manual-register',
)

gtk_dep = dependency('gtk+-3.0', version: '>= 3.24')
gui_deps = [common_dep, gtk_dep, dependency('pangocairo', version: '>= 1.44')]

# A library, so that tests can put the real window in their own process and read its widgets.
gui_lib = static_library('gui', gui_sources, dependencies: gui_deps)
gui_dep = declare_dependency(link_with: gui_lib, dependencies: gui_deps)

bpfcollect_ui = executable('bpfcollect-ui', 'app/main.c', dependencies: gui_dep, install: true)

datadir = get_option('datadir')
install_data('data/bpfcollect-ui.desktop', install_dir: datadir / 'applications')
install_data('data/bpfcollect-ui.svg', install_dir: datadir / 'icons/hicolor/scalable/apps')
install_data('data/bpfcollect-mime.xml', install_dir: datadir / 'mime/packages',
  rename: 'bpfcollect.xml',
)
