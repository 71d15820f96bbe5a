project(
  'kubetape',
  'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=1.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

compiler = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DKUBETAPE_VERSION="@0@"'.format(meson.project_version()),
  # So that no function of ours stands in for a library's own of the same name.
  '-fvisibility=hidden',
  '-Wshadow',
  '-Wconversion',
  '-Wno-sign-conversion',
  '-Wformat=2',
  '-Wstrict-prototypes',
  '-Wmissing-prototypes',
  '-Wvla',
  language: 'c',
)
root = include_directories('.')

# Each folder may use only those above it.
subdir('common')
subdir('fakeapi')
subdir('recorder')
subdir('replay')

kubetape = executable(
  'kubetape',
  'tools/kubetape/control.c',
  'tools/kubetape/main.c',
  'tools/kubetape/remote.c',
  'tools/kubetape/report.c',
  'tools/kubetape/servers.c',
  'tools/kubetape/settings.c',
  'tools/kubetape/tapes.c',
  'tools/kubetape/test.c',
  dependencies: replay,
  install: true,
)
foreach name : ['scheduler', 'collector']
  executable(
    'reference-' + name,
    'tools/reference' / name + '.c',
    'tools/reference/mirror.c',
    'tools/reference/subject.c',
    dependencies: common,
  )
endforeach

subdir('tests/unit')
subdir('tests/fuzz')
