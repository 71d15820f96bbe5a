project(
  'kubetape',
  'c',
  version: '0.1.0',
  license: 'Apache-2.0',
  meson_version: '>=0.61', # that of Ubuntu 22.04, for the GitHub Action
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

released = '2026-12-25' # the date of that version, for the manual page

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
if get_option('b_sanitize').contains('address')
  add_project_arguments('-DSANITIZES', language: 'c')
endif
root = include_directories('.')

subdir('common')
subdir('cel')
subdir('fakeapi')
subdir('tape')
subdir('recorder')
subdir('checks')
subdir('replay')
subdir('report')
subdir('scenario')
subdir('explore')
kubetape_parts = [explore, recorder]

kubetape = executable(
  'kubetape',
  'tools/kubetape/about.c',
  'tools/kubetape/answers.c',
  'tools/kubetape/commands.c',
  'tools/kubetape/completion.c',
  'tools/kubetape/control.c',
  'tools/kubetape/envtest.c',
  'tools/kubetape/help.c',
  'tools/kubetape/launcher_file.c',
  'tools/kubetape/main.c',
  'tools/kubetape/manual.c',
  'tools/kubetape/output.c',
  'tools/kubetape/remote.c',
  'tools/kubetape/servers.c',
  'tools/kubetape/settings.c',
  'tools/kubetape/tapes.c',
  'tools/kubetape/test.c',
  'tools/kubetape/values.c',
  c_args: '-DKUBETAPE_DATE="@0@"'.format(released),
  dependencies: kubetape_parts,
  install: true,
)

# The program prints these itself, so they agree with what it parses.
data = get_option('datadir')
foreach made : [
  ['kubetape.1', ['manual'], get_option('mandir') / 'man1'],
  ['_kubetape', ['completion', 'zsh'], data / 'zsh/site-functions'],
  ['kubetape.bash', ['completion', 'bash'], data / 'bash-completion/completions'],
]
  custom_target(
    output: made[0],
    command: [kubetape, made[1]],
    capture: true,
    install: true,
    install_dir: made[2],
  )
endforeach
install_data('README.md', 'CHANGELOG.md', install_dir: data / 'doc/kubetape')
install_subdir('docs', install_dir: data / 'doc/kubetape')

programs = [kubetape]
foreach name, parts : {
  'scheduler': files(
    'tools/reference/filters.c',
    'tools/reference/scheduler_bugs.c',
    'tools/reference/victims.c',
  ),
  'collector': [],
  'controller': files('tools/reference/controller_bugs.c'),
}
  programs += executable(
    'reference-' + name,
    'tools/reference' / name + '.c',
    parts,
    'tools/reference/mirror.c',
    'tools/reference/subject.c',
    dependencies: common,
  )
endforeach

# Fails the build if a module uses one that it may not.
custom_target(
  input: programs,
  output: 'layers.checked',
  depfile: 'layers.d',
  command: [files('tools/layers'), meson.project_source_root(), '@OUTPUT@', '@DEPFILE@'],
  build_by_default: true,
)

subdir('tests/unit')
subdir('tests/fuzz')
subdir('tests/fakeapi')
