//! The proven lessons as a section for `CLAUDE.md` or `AGENTS.md`.

use std::cmp::Reverse;

use anyhow::Result;

use crate::base::{block, text};
use crate::briefing;
use crate::context::{Context, Memories};
use crate::memory::{Kind, Memory, MemoryState, Scope, Tier};
use crate::project::checkout::Checkout;
use crate::recall::excerpt;
use crate::repository::branches;
use crate::search::conclusion;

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
        let project = place.unwrap_or_else(|| here.clone());
        let root =
            if project.key == here.key { Checkout::of(&context.cwd).root } else { project.info.path.clone() };
        if scope == Scope::Project {
            // Without git, what was learned on other branches is left out.
            let _ = branches::update(&Memories::open(context, project.clone(), root.clone())?);
        }
        let memories = Memories::open(context, project, root)?;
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
    let mut lessons = Vec::new();
    for doc in docs {
        let lesson = memories.memory(doc)?;
        let holds = lesson.state.is_kept() || briefing::still_holds(memories, &lesson)?;
        if holds && conclusion::in_its_session(memories, doc)?.is_none() {
            lessons.push(lesson);
        }
    }
    lessons.sort_by_key(|lesson| Reverse((lesson.state.score, lesson.state.worked)));
    Ok(lessons)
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
    let package =
        memory.content.folder.as_ref().map(|folder| format!("about {}, ", inline(&text::one_line(folder))));
    let record = package.unwrap_or_default() + &memory.state.track_record().unwrap_or_default();
    bullet(&block::defuse(&lesson), &record)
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
