samples = {}
foreach name, needs : {'meter': [], 'own_policy': [], 'stack': [], 'zlib': [dependency('zlib')]}
  samples += {name: executable(name + '_test', name + '_test.cpp', cpp_args: cxx20, dependencies: [sooner_dep, needs])}
endforeach

# Weave's instrumentation does not combine with a sanitizer's.
has_weave = is_variable('sooner_weave_dep') and get_option('b_sanitize') == 'none'
if has_weave
  executable('generator_test', 'generator_test.cpp', cpp_args: cxx20, dependencies: sooner_weave_dep)
endif
