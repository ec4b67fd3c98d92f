//! Reading a shell command line well enough to tell which programs it runs.
//!
//! Quotes, comments and here-documents are skipped, so `git commit -m "run cargo test"` runs only git.
//! Nothing is expanded, and a line that a shell would reject still gives its best reading.

/// Steps after this many are ignored: a longer line is a script.
const MAX_STEPS: usize = 64;

/// Words that only introduce the command after them.
#[rustfmt::skip]
const WRAPPERS: [&str; 31] = [
    "!", "{", "bunx", "c8", "caffeinate", "cross-env", "do", "dotenv", "elif", "else", "env", "exec", "gtimeout", "if",
    "nice", "nohup", "npx", "nyc", "pnpx", "sail", "spring", "stdbuf", "sudo", "then", "time", "timeout", "until", "uvx",
    "while", "xcrun", "xvfb-run",
];

/// Pairs of words that do the same.
#[rustfmt::skip]
const RUNNERS: [(&str, &str); 19] = [
    ("bundle", "exec"), ("composer", "exec"), ("conda", "run"), ("coverage", "run"), ("ddev", "exec"), ("hatch", "run"),
    ("micromamba", "run"), ("mise", "exec"), ("npm", "exec"), ("pdm", "run"), ("pipenv", "run"), ("pipx", "run"),
    ("pixi", "run"), ("pnpm", "dlx"), ("pnpm", "exec"), ("poetry", "run"), ("rye", "run"), ("uv", "run"), ("yarn", "exec"),
];

/// Options of those words that take the next word as their value.
#[rustfmt::skip]
const WRAPPER_OPTIONS: [&str; 11] = [
    "-n", "-u", "--directory", "--extra", "--group", "--name", "--package", "--project", "--python", "--source", "--with",
];

/// Programs whose `exec` or `run` takes a container and then a command.
const CONTAINER_TOOLS: [&str; 5] = ["docker", "docker-compose", "kubectl", "podman", "podman-compose"];

#[rustfmt::skip]
const CONTAINER_OPTIONS: [&str; 17] = [
    "-c", "-e", "-f", "-n", "-p", "-u", "-v", "-w", "--env", "--env-file", "--name", "--network", "--platform",
    "--profile", "--user", "--volume", "--workdir",
];

/// One simple command of a line.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SimpleCommand<'a> {
    /// As written.
    pub text: &'a str,
    /// Without redirections, and without the quotes around a word.
    pub words: Vec<&'a str>,
    /// The file that its output is redirected to.
    pub writes: Option<&'a str>,
    pub joint: Joint,
}

/// How a step follows the one before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Joint {
    /// `&&`, which passes a failure on.
    And,
    Pipe,
    #[default]
    Other,
}

impl<'a> SimpleCommand<'a> {
    /// The program's name and its arguments, past assignments and wrappers such as `sudo` or `python -m`.
    pub fn invocation(&self) -> Option<(&'a str, &[&'a str])> {
        let mut words = &self.words[..];
        loop {
            let (first, rest) = words.split_first()?;
            let name = first.rsplit(['/', '\\']).next().unwrap_or(first);
            let name = [".exe", ".bat", ".cmd"].iter().find_map(|end| name.strip_suffix(end)).unwrap_or(name);
            let second = rest.first().copied().unwrap_or_default();
            let is_duration = first.trim_end_matches(['s', 'm', 'h']).parse::<f32>().is_ok();
            let runs_module = (name.starts_with("python") || name == "py") && second == "-m";
            words = if runs_module || RUNNERS.contains(&(name, second)) || WRAPPER_OPTIONS.contains(first) {
                rest.get(1..)?
            } else if is_assignment(first)
                || first.starts_with('-')
                || is_duration
                || WRAPPERS.contains(&name)
            {
                rest
            } else if let Some(command) = command_in_container(name, rest) {
                command
            } else {
                return Some((name, rest));
            };
        }
    }
}

/// The `pytest -q` of `docker compose exec -T web pytest -q`.
fn command_in_container<'a, 'b>(program: &str, arguments: &'b [&'a str]) -> Option<&'b [&'a str]> {
    if !CONTAINER_TOOLS.contains(&program) {
        return None;
    }
    let mut plain = (0..arguments.len()).filter(|&index| {
        let is_value = index > 0 && CONTAINER_OPTIONS.contains(&arguments[index - 1]);
        !is_value && !arguments[index].starts_with('-') && arguments[index] != "compose"
    });
    let (verb, _container, command) = (plain.next()?, plain.next()?, plain.next()?);
    matches!(arguments[verb], "exec" | "run").then(|| &arguments[command..])
}

pub fn is_assignment(word: &str) -> bool {
    let is_name =
        |name: &str| !name.is_empty() && name.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'_');
    word.split_once('=').is_some_and(|(name, _)| is_name(name))
}

/// The steps of a line, with those of `sh -c SCRIPT` in its place.
pub fn steps(line: &str) -> Vec<SimpleCommand<'_>> {
    let mut all = Vec::new();
    for step in outer_steps(line) {
        match step.invocation() {
            Some(("bash" | "sh" | "zsh", ["-c" | "-lc", script, ..])) => {
                let mut inner = outer_steps(script);
                inner.iter_mut().take(1).for_each(|first| first.joint = step.joint);
                all.append(&mut inner);
            }
            _ => all.push(step),
        }
    }
    all
}

