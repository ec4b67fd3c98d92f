//! Counting the tests in a piece of code, and the marks that skip them.

/// What starts a test, at the start of a line. A test that is commented out has none.
#[rustfmt::skip]
const TEST_MARKS: [&str; 20] = [
    "#[test]", "#[tokio::test", "@ParameterizedTest", "@Test", "[Fact", "[Test", "[Theory", "async def test", "def test",
    "func Test", "func test", "function test", "it '", "it \"", "it(", "it.each", "public function test", "test \"",
    "test(", "test.each",
];

#[rustfmt::skip]
const SKIP_MARKS: [&str; 21] = [
    "#[ignore", "(Skip =", "(Skip=", ".only(", ".skip(", ".skipTest(", ".todo(", "@Disabled", "@Ignore", "@skip", "XCTSkip",
    "[Ignore", "expectedFailure", "mark.skip", "mark.xfail", "markTestIncomplete", "markTestSkipped", "t.Skip",
    "unittest.skip", "importorskip", "{ skip:",
];

/// How a line starts that skips a test.
const SKIP_WORDS: [&str; 6] = ["pending ", "skip ", "skip(", "xdescribe", "xit ", "xit("];

pub fn skips(code: &str) -> usize {
    let is_skip = |line: &&str| {
        let line = line.trim();
        line == "skip"
            || SKIP_WORDS.iter().any(|word| line.starts_with(word))
            // An iterator's `.skip(1)` takes a number.
            || SKIP_MARKS.iter().filter_map(|mark| line.split_once(mark)).any(|(_, rest)| !rest.starts_with(char::is_numeric))
    };
    code.lines().filter(is_skip).count()
}

pub fn tests(code: &str) -> usize {
    code.lines().filter(|line| TEST_MARKS.iter().any(|mark| line.trim_start().starts_with(mark))).count()
}
