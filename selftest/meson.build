selftest_sources = files(
  'adaptive_test.cpp',
  'architecture_test.cpp',
  'backtrace_test.cpp',
  'build_directory_test.cpp',
  'change_order_test.cpp',
  'cmake_test.cpp',
  'comparisons_test.cpp',
  'config_file_test.cpp',
  'consumers_test.cpp',
  'cpu_quota_test.cpp',
  'dispatch_test.cpp',
  'early_output_test.cpp',
  'file_tests_test.cpp',
  'flags_test.cpp',
  'googletest_test.cpp',
  'googletest_tools_test.cpp',
  'harness.cpp',
  'history_contents_test.cpp',
  'history_test.cpp',
  'hook_checks_test.cpp',
  'impact_build_test.cpp',
  'impact_code_test.cpp',
  'impact_inputs_test.cpp',
  'impact_sharing_test.cpp',
  'input_files_test.cpp',
  'installed_googletest_test.cpp',
  'installed_test.cpp',
  'isolation_test.cpp',
  'jaccard_test.cpp',
  'lite_test.cpp',
  'manual_test.cpp',
  'name_filter_test.cpp',
  'order_test.cpp',
  'project_test.cpp',
  'replay_test.cpp',
  'reports_test.cpp',
  'selection_test.cpp',
  'shards_test.cpp',
  'stale_reports_test.cpp',
  'stored_history_test.cpp',
  'verdicts_test.cpp',
  'weave_test.cpp',
  'workers_test.cpp',
  'writing_tests_test.cpp',
  'unit/app_test.cpp',
  'unit/change_order_test.cpp',
  'unit/entry_pass_test.cpp',
  'unit/entry_verdict_test.cpp',
  'unit/events_test.cpp',
  'unit/fault_isolation_test.cpp',
  'unit/filetests_test.cpp',
  'unit/frameworks_test.cpp',
  'unit/history_test.cpp',
  'unit/impact_test.cpp',
  'unit/matrix_order_test.cpp',
  'unit/matrix_summary_test.cpp',
  'unit/observed_changes_test.cpp',
  'unit/overrides_test.cpp',
  'unit/plan_test.cpp',
  'unit/printing_test.cpp',
  'unit/process_test.cpp',
  'unit/project_listing_test.cpp',
  'unit/reports_test.cpp',
  'unit/runner_test.cpp',
  'unit/runtime_test.cpp',
  'unit/sandbox_test.cpp',
  'unit/scheduler_test.cpp',
  'unit/simulation.cpp',
  'unit/source_watcher_test.cpp',
  'unit/sources_test.cpp',
  'unit/symbols_test.cpp',
  'unit/trace_sharing_test.cpp',
  'unit/weave_data_structures_test.cpp',
  'unit/weave_token_test.cpp',
)

unoptimised = ['optimization=0', 'debug=true']
foreach name : ['checks', 'everyday', 'fixtures', 'leaking', 'misbehaving', 'polluting', 'reading', 'scripted', 'stress', 'values']
  executable(
    name,
    'test_programs' / name + '.cpp',
    dependencies: [sooner_dep, compile_dependencies],
    cpp_args: cxx20,
    override_options: unoptimised,
  )
endforeach

weave_programs = {
  'classics': files('test_programs/classics.cpp', 'test_programs/classics_lock_free.cpp'),
  'generated': files('test_programs/generated.cpp'),
  'woven': files(
    'test_programs/woven.cpp',
    'test_programs/woven_breakpoints.cpp',
    'test_programs/woven_memory.cpp',
    'test_programs/woven_messages.cpp',
    'test_programs/woven_state.cpp',
    'test_programs/woven_waits.cpp',
  ),
}
foreach name, sources : has_weave ? weave_programs : {}
  executable(name, sources, dependencies: sooner_weave_dep, cpp_args: cxx20, override_options: unoptimised)
endforeach

if has_weave
  litmus_axioms = static_library('litmus-axioms', 'test_programs/litmus_axioms.cpp', override_options: ['optimization=2'])
  executable('litmus', 'test_programs/litmus.cpp', link_with: litmus_axioms, dependencies: sooner_weave_dep, cpp_args: cxx20, override_options: unoptimised)
endif

gmock = dependency('gmock', include_type: 'system')
googletest = executable('googletest', 'test_programs/googletest.cpp', dependencies: [sooner_gtest_dep, gmock], cpp_args: cxx20, override_options: unoptimised)
executable(
  'ordered',
  'test_programs/ordered.cpp',
  dependencies: [sooner_gtest_dep, gmock],
  cpp_args: cxx20,
  override_options: unoptimised,
)
mocks = executable('mocks', 'test_programs/mocks.cpp', dependencies: [sooner_dep, gmock], cpp_args: cxx20, override_options: unoptimised)
executable(
  'mixed',
  objects: [googletest.extract_all_objects(recursive: false), mocks.extract_all_objects(recursive: false)],
  link_with: archive,
  link_args: shared_libraries,
  dependencies: gmock,
)

executable(
  'selftest',
  selftest_sources,
  '../lib/lite/options.cpp',
  include_directories: all_headers,
  cpp_args: [
    cxx23,
    pch_args,
    '-DSOURCE_DIRECTORY="@0@"'.format(meson.project_source_root()),
    '-DBUILD_DIRECTORY="@0@"'.format(meson.project_build_root()),
  ],
  cpp_pch: '../lib' / precompiled_header,
  link_with: [default_main, entry],
  dependencies: unsealed_dep,
  override_options: ['optimization=0'],
)

# For ./dev fuzz. The parsers are compiled again, so that libFuzzer can see their branches.
if cpp.get_id() == 'clang'
  fuzzed = []
  foreach name : [
    'runner/name_filter', 'runner/pattern_index', 'runner/problem_list', 'runner/selection', 'runner/text_file',
    'sources/test_files/arguments', 'sources/test_files/comment_parser', 'sources/test_files/diagnostics',
    'sources/test_files/file_test', 'sources/test_files/requirement', 'weave/token',
    'sources/frameworks/boost_test', 'sources/frameworks/catch2', 'sources/frameworks/doctest',
    'sources/frameworks/googletest', 'sources/frameworks/line_parser', 'sources/frameworks/xml_parser',
    'sources/lite/frame_reader', 'sources/projects/cmake_regex', 'sources/projects/meson_protocols',
    'sources/projects/test_tally',
  ]
    fuzzed += '../lib' / name + '.cpp'
  endforeach
  executable(
    'fuzzer',
    ['fuzz/drivers.cpp', 'fuzz/main.cpp', 'fuzz/parsers.cpp', fuzzed],
    include_directories: all_headers,
    cpp_args: [
      private_args,
      ['-fsanitize=fuzzer', '-fno-sanitize-recover=all', '-D_GLIBCXX_ASSERTIONS', '-UNDEBUG', '-g1'],
      '-DSUITE="@0@"'.format(meson.project_source_root() / 'samples/suite'),
    ],
    link_args: '-fsanitize=fuzzer',
    dependencies: unsealed_dep,
    override_options: ['optimization=1'],
    build_by_default: false,
  )
endif
