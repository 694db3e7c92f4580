# These are compiled as C++20, as the scheduler is, and without any other library.
runtime_sources = files(
  'common/policy_choice.cpp',
  'diff/edit_script.cpp',
  'diff/hash_matching.cpp',
  'diff/matchers.cpp',
  'diff/outline.cpp',
  'diff/operands.cpp',
  'diff/rows.cpp',
  'diff/text_diff.cpp',
  'diff/value_diff.cpp',
  'diff/value_hash.cpp',
  'runtime/exceptions.cpp',
  'runtime/metadata.cpp',
  'runtime/metadata_builder.cpp',
  'runtime/print_scalars.cpp',
  'runtime/printer.cpp',
  'runtime/registry.cpp',
  'runtime/scoped_info.cpp',
  'runtime/test_context.cpp',
  'runtime/test_resources.cpp',
  'runtime/test_tree.cpp',
  'runtime/text.cpp',
  'runtime/tree_checks.cpp',
  'runtime/verdict.cpp',
  'files/snapshot_check.cpp',
  'files/snapshot_paths.cpp',
  'files/temp_directory.cpp',
)

# Every check and every test runs these.
check_sources = files('runtime/checks.cpp', 'runtime/test_executor.cpp')

# The time of a large run is spent in these and in the scheduler.
hot_sources = files(
  'history/history_snapshot.cpp',
  'impact/decode_cache.cpp',
  'impact/fingerprint_builder.cpp',
  'impact/function_code.cpp',
  'runner/pass.cpp',
  'runner/pending_test_queue.cpp',
  'runner/test_catalog.cpp',
  'sources/local/worker_client.cpp',
  'worker/batch_executor.cpp',
  'worker/isolation_guard.cpp',
  'worker/library_state.cpp',
)

