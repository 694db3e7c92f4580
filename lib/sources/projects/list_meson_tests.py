"""Prints the tests of the Meson build in the working directory as JSON. `meson runpython` runs it.

`meson introspect --tests` omits should_fail, the exe_wrapper and the default test setup, and loses what an
environment appends to. So this asks the classes behind `meson test` what they would run.
"""


def print_tests() -> None:
    # `meson runpython -c` gives functions no access to the names of the module.
    import argparse
    import importlib
    import inspect
    import json
    import os

    mtest = importlib.import_module("mesonbuild.mtest")
    parser = argparse.ArgumentParser()
    mtest.add_arguments(parser)
    harness = mtest.TestHarness(parser.parse_args(["--no-rebuild"]))
    # Otherwise a program that has not been built raises an exception.
    harness.options.no_rebuild = False
    takes_iteration = len(inspect.signature(harness.get_test_runner).parameters) > 1
    inherited = dict(os.environ)
    tests = []
    for test in harness.get_tests():
        runner = harness.get_test_runner(test, 0) if takes_iteration else harness.get_test_runner(test)
        environment = runner.runobj.env
        changes = [f"{name}={value}" for name, value in environment.items() if inherited.get(name) != value]
        tests.append({
            "name": test.name,
            "suites": test.suite,
            "command": runner.cmd + test.cmd_args + runner.options.test_args if runner.cmd else [],
            "directory": test.workdir or "",
            "environment": changes + [name for name in inherited if name not in environment],
            "is_unbuilt": bool(test.cmd_is_built) and not os.path.isfile(test.fname[0]),
            "should_fail": test.expected_fail if hasattr(test, "expected_fail") else test.should_fail,
            "expected_exit_code": getattr(test, "expected_exitcode", None) or 0,
            "timeout": runner.timeout or 0,
            "is_parallel": test.is_parallel,
            "priority": test.priority,
            "protocol": str(test.protocol),
        })
    print(json.dumps({"tests": tests}))


print_tests()
