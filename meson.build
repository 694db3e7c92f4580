project(
  'sooner',
  'cpp',
  version: '0.4.0',
  meson_version: '>=1.0.0',
  default_options: ['buildtype=release', 'warning_level=3', 'libdir=lib'],
)

cpp = meson.get_compiler('cpp')
min_compiler_versions = {'gcc': '16', 'clang': '22'}
is_supported = (
  cpp.get_id() in min_compiler_versions
  and cpp.version().version_compare('>=' + min_compiler_versions[cpp.get_id()])
  and cpp.get_define('_GLIBCXX_RELEASE', prefix: '#include <cstddef>').version_compare('>=16')
)

# What the full library needs and this system lacks.
missing = []
if host_machine.system() != 'linux'
  missing += 'Linux'
elif not is_supported
  missing += 'GCC 16, or clang 22 with the libstdc++ of GCC 16'
else
  foreach name : [
    'fmt', 'CLI11', 'nlohmann_json', 'tomlplusplus', 'absl_strings', 'sqlite3', 'pugixml', 'libxxhash', 'libdw', 'zlib',
  ]
    missing += dependency(name, required: false).found() ? [] : name
  endforeach
  foreach header : ['utf8cpp/utf8.h', 'Zydis/Zydis.h', 'csv.h']
    missing += cpp.has_header(header) ? [] : header
  endforeach
endif
is_full = missing.length() == 0 and not get_option('full').disabled()
if missing.length() > 0 and (get_option('full').enabled() or get_option('development'))
  error('The full library of sooner needs', ', '.join(missing))
elif missing.length() > 0 and get_option('full').auto()
  warning('Building only sooner-lite, because the full library needs', ', '.join(missing))
endif

# These are arguments because the cpp_std option of Debian's Meson ends at c++20.
cxx20 = '-std=c++20'
cxx23 = '-std=c++23'
# This saves a third of clang's time.
pch_args = cpp.get_supported_arguments('-fpch-instantiate-templates')

if get_option('development')
  # The public headers are otherwise system headers, for which nothing is diagnosed.
  add_project_arguments('-DSOONER_DEVELOPMENT', language: 'cpp')
endif

public_headers = include_directories('include')
# The sources include headers by their path from this directory.
all_headers = include_directories('include', '.')

subdir('lib/lite')
if is_full
  subdir('include')
  subdir('scheduler')
  subdir('lib')
else
  shared_libraries = []
  sooner_dep = sooner_lite_dep
  meson.override_dependency('sooner', sooner_dep)
endif
subdir('lib/packaging')

if get_option('development')
  subdir('samples')
  subdir('selftest')
  subdir('bench')
endif
subdir('docs')