lib_sources = files(
  'app/bazel.cpp',
  'app/bisect.cpp',
  'app/change_order.cpp',
  'app/early_output.cpp',
  'app/entry_rules.cpp',
  'app/exclusions.cpp',
  'app/execute_plan.cpp',
  'app/fmt_once.cpp',
  'app/host_plan.cpp',
  'app/hosted_main.cpp',
  'app/impact_selection.cpp',
  'app/missing_run_check.cpp',
  'app/options.cpp',
  'app/order_dependences.cpp',
  'app/override_settings.cpp',
  'app/plan.cpp',
  'app/reports.cpp',
  'app/run.cpp',
  'app/run_history.cpp',
  'app/run_program.cpp',
  'app/run_selection.cpp',
  'app/server_mode.cpp',
  'app/shared_arguments.cpp',
  'app/stale_reports.cpp',
  'app/suite.cpp',
  'app/this_binary.cpp',
  'app/unused_snapshots.cpp',
  'googletest/flags.cpp',
  'googletest/missing_adapter.cpp',
  'googletest/parameters.cpp',
  'history/database.cpp',
  'history/failed_attempts.cpp',
  'history/history_store.cpp',
  'history/history_writer.cpp',
  'history/inventory.cpp',
  'history/pruning.cpp',
  'history/run_record.cpp',
  'history/schema.cpp',
  'history/sqlite_extensions.cpp',
  'history/teardowns.cpp',
  'impact/bug_history.cpp',
  'impact/change_tracker.cpp',
  'impact/fingerprints.cpp',
  'impact/function_recorder.cpp',
  'impact/hooks.cpp',
  'impact/impact_analysis.cpp',
  'impact/input_tracker.cpp',
  'impact/library_calls.cpp',
  'impact/literal_index.cpp',
  'impact/order_records.cpp',
  'impact/patches.cpp',
  'impact/program_image.cpp',
  'impact/recording_conditions.cpp',
  'impact/registration.cpp',
  'impact/sanitizer_settings.cpp',
  'impact/snapshot.cpp',
  'impact/symbol_names.cpp',
  'impact/system_inputs.cpp',
  'impact/test_dependencies.cpp',
  'impact/trace.cpp',
  'impact/trace_collector.cpp',
  'impact/trace_session.cpp',
  'process/child_mode.cpp',
  'process/child_process.cpp',
  'process/children.cpp',
  'process/connected_subprocess.cpp',
  'process/cpu_quota.cpp',
  'process/current_process.cpp',
  'process/fork_server.cpp',
  'process/huge_pages.cpp',
  'process/inherited_files.cpp',
  'process/message_socket.cpp',
  'process/output_capture.cpp',
  'process/proc_files.cpp',
  'process/raw_exit.cpp',
  'process/removal_filter.cpp',
  'process/signals.cpp',
  'process/stream_buffers.cpp',
  'process/subprocess.cpp',
  'process/syscall_detector.cpp',
  'process/threads.cpp',
  'process/wait_status.cpp',
  'report/console.cpp',
  'report/console_summary.cpp',
  'report/document.cpp',
  'report/github.cpp',
  'report/gtest_console.cpp',
  'report/gtest_json.cpp',
  'report/html.cpp',
  'report/jsonl.cpp',
  'report/junit.cpp',
  'report/matrix_summary.cpp',
  'report/output_stream.cpp',
  'report/parsed_report.cpp',
  'report/tap.cpp',
  'report/terminal.cpp',
  'report/time_to_failure_gain.cpp',
  'runner/dispatcher.cpp',
  'runner/entries/fixtures.cpp',
  'runner/name_filter.cpp',
  'runner/order_check.cpp',
  'runner/overrides.cpp',
  'runner/pattern_index.cpp',
  'runner/problem_list.cpp',
  'runner/result_aggregator.cpp',
  'runner/retry_state.cpp',
  'runner/selection.cpp',
  'runner/shards.cpp',
  'runner/state_directory.cpp',
  'runner/test_info.cpp',
  'runner/text.cpp',
  'runner/text_file.cpp',
  'runner/whitespace.cpp',
  'runner/worker_events.cpp',
  'sources/googletest/external_tests.cpp',
  'sources/googletest/googletest_source.cpp',
  'sources/local/in_process_pool.cpp',
  'sources/local/process_pool.cpp',
  'sources/local/process_worker.cpp',
  'sources/local/supervised_process.cpp',
  'sources/local/tree_source.cpp',
  'sources/server/protocol.cpp',
  'sources/server/test_server.cpp',
  'symbols/backtrace.cpp',
  'symbols/debug_info.cpp',
  'symbols/decoder.cpp',
  'symbols/demangle.cpp',
  'symbols/elf_file.cpp',
  'symbols/exception_tables.cpp',
  'symbols/modules.cpp',
  'symbols/symbolizer.cpp',
  'weave/token.cpp',
  'worker/contracts.cpp',
  'worker/crash_report.cpp',
  'worker/death_test.cpp',
  'worker/descendants.cpp',
  'worker/fatal_error_trap.cpp',
  'worker/kernel_state.cpp',
  'worker/record_log.cpp',
  'worker/retirement.cpp',
  'worker/sanitizers.cpp',
  'worker/test_process.cpp',
  'worker/throw_observer.cpp',
  'worker/watchdog.cpp',
  'worker/worker_main.cpp',
)

# Only the sooner command has these.
command_sources = files(
  'app/merge_command.cpp',
  'app/replay_command.cpp',
  'app/run_command.cpp',
  'app/source_watcher.cpp',
  'app/stats_command.cpp',
  'app/watch_command.cpp',
  'history/csv.cpp',
  'history/csv_recording.cpp',
  'history/database_recording.cpp',
  'history/merging.cpp',
  'history/statistics.cpp',
  'process/sandbox.cpp',
  'process/sandbox_rules.cpp',
  'process/temporary_directory.cpp',
  'runner/entries/early_runs.cpp',
  'runner/entries/entry_pass.cpp',
  'runner/entries/entry_results.cpp',
  'runner/entries/job_list.cpp',
  'runner/entries/job_policy.cpp',
  'sources/binaries/binary_source.cpp',
  'sources/binaries/listing_requests.cpp',
  'sources/combined_source.cpp',
  'sources/executable_source.cpp',
  'sources/frameworks/boost_test.cpp',
  'sources/frameworks/catch2.cpp',
  'sources/frameworks/doctest.cpp',
  'sources/frameworks/drivers.cpp',
  'sources/frameworks/googletest.cpp',
  'sources/frameworks/line_parser.cpp',
  'sources/frameworks/xml_parser.cpp',
  'sources/function_source.cpp',
  'sources/lite/frame_reader.cpp',
  'sources/lite/lite_pool.cpp',
  'sources/lite/lite_server.cpp',
  'sources/path_pool.cpp',
  'sources/path_source.cpp',
  'sources/projects/build.cpp',
  'sources/projects/cmake_directory.cpp',
  'sources/projects/cmake_regex.cpp',
  'sources/projects/cmake_targets.cpp',
  'sources/projects/ctest_listing.cpp',
  'sources/projects/ctest_properties.cpp',
  'sources/projects/entry_execution.cpp',
  'sources/projects/entry_graph.cpp',
  'sources/projects/entry_listing.cpp',
  'sources/projects/entry_process.cpp',
  'sources/projects/entry_tests.cpp',
  'sources/projects/entry_verdict.cpp',
  'sources/projects/meson_listing.cpp',
  'sources/projects/meson_protocols.cpp',
  'sources/projects/project.cpp',
  'sources/projects/project_source.cpp',
  'sources/projects/test_tally.cpp',
  'sources/projects/tool_output.cpp',
  'sources/server/remote_worker.cpp',
  'sources/server/served_program.cpp',
  'sources/test_files/actions.cpp',
  'sources/test_files/arguments.cpp',
  'sources/test_files/build_cache.cpp',
  'sources/test_files/comment_parser.cpp',
  'sources/test_files/diagnostics.cpp',
  'sources/test_files/file_test.cpp',
  'sources/test_files/input_file.cpp',
  'sources/test_files/requirement.cpp',
  'sources/test_files/suite.cpp',
  'sources/test_files/test_file_source.cpp',
)

