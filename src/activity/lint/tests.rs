use std::fs;
use std::path::PathBuf;

use super::{Finding, findings};

/// The rules of each recording, in order. Those that only mean that the code does not compile yet are left out.
#[rustfmt::skip]
const RECORDINGS: &[(&str, &[&str])] = &[
    ("biome", &["lint/suspicious/noExplicitAny", "lint/correctness/noUnusedVariables", "lint/style/useConst",
        "lint/suspicious/noDebugger", "lint/suspicious/noDoubleEquals"]),
    ("checkstyle", &["AvoidStarImport", "MagicNumber"]),
    ("clang-tidy", &["clang-diagnostic-unused-variable", "readability-braces-around-statements", "cert-err34-c",
        "clang-diagnostic-division-by-zero"]),
    ("clippy", &["unused_imports", "unused_variables", "clippy::needless_return", "clippy::ptr_arg"]),
    ("clippy-denied", &["unused_imports", "unused_variables", "clippy::needless_return", "clippy::ptr_arg"]),
    ("cppcheck", &["zerodiv", "unusedVariable"]),
    ("dotnet", &["CS0168", "CS8618", "CA1822"]),
    ("eslint", &["@typescript-eslint/no-explicit-any", "@typescript-eslint/no-unused-vars", "prefer-const",
        "no-debugger", "eqeqeq"]),
    ("flake8", &["F401", "F841", "E722"]),
    ("gcc", &["-Wsign-compare", "-Wdiv-by-zero", "-Wunused-variable"]),
    ("golangci-lint", &["dupl", "errcheck", "gosec G304", "revive unused-parameter", "revive error-strings", "unused"]),
    ("golangci-lint-broken", &[]),
    ("javac", &["rawtypes", "unchecked"]),
    ("markdownlint", &["MD022", "MD001", "MD034"]),
    ("maven", &["rawtypes", "unchecked"]),
    ("mypy", &["no-untyped-def", "union-attr"]),
    ("oxlint", &["no-unused-vars", "no-debugger"]),
    ("oxlint-agent", &["no-unused-vars", "no-debugger"]),
    ("pylint", &["missing-module-docstring", "missing-function-docstring", "dangerous-default-value", "bare-except",
        "unused-variable", "unused-import"]),
    ("pyright", &["reportOptionalMemberAccess", "reportUnknownParameterType", "reportUnknownVariableType",
        "reportOptionalSubscript"]),
    ("rubocop", &["Style/FrozenStringLiteralComment", "Lint/UselessAssignment", "Style/StringLiterals"]),
    ("ruff", &["F401", "B006", "F841", "E722"]),
    ("ruff-concise", &["F401", "B006", "F841", "E722"]),
    ("ruff-preview", &["unused-import", "mutable-parameter-default", "unused-variable", "bare-except"]),
    ("rustc", &["unused_imports", "E0382"]),
    ("rustc-levels", &["unsafe_code", "missing_docs", "non_snake_case"]),
    ("shellcheck", &["SC2164", "SC2086", "SC2034", "SC2006"]),
    ("shellcheck-gcc", &["SC2164", "SC2086"]),
    // This one holds only the shell's "command not found".
    ("stylelint", &["block-no-empty", "selector-class-pattern", "color-hex-length", "length-zero-no-unit"]),
    ("tsc", &["TS7006", "TS6133", "TS18048"]),
    ("tsc-pretty", &["TS7006", "TS6133", "TS18048"]),
    ("yamllint", &["document-start", "truthy", "colons", "key-duplicates"]),
];

fn folder() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/lints")
}

/// What the tool printed, without the command and the exit code above it.
fn recording(name: &str) -> String {
    let text = fs::read_to_string(folder().join(format!("{name}.txt"))).unwrap();
    text.splitn(3, '\n').nth(2).unwrap().to_owned()
}

fn rules(output: &str) -> Vec<String> {
    findings(output).into_iter().map(|finding| finding.rule).collect()
}

#[test]
fn each_recording_gives_its_rules() {
    for (name, expected) in RECORDINGS {
        assert_eq!(rules(&recording(name)), *expected, "{name}");
    }
}

#[test]
fn every_recording_has_a_row() {
    for entry in fs::read_dir(folder()).unwrap() {
        if let Some(name) = entry.unwrap().file_name().to_str().unwrap().strip_suffix(".txt") {
            assert!(RECORDINGS.iter().any(|(row, _)| *row == name), "{name} has no row");
        }
    }
}

#[test]
fn a_rule_keeps_its_shortest_message_without_the_tools_additions() {
    for (name, rule, message) in [
        ("biome", "lint/correctness/noUnusedVariables", "This variable spare is unused."),
        ("dotnet", "CA1822", "Member 'Total' does not access instance data and can be marked as static"),
        ("golangci-lint", "dupl", "4-12 lines are duplicate of `sum.go:15-23`"),
        ("markdownlint", "MD034", "Bare URL used"),
        ("oxlint-agent", "no-debugger", "`debugger` statement is not allowed"),
        ("ruff", "F401", "`os` imported but unused"),
    ] {
        assert!(findings(&recording(name)).contains(&Finding::new(rule, message)), "{name}");
    }
    let output = "a.py:1:1: F401 'json' is unused\na.py:2:1: F401 'os' is unused";
    assert_eq!(findings(output), [Finding::new("F401", "'os' is unused")]);
}

