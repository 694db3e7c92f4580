lite_directory = get_option('datadir') / 'sooner' / 'lite'
custom_target(
  'lite-files',
  output: ['sooner.cpp', 'sooner.hpp', 'matchers.hpp', 'policy.hpp'],
  command: [import('python').find_installation(), files('amalgamate.py'), meson.project_source_root(), '@OUTDIR@', '--flat'],
  # It takes a fraction of a second, and reads over a hundred files.
  build_always_stale: true,
  install: true,
  install_dir: [lite_directory, lite_directory / 'sooner', lite_directory / 'sooner', lite_directory / 'sooner'],
)

configure_file(
  input: 'sooner-lite.pc.in',
  output: 'sooner-lite.pc',
  configuration: {'PREFIX': get_option('prefix').replace(' ', '\\ '), 'DIRECTORY': lite_directory, 'VERSION': meson.project_version()},
  install_dir: get_option('libdir') / 'pkgconfig',
)

sooner_lite_dep = declare_dependency(
  include_directories: public_headers,
  link_with: static_library(
    'sooner-lite',
    'sooner.cpp',
    '../diff/regex.cpp',
    include_directories: all_headers,
    implicit_include_directories: false,
    cpp_args: cpp.get_id() == 'gcc' and host_machine.system() == 'windows' ? ['-Wa,-mbig-obj'] : [],
    override_options: ['cpp_std=c++20'],
    build_by_default: false,
  ),
  dependencies: dependency('threads'),
)
meson.override_dependency('sooner-lite', sooner_lite_dep)