weave_sources = files(
  'weave/breakpoints.cpp',
  'weave/code_index.cpp',
  'weave/dpor_search.cpp',
  'weave/execution.cpp',
  'weave/exploration.cpp',
  'weave/fault_monitor.cpp',
  'weave/fiber.cpp',
  'weave/heap.cpp',
  'weave/hooks/accesses.cpp',
  'weave/hooks/allocation.cpp',
  'weave/hooks/annotations.cpp',
  'weave/hooks/atomic_waits.cpp',
  'weave/hooks/atomics.cpp',
  'weave/hooks/c_threads.cpp',
  'weave/hooks/hook.cpp',
  'weave/hooks/locks.cpp',
  'weave/hooks/strings.cpp',
  'weave/hooks/threads.cpp',
  'weave/hooks/time.cpp',
  'weave/hooks/waits.cpp',
  'weave/instrumentation_check.cpp',
  'weave/late_checks.cpp',
  'weave/leak_check.cpp',
  'weave/memory_model.cpp',
  'weave/persistent_state.cpp',
  'weave/race_detector.cpp',
  'weave/sampler.cpp',
  'weave/search.cpp',
  'weave/seq_cst_order.cpp',
  'weave/snapshot_process.cpp',
  'weave/spin_detector.cpp',
  'weave/summary.cpp',
  'weave/symbolization.cpp',
  'weave/trace_format.cpp',
  'weave/user_address_ranges.cpp',
  'weave/verdict_calls.cpp',
)

# Static libraries are sealed into ours, with their symbols made local. Where a system has only shared ones, those are
# linked as usual.
sealed_archives = []
shared_libraries = []
compile_dependencies = [
  dependency('fmt', include_type: 'system').partial_dependency(compile_args: true, includes: true),
  dependency('CLI11', include_type: 'system').partial_dependency(compile_args: true, includes: true),
  dependency('nlohmann_json', include_type: 'system'),
  # Debian's Abseil includes <ciso646>, which has a #warning, and uses uintptr_t without including <cstdint>.
  declare_dependency(compile_args: ['-Wno-cpp', '-include', 'stdint.h']),
]
cpp.has_header('utf8cpp/utf8.h', required: true)
cpp.has_header('Zydis/Zydis.h', required: true)
compile_dependencies += dependency('libdw', include_type: 'system').partial_dependency(compile_args: true, includes: true)
modules = ['absl_flat_hash_map', 'absl_strings', 'absl_time', 'sqlite3', 'pugixml', 'libxxhash', 'zlib']
foreach name : modules
  module = dependency(name, method: 'pkg-config', include_type: 'system')
  compile_dependencies += module.partial_dependency(compile_args: true, includes: true)
endforeach

link_dependencies = run_command(
  find_program('packaging/find_libraries.sh'),
  find_program('pkg-config').full_path(),
  ' '.join(modules),
  cpp.cmd_array(),
  check: true,
).stdout().split('\n')
foreach library : link_dependencies
  if library.endswith('.a')
    sealed_archives += library
  elif library != ''
    shared_libraries += library
  endif
endforeach

private_args = [cxx23, pch_args, cpp.get_supported_arguments('-fno-gnu-unique', '-fno-semantic-interposition', '-fno-lto')]