#[test]
fn a_runners_prefix_changes_nothing() {
    for prefix in [
        // mise
        "[lint] ",
        "[//web:lint] ",
        // Turborepo
        "web:lint: ",
        "@shop/web:typecheck: ",
        // pnpm
        "packages/web lint: ",
        ". lint: ",
        // GitHub Actions: an annotation, a downloaded log and `gh run view --log`
        "##[error]",
        "2026-01-05T10:00:00.1234567Z ",
        "check (1.22)\tRun linters\t2026-01-05T10:00:00.1234567Z ",
        // Docker Compose
        "web-1  | ",
        // One within another
        "check\tRun linters\t2026-01-05T10:00:00.1234567Z [lint] web:lint: ",
    ] {
        for (name, _) in RECORDINGS {
            let output = recording(name);
            let prefixed: String = output.lines().map(|line| format!("{prefix}{line}\n")).collect();
            assert_eq!(findings(&prefixed), findings(&output), "{name} after {prefix:?}");
        }
    }
}

#[test]
fn ordinary_output_gives_no_finding() {
    let mistaken: Vec<_> = [
        // Test logs
        "--- FAIL: TestTotal (0.00s)\n    cart_test.go:14: got 3, want 4 (rounded)\nFAIL",
        "ok  \texample.com/shop\t(cached)",
        "thread 'total' panicked at src/lib.rs:12:5:\nassertion failed: total > 0",
        "tests/test_cart.py:12: AssertionError\nFAILED tests/test_cart.py::test_total[empty]",
        "cart.py:8: DeprecationWarning: use total instead (deprecated)",
        "  ✓ src/cart.test.ts (3)\n    at total (/home/dev/shop/src/cart.ts:4:11)",
        "  1) [chromium] › cart.spec.ts:3:5 › adds an item (retry)",
        "12:30:01 error  connection lost  retrying",
        "2026-01-05T10:00:00Z error: no answer [timeout]",
        // grep
        "cart.py:1:import os  # noqa: F401",
        "cart.py:7:    return prices[index]",
        "cart.go:9:func Load(path string) (error)",
        "cart.go:9:5:\treturn (total)",
        "Cart.java:3: * Adds an item, see [Cart]",
        "notes.md:4:E501 is switched off",
        // git
        "a1b2c3d (HEAD -> main) Fix F401 in cart.py (again)",
        "[main a1b2c3d] fix(lint): allow no-debugger\n 1 file changed, 2 insertions(+)",
        "@@ -1,3 +1,4 @@ def total(prices)\n+cart.py:1:1: F401 'os' imported but unused",
        " src/cart.ts | 4 ++--\nCONFLICT (content): Merge conflict in src/cart.ts",
        "error: failed to push some refs to 'origin'\n ! [rejected]        main -> main (non-fast-forward)",
        // Prose
        "The total is wrong in cart.go:12:3 when the cart is empty (probably)",
        "README.md:3:1: this section is out of date (mostly)",
        "warning: the cache is stale (ignored)",
        // Go's compiler
        "./cart.go:4:18: cannot use 300 (untyped int constant) as uint8 value in assignment (overflows)",
        "./cart.go:5:16: cannot use 1.5 (untyped float constant) as int value in assignment (truncated)",
    ]
    .into_iter()
    .filter(|output| !findings(output).is_empty())
    .collect();
    assert!(mistaken.is_empty(), "{mistaken:#?}");
}

#[test]
fn examples_of_tools_that_have_no_recording_give_their_rules() {
    for (rule, output) in [
        // SwiftLint
        (
            "force_cast",
            "/shop/Cart.swift:3:18: error: Force Cast Violation: Force casts should be avoided (force_cast)",
        ),
        // ktlint
        ("standard:no-wildcard-imports", "/shop/Cart.kt:1:1: Wildcard import (standard:no-wildcard-imports)"),
        // detekt
        ("MagicNumber", "/shop/Cart.kt:4:20: This expression contains a magic number. [MagicNumber]"),
        // hadolint
        ("DL3003", "Dockerfile:2 DL3003 warning: Use WORKDIR to switch to a directory"),
        // MSVC
        ("C4101", r"C:\shop\cart.cpp(3): warning C4101: 'spare': unreferenced local variable"),
        // staticcheck
        ("U1000", "cart.go:18:6: func spare is unused (U1000)"),
    ] {
        assert_eq!(rules(output), [rule], "{output}");
    }
}

#[test]
fn cut_off_output_never_panics() {
    for (name, _) in RECORDINGS {
        let output = recording(name);
        for (end, _) in output.char_indices() {
            findings(&output[..end]);
        }
    }
}

#[test]
fn non_ascii_output_never_panics() {
    for (name, _) in RECORDINGS {
        // Paragraph by paragraph, which keeps the test quick.
        for part in recording(name).split("\n\n") {
            for (index, c) in part.char_indices() {
                let odd = ['é', '\u{a0}', '━', '🦀', '\u{301}'][index % 5];
                findings(&format!("{}{odd}{}", &part[..index], &part[index + c.len_utf8()..]));
            }
        }
    }
}