/// The folders that the steps move to, in order.
pub fn folders<'a>(steps: &[SimpleCommand<'a>]) -> impl Iterator<Item = &'a str> {
    steps.iter().filter_map(|step| match step.invocation()? {
        ("cd" | "pushd", [folder]) | ("git" | "go" | "make", ["-C", folder, ..]) => Some(*folder),
        _ => None,
    })
}

fn outer_steps(line: &str) -> Vec<SimpleCommand<'_>> {
    let mut reader = LineReader { line, at: 0, here_document: None };
    let mut steps = Vec::new();
    let mut joint = Joint::Other;
    while reader.at < line.len() && steps.len() < MAX_STEPS {
        let step = reader.step(joint);
        if !step.words.is_empty() {
            steps.push(step);
            joint = Joint::Other;
        }
        joint = match reader.separator().trim_matches(['(', ')']) {
            "&&" => Joint::And,
            "|" | "|&" => Joint::Pipe,
            _ => joint,
        };
    }
    steps
}

struct LineReader<'a> {
    line: &'a str,
    at: usize,
    /// The word that ends the here-document which starts on the next line.
    here_document: Option<&'a str>,
}

impl<'a> LineReader<'a> {
    fn rest(&self) -> &'a str {
        &self.line[self.at..]
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|c| !wanted(c)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    fn step(&mut self, joint: Joint) -> SimpleCommand<'a> {
        let mut step = SimpleCommand { joint, ..SimpleCommand::default() };
        self.at =
            self.line.len() - self.rest().trim_start_matches([' ', '\t']).trim_start_matches("\\\n").len();
        let start = self.at;
        loop {
            step.text = self.line[start..self.at].trim();
            self.take_while(|c| matches!(c, ' ' | '\t' | '\r'));
            match self.rest().as_bytes() {
                [b'\\', b'\n', ..] => self.at += 2,
                [b'<' | b'>', ..] | [b'0'..=b'9' | b'&', b'>', ..] => {
                    step.writes = self.redirection().or(step.writes)
                }
                [] | [b'\n' | b';' | b'&' | b'|' | b'(' | b')' | b'#', ..] => return step,
                _ => step.words.push(self.word()),
            }
        }
    }

    /// Reads past a redirection, and gives its file if that receives the standard output.
    fn redirection(&mut self) -> Option<&'a str> {
        let stream = self.take_while(|c| c.is_ascii_digit());
        let operator = self.take_while(|c| matches!(c, '<' | '>' | '&' | '-'));
        self.take_while(|c| c == ' ');
        let target = self.word();
        if matches!(operator, "<<" | "<<-") {
            self.here_document = Some(target);
        }
        (stream != "2" && operator.ends_with('>') && !target.starts_with("/dev/")).then_some(target)
    }

    fn word(&mut self) -> &'a str {
        let rest = self.rest();
        let (mut quote, mut depth, mut previous) = (None, 0_usize, ' ');
        let end = rest.find(|c: char| {
            let before = std::mem::replace(&mut previous, c);
            match (quote, c) {
                _ if before == '\\' && quote != Some('\'') => previous = ' ',
                (Some(open), _) => quote = (c != open).then_some(open),
                (None, '\'' | '"' | '`') => quote = Some(c),
                (None, '(') if before == '$' || depth > 0 => depth += 1,
                (None, ')') if depth > 0 => depth -= 1,
                (None, ' ' | '\t' | '\r' | '\n' | ';' | '&' | '|' | '(' | ')' | '<' | '>') => {
                    return depth == 0;
                }
                _ => {}
            }
            false
        });
        let word = &rest[..end.unwrap_or(rest.len())];
        self.at += word.len();
        ['\'', '"'].iter().find_map(|&quote| word.strip_prefix(quote)?.strip_suffix(quote)).unwrap_or(word)
    }

    fn separator(&mut self) -> &'a str {
        match self.rest().as_bytes().first() {
            Some(b'#') => self.take_while(|c| c != '\n'),
            Some(b'\n') => {
                self.at += 1;
                if let Some(end) = self.here_document.take() {
                    let rest = self.rest();
                    for line in rest.split_inclusive('\n') {
                        self.at += line.len();
                        if line.trim() == end {
                            break;
                        }
                    }
                }
                "\n"
            }
            _ => self.take_while(|c| matches!(c, ';' | '&' | '|' | '(' | ')')),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn programs(line: &str) -> Vec<&str> {
        steps(line).iter().filter_map(|step| Some(step.invocation()?.0)).collect()
    }

    #[test]
    fn a_line_splits_at_operators_outside_quotes() {
        assert_eq!(
            programs("cd a && cargo test 2>&1 | tail -5; (ls) & wait"),
            ["cd", "cargo", "tail", "ls", "wait"]
        );
        assert_eq!(programs("git commit -m 'a; pytest' -m \"b \\\" && c\" # then; make"), ["git"]);
        assert_eq!(programs("echo $(date; id) \\\n  more\nls"), ["echo", "ls"]);
    }

    #[test]
    fn a_here_document_is_not_read_as_commands() {
        let line = "cat > run.sh <<'EOF'\npytest -x\nit's\nEOF\nsh run.sh >/dev/null 2>log";
        assert_eq!(programs(line), ["cat", "sh"]);
        assert_eq!(steps(line).iter().map(|step| step.writes).collect::<Vec<_>>(), [Some("run.sh"), None]);
    }

    #[test]
    fn wrappers_are_looked_through() {
        assert_eq!(programs("CI=1 timeout 60s uv run --with x .venv/bin/python3 -m pytest -q"), ["pytest"]);
        assert_eq!(programs("for f in a b; do sudo -u pg psql; done"), ["for", "psql", "done"]);
    }
}