# Zydis is sealed in if it has only an archive. A shared library is loaded on demand, by its SONAME.
zydis_files = {}
foreach name : ['libZydis.so', 'libZydis.a', 'libZycore.a']
  path = run_command(cpp.cmd_array(), '-print-file-name=' + name, check: true).stdout().strip()
  if path != name
    zydis_files += {name: path}
  endif
endforeach
if 'libZydis.so' in zydis_files
  zydis_headers = run_command(find_program('objdump'), '-p', zydis_files['libZydis.so'], check: true).stdout()
  private_args += '-DSOONER_ZYDIS_SONAME="@0@"'.format(zydis_headers.split('SONAME')[1].split()[0])
elif 'libZydis.a' in zydis_files
  foreach name, path : zydis_files
    sealed_archives += path
  endforeach
else
  error('The compiler finds neither libZydis.so nor libZydis.a. Add their directory to LIBRARY_PATH.')
endif

# The html report's page and the script that lists Meson's tests, as string literals.
configure_file(
  input: 'report/page.html.inc.in',
  output: 'page.html.inc',
  configuration: {'PAGE': import('fs').read('report/page.html')},
)
configure_file(
  input: 'sources/projects/list_meson_tests.py.inc.in',
  output: 'list_meson_tests.py.inc',
  configuration: {'SCRIPT': import('fs').read('sources/projects/list_meson_tests.py')},
)
private_args += '-DSOONER_VERSION="@0@"'.format(meson.project_version())

precompiled_header = 'pch/precompiled.hpp'

# Every test binary contains the library, so in a release build only its hot code is optimized for speed.
is_optimized = get_option('optimization') in ['2', '3']
# The assertions of the dependencies would add their long function names to every test binary.
private_args += is_optimized ? ['-DNDEBUG'] : []
# When it optimizes for size, GCC would copy each string with an instruction that is slow to start.
private_args += cpp.get_supported_arguments('-mstringop-strategy=libcall')
# Sealing drops the functions that only the sooner command calls.
private_args += '-ffunction-sections'
compact_args = cpp.get_id() == 'gcc' ? ['-fno-inline-functions', '-fno-reorder-blocks-and-partition', '-freorder-blocks-algorithm=simple'] : []
for_speed = is_optimized ? ['optimization=2'] : []
for_size = is_optimized ? ['optimization=s'] : []

portable_parts = static_library(
  'portable-parts',
  runtime_sources + scheduler_sources,
  include_directories: all_headers,
  implicit_include_directories: false,
  cpp_args: [private_args, cxx20],
  cpp_pch: precompiled_header,
  override_options: for_size,
)

hot_portable_parts = static_library(
  'hot-portable-parts',
  hot_scheduler_sources,
  include_directories: all_headers,
  implicit_include_directories: false,
  cpp_args: [private_args, compact_args, cxx20],
  cpp_pch: precompiled_header,
  override_options: for_speed,
)

check_parts = static_library(
  'check-parts',
  check_sources,
  include_directories: all_headers,
  implicit_include_directories: false,
  cpp_args: [private_args, cxx20],
  override_options: for_speed,
)

hot_parts = static_library(
  'hot-parts',
  hot_sources,
  include_directories: all_headers,
  implicit_include_directories: false,
  cpp_args: [private_args, compact_args],
  cpp_pch: precompiled_header,
  dependencies: compile_dependencies,
  override_options: for_speed,
)

# toml++ is used header-only, without the flags of its shared library.
config_parts = static_library(
  'config-parts',
  'app/config_file.cpp',
  'app/toml_file.cpp',
  include_directories: all_headers,
  implicit_include_directories: false,
  cpp_args: private_args,
  dependencies: [
    compile_dependencies,
    dependency('tomlplusplus', include_type: 'system').partial_dependency(includes: true),
  ],
  override_options: for_size,
)

other_objects = []
foreach library : [check_parts, hot_portable_parts, hot_parts, portable_parts, config_parts]
  other_objects += library.extract_all_objects(recursive: false)
endforeach

parts = static_library(
  'parts',
  lib_sources,
  objects: other_objects,
  include_directories: all_headers,
  implicit_include_directories: false,
  cpp_args: private_args,
  cpp_pch: precompiled_header,
  dependencies: compile_dependencies,
  override_options: for_size,
)

default_main = static_library(
  'sooner-main',
  'app/main.cpp',
  include_directories: public_headers,
  cpp_args: [cxx20, '-fno-lto'],
  install: true,
)

