executable('search', 'search.cpp', cpp_args: [cxx23, cpp.get_supported_arguments('-Wno-c2y-extensions')], include_directories: all_headers, dependencies: [sooner_dep, dependency('benchmark')])
