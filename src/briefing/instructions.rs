//! What a host sends the model by itself, from files such as `CLAUDE.md`. To say it again would be waste.

use std::cell::OnceCell;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;

use crate::host::Host;
use crate::host::setup::Machine;
use crate::recall::speech;

/// Of a longer file, some hosts send only the start.
const SENT_BYTES: u64 = 24_000;
const SENT_LINES: usize = 200;

/// The files are read for the first text that is asked about, since most briefings have none.
pub struct Instructions<'a> {
    host: &'a dyn Host,
    root: PathBuf,
    sent: OnceCell<Sentences>,
}

#[derive(Default)]
struct Sentences(FxHashSet<String>);

impl<'a> Instructions<'a> {
    pub fn new(host: &'a dyn Host, root: &Path) -> Self {
        Self { host, root: root.to_owned(), sent: OnceCell::new() }
    }

    pub fn say(&self, text: &str) -> bool {
        self.sent.get_or_init(|| self.read()).hold(text)
    }

    /// A file that cannot be read counts as not sent, since to repeat a rule is better than to lose it.
    fn read(&self) -> Sentences {
        let mut sent = Sentences::default();
        let Ok(machine) = Machine::from_environment() else { return sent };
        for path in self.host.instruction_files(&machine.folder(self.host), &self.root) {
            let mut bytes = Vec::new();
            if path.is_file()
                && File::open(path).and_then(|file| file.take(SENT_BYTES).read_to_end(&mut bytes)).is_ok()
            {
                sent.add(&String::from_utf8_lossy(&bytes));
            }
        }
        sent
    }
}

impl Sentences {
    fn add(&mut self, markdown: &str) {
        // A header limits a file to certain paths, and hosts leave out comments.
        if markdown.starts_with("---") && markdown.contains("\npaths:") {
            return;
        }
        let mut is_comment = false;
        for line in markdown.lines().take(SENT_LINES) {
            is_comment |= line.contains("<!--");
            if !is_comment {
                self.0.extend(speech::sentences(line).into_iter().map(plain));
            }
            is_comment &= !line.contains("-->");
        }
    }

    /// Only whole sentences count, since "use npm" is also a part of "never use npm".
    fn hold(&self, text: &str) -> bool {
        let sentences = speech::sentences(text);
        !sentences.is_empty() && sentences.into_iter().all(|sentence| self.0.contains(&plain(sentence)))
    }
}

/// Without its case, markup and punctuation.
fn plain(sentence: &str) -> String {
    let words = sentence.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ").to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_text_is_known_only_if_every_sentence_of_it_is_sent() {
        let mut instructions = Sentences::default();
        instructions
            .add("\u{feff}# Rules\r\n\r\n- Never use `npm`. Keep commits small\r\n<!--\nUse tabs.\n-->\n");
        instructions.add("---\npaths:\n  - web/**\n---\nUse React.");
        assert!(
            instructions.hold("never use npm") && instructions.hold("Keep commits small. Never use npm!")
        );
        for other in ["Use npm", "Never use npm. Use pnpm.", "Use tabs.", "Use React.", "?"] {
            assert!(!instructions.hold(other), "{other}");
        }
    }
}