command_parts = static_library(
  'command-parts',
  command_sources,
  include_directories: all_headers,
  implicit_include_directories: false,
  cpp_args: private_args,
  cpp_pch: precompiled_header,
  dependencies: compile_dependencies,
  override_options: for_speed,
)

# All the code, without the sealing that hides its dependencies.
unsealed_dep = declare_dependency(
  include_directories: all_headers,
  link_with: [command_parts, parts],
  link_args: ['-Wl,--start-group', sealed_archives, '-Wl,--end-group', shared_libraries],
  dependencies: [compile_dependencies, cpp.find_library('csv'), dependency('threads')],
)

command = executable('sooner', 'app/command_main.cpp', cpp_args: private_args, dependencies: unsealed_dep, install: true)

meson.override_find_program('sooner', command)

# These two stay outside the sealed object, so that a program links each only if it calls it.
entry = static_library('entry', 'app/entry.cpp', 'diff/regex.cpp', include_directories: all_headers, cpp_args: [cxx20, '-fno-lto'])

libraries = {
  'sooner': {
    'parts': [parts],
    'args': [],
    'description': 'A C++20 test framework that runs the likeliest failures first',
  },
}

if host_machine.cpu_family() == 'x86_64'
  weave_parts = static_library(
    'weave-parts',
    weave_sources,
    include_directories: all_headers,
    implicit_include_directories: false,
    cpp_args: [
      private_args,
      '-fno-builtin-malloc',
      '-fno-builtin-calloc',
      '-ftls-model=initial-exec',
      # GCC would clear small structs with an instruction that takes as long as a whole step.
      cpp.get_supported_arguments('-mstringop-strategy=vector_loop'),
    ],
    cpp_pch: precompiled_header,
    dependencies: compile_dependencies,
  )
  # GCC warns that its own runtime does not know fences, and Clang that it does not know that warning.
  weave_args = ['-fsanitize=thread', '-fno-lto', '-g', '-Wno-unknown-warning-option', '-Wno-tsan']
  # The header says why it and these flags are needed.
  weave_args += '-includesooner/detail/weave_builtins.h'
  foreach function : 'memcpy memmove mempcpy memset memcmp strcpy stpcpy strncpy strcat strcmp strncmp snprintf sprintf'.split()
    weave_args += '-fno-builtin-' + function
  endforeach
  libraries += {
    'sooner-weave': {
      'parts': [parts, weave_parts],
      'args': weave_args,
      'description': 'sooner, with its search for thread races. Compile with its cflags, and link in a step of its own',
    },
  }
endif

archives = {}
foreach name, library : libraries
  archives += {
    name: custom_target(
      'lib' + name,
      input: [entry.extract_all_objects(recursive: false), library['parts']],
      output: 'lib' + name + '.a',
      command: [find_program('packaging/seal.sh'), '@OUTPUT@', '@PRIVATE_DIR@', '@INPUT@', '--', sealed_archives],
      install: true,
      install_dir: get_option('libdir'),
    ),
  }
  # These are sooner_dep and sooner_weave_dep.
  variable = name.underscorify() + '_dep'
  set_variable(
    variable,
    declare_dependency(
      include_directories: public_headers,
      compile_args: library['args'],
      link_with: [default_main, archives[name]],
      link_args: shared_libraries,
      dependencies: dependency('threads'),
    ),
  )
  meson.override_dependency(name, get_variable(variable))
  import('pkgconfig').generate(
    name: name,
    description: library['description'],
    extra_cflags: library['args'],
    libraries: ['-L${libdir}', '-lsooner-main', '-l' + name, shared_libraries, '-pthread'],
  )
endforeach
archive = archives['sooner']

adapter = files('googletest/adapter.cpp')
install_data(adapter, install_dir: get_option('datadir') / 'sooner', rename: 'sooner_gtest.cpp')
sooner_gtest_dep = declare_dependency(
  sources: adapter,
  include_directories: public_headers,
  link_with: archive,
  link_args: shared_libraries,
  dependencies: dependency('threads'),
)
meson.override_dependency('sooner-gtest', sooner_gtest_dep)

import('pkgconfig').generate(
  name: 'sooner-gtest',
  description: 'Runs an unchanged GoogleTest suite with sooner. Compile the file that the variable source names',
  libraries: ['-L${libdir}', '-lsooner', shared_libraries, '-pthread'],
  variables: {'source': '${prefix}' / get_option('datadir') / 'sooner' / 'sooner_gtest.cpp'},
)
