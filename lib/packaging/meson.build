cmake_folder = get_option('libdir') / 'cmake' / 'sooner'
way_up = []
foreach part : get_option('libdir').split('/')
  way_up += '..'
endforeach

configure_file(
  input: 'sooner-config.cmake.in',
  output: 'sooner-config.cmake',
  format: 'cmake@',
  configuration: {
    'PREFIX_FROM_LIB': '/'.join(way_up),
    'INCLUDE': get_option('includedir'),
    'DATA': get_option('datadir'),
    'SHARED_LIBRARIES': ' '.join(shared_libraries),
    'WEAVE_FLAGS': ' '.join(get_variable('weave_args', [])),
  },
  install_dir: cmake_folder,
)
configure_file(
  input: 'sooner-config-version.cmake.in',
  output: 'sooner-config-version.cmake',
  format: 'cmake@',
  configuration: {'VERSION': meson.project_version()},
  install_dir: cmake_folder,
)
install_data('sooner-add-tests.cmake', 'sooner-discover.cmake', 'sooner-link-tests.cmake', install_dir: cmake_folder)
