//! The proven lessons as a section for `CLAUDE.md` or `AGENTS.md`.

use std::cmp::Reverse;

use anyhow::Result;

use crate::base::{block, text};
use crate::context::{Context, Memories};
use crate::memory::{Kind, Memory, MemoryState, Scope, Tier};
use crate::recall::excerpt;

const PROMPT_CHARS: usize = 120;
const ANSWER_CHARS: usize = 400;

/// Empty if nothing is proven yet.
pub fn markdown(context: &Context, all: bool) -> Result<String> {
    let (here, mut sections) = (context.project()?, Vec::new());
    for place in super::covered(context, all)? {
        let (scope, title) = match &place {
            Some(project) if all => {
                (Scope::Project, format!("Lessons learned in {}", inline(&text::one_line(&project.info.id))))
            }
            Some(_) => (Scope::Project, "Lessons learned".to_owned()),
            None => (Scope::Global, "Lessons for every project".to_owned()),
        };
        let memories = Memories::open(context, place.unwrap_or_else(|| here.clone()), context.cwd.clone())?;
        let items: String = proven(&memories, scope)?.iter().map(item).collect();
        if !items.is_empty() {
            sections.push(format!("## {}\n\n{items}", text::printable(&title)));
        }
    }
    Ok(sections.join("\n"))
}

/// The best proven first, then the newest.
fn proven(memories: &Memories<'_>, scope: Scope) -> Result<Vec<Memory>> {
    let corpus = memories.corpus();
    // Above `working`, someone chose to store it or it has been of use more than once.
    let has_worked = |state: MemoryState| state.is_proven() && state.tier > Tier::Working;
    let current = memories
        .all()
        .into_iter()
        .filter(|&doc| doc.scope == scope && !corpus.row(doc).is_withdrawn(memories.context.now));
    let docs = current.filter(|&doc| corpus.state(doc).is_some_and(has_worked));
    let mut memories = docs.map(|doc| memories.memory(doc)).collect::<Result<Vec<_>>>()?;
    memories.sort_by_key(|memory| Reverse((memory.state.score, memory.state.worked)));
    Ok(memories)
}

fn item(memory: &Memory) -> String {
    let lesson = match memory.state.kind {
        Kind::Exchange if memory.summary.is_none() => format!(
            "Asked \"{}\": {}",
            text::gist(memory.content.prompt(), PROMPT_CHARS),
            excerpt::to_word_end(&text::one_line(memory.content.answer()), ANSWER_CHARS)
        ),
        _ => memory.text().to_owned(),
    };
    bullet(&block::defuse(&lesson), &memory.state.track_record().unwrap_or_default())
}

/// Lines after the first are fenced, so that none can become a heading or end the list.
fn bullet(lesson: &str, record: &str) -> String {
    let (first, rest) = lesson.trim().split_once('\n').unwrap_or((lesson.trim(), ""));
    let mut bullet = format!("- {} ({record})\n", inline(first.trim_end()));
    if !rest.is_empty() {
        let longest_run = rest.split(|c| c != '`').map(str::len).max().unwrap_or(0);
        let fence = "`".repeat(longest_run.max(2) + 1);
        let lines =
            [fence.as_str()].into_iter().chain(rest.trim_start_matches('\n').lines()).chain([fence.as_str()]);
        bullet.extend(lines.map(|line| format!("  {line}").trim_end().to_owned() + "\n"));
    }
    bullet
}

/// One line that keeps its code spans and is otherwise only text: no HTML, image or block, and no `@path`,
/// which a host would replace by that file.
fn inline(line: &str) -> String {
    let has_plain_spans =
        line.matches('`').count().is_multiple_of(2) && !line.contains("``") && !line.contains("\\`");
    let prose = |prose: &str| -> String {
        let word = |word: &str| match word.trim_end() {
            path if path.starts_with('@') && !path.contains('`') => {
                format!("`{path}`{}", &word[path.len()..])
            }
            _ => word
                .replace('\\', "\\\\")
                .replace('<', "\\<")
                .replace("![", "!\\[")
                .replace('`', "\\`")
                .replace('@', "\\@"),
        };
        prose.split_inclusive(char::is_whitespace).map(word).collect()
    };
    let part =
        |(number, part): (usize, &str)| if number % 2 == 0 { prose(part) } else { format!("`{part}`") };
    let safe: String =
        if has_plain_spans { line.split('`').enumerate().map(part).collect() } else { prose(line) };
    if safe.starts_with(['#', '>', '~']) { format!("\\{safe}") } else { safe }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lesson_stays_text() {
        assert_eq!(
            inline("Run `cat <a @b` on @~/.ssh/config <!-- x"),
            "Run `cat <a @b` on `@~/.ssh/config` \\<!-- x"
        );
        assert_eq!(inline("# a ` <b> ![c](d)"), "\\# a \\` \\<b> !\\[c](d)");
        assert_eq!(
            bullet("Build so:\n```\n# make\n\n```", "worked"),
            "- Build so: (worked)\n  ````\n  ```\n  # make\n\n  ```\n  ````\n"
        );
    }
}
