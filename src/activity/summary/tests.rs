//! Typed lines, for the order of the rules and for tools that have no recording in `tests/fixtures/runs`.

use super::TestResult::{Aborted, Failed, Mixed, NoTests, Passed};
use super::*;

#[test]
fn the_tools_own_summary_outranks_what_tests_print() {
    for (output, expected) in [
        ("ERROR retrying\n\u{1b}[32m3 passing\u{1b}[0m (4ms)", Some(Passed)),
        ("sync: 2 failed\n1 passed in 0.02s", Some(Passed)),
        ("error: expected\nok  \tshop/cart\t0.1s", Some(Passed)),
        ("Ran 2 tests in 0.1s\n\nOK (skipped=1, expected failures=1)", Some(Passed)),
        ("All tests passed!", Some(Passed)),
        ("3 passed, 1 error in 0.1s", Some(Failed)),
        ("1 failed in 0.1s\n1 passed in 0.1s", Some(Failed)),
        ("1 failed\n  cart.spec.ts\n2 passed (3s)", Some(Failed)),
        ("FAIL\tshop/tax [build failed]\nok  \tshop/cart\t0.1s", Some(Failed)),
        ("3 passed in 0.1s\nnpm error Lifecycle script `test` failed", Some(Aborted)),
        ("Traceback (most recent call last):", Some(Aborted)),
        ("3 passed in 0.1s\nqueue: 2 errors", Some(Mixed)),
        ("collected 0 items, token looks fine", None),
        ("an error was expected\nstill running", None),
        ("", None),
    ] {
        assert_eq!(verdict(output), expected, "{output}");
    }
}

#[test]
fn the_summaries_of_dotnet_swift_pest_and_karma_are_read() {
    for (output, expected) in [
        ("Passed!  - Failed:     0, Passed:     3, Skipped:     0, Total:     3, Duration: 5 ms", Passed),
        ("Failed!  - Failed:     1, Passed:     2, Skipped:     0, Total:     3, Duration: 5 ms", Failed),
        ("Test summary: total: 3, failed: 0, succeeded: 3, skipped: 0, duration: 1.0s", Passed),
        ("Executed 3 tests, with 0 failures (0 unexpected) in 0.002 (0.004) seconds", Passed),
        ("Executed 3 tests, with 1 failure (0 unexpected) in 0.002 (0.004) seconds", Failed),
        (
            "Executed 0 tests, with 0 failures (0 unexpected) in 0.0 (0.0) seconds\n** TEST SUCCEEDED **",
            NoTests,
        ),
        ("Tests:    1 failed, 2 passed (3 assertions)", Failed),
        ("TOTAL: 3 SUCCESS", Passed),
        ("> Task :lib:test NO-SOURCE\n> Task :app:test\nBUILD SUCCESSFUL in 2s", Passed),
    ] {
        assert_eq!(verdict(output), Some(expected), "{output}");
    }
}
