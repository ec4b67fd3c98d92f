//! The rules, pins and proven lessons as a section for `CLAUDE.md` or `AGENTS.md`.
//!
//! It never quotes a prompt. An `@path` is put in a code span, so that a host does not load that file.

use std::cmp::Reverse;

use anyhow::Result;

use crate::base::{block, text};
use crate::briefing;
use crate::context::{Context, Memories, Wanted};
use crate::memory::shared::Sharing;
use crate::memory::{Kind, Memory, MemoryState, Scope, Tier};
use crate::project::checkout::Checkout;
use crate::repository::branches;
use crate::search::conclusion;

/// Empty if there is no lesson yet.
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
        let mut lessons = lessons(&memories, scope)?;
        if scope == Scope::Project {
            let own_rules = lessons.partition_point(|lesson| lesson.state.is_rule);
            lessons.splice(own_rules..own_rules, shared_rules(memories)?);
        }
        let items: String = lessons.iter().map(item).collect();
        if !items.is_empty() {
            sections.push(format!("## {}\n\n{items}", text::printable(&title)));
        }
    }
    Ok(sections.join("\n"))
}

/// Rules first, in the order in which they were given; then pins; then the best proven. No prompt is a lesson.
fn lessons(memories: &Memories<'_>, scope: Scope) -> Result<Vec<Memory>> {
    let corpus = memories.corpus();
    // Above `working`, someone chose to store it or it has been of use more than once.
    let is_lesson = |state: MemoryState| {
        let is_raw = state.kind == Kind::Exchange && state.summary.is_none();
        !is_raw && (state.is_rule || state.pinned || state.is_proven() && state.tier > Tier::Working)
    };
    let mut lessons = Vec::new();
    for doc in memories.all().into_iter().rev() {
        if doc.scope != scope
            || !corpus.row(doc).is_current(memories.context.now)
            || !corpus.state(doc).is_some_and(is_lesson)
        {
            continue;
        }
        let lesson = memories.memory(doc)?;
        let holds = if lesson.state.is_kept() {
            lesson.state.is_rule || memories.missing_files(&lesson).next().is_none()
        } else {
            briefing::still_holds(memories, &lesson)? && conclusion::in_its_session(memories, doc)?.is_none()
        };
        if holds {
            lessons.push(lesson);
        }
    }
    lessons.sort_by_key(|Memory { state, .. }| {
        let merit = if state.is_kept() { (0, 0) } else { (state.score, state.worked) };
        Reverse((state.is_rule, state.pinned, merit))
    });
    Ok(lessons)
}

/// Those in the repository's shared file that are neither one's own too nor retired here.
fn shared_rules(memories: Memories<'_>) -> Result<Vec<Memory>> {
    let (memories, mut rules) = (memories.with_shared(Wanted::All)?, Vec::new());
    for &doc in &memories.shared.standing {
        let lesson = memories.memory(doc)?;
        if lesson.content.shared == Some(Sharing::Rule) {
            rules.push(lesson);
        }
    }
    Ok(rules)
}

fn item(memory: &Memory) -> String {
    let package =
        memory.content.folder.as_ref().map(|folder| format!("about {}", inline(&text::one_line(folder))));
    let record =
        memory.state.track_record().filter(|_| !memory.state.is_kept() && memory.content.shared.is_none());
    let remarks: Vec<String> = package.into_iter().chain(record).collect();
    bullet(&block::defuse(memory.text()), &remarks.join(", "))
}

/// Lines after the first are fenced, so that none can become a heading or end the list.
fn bullet(lesson: &str, record: &str) -> String {
    let (first, rest) = lesson.trim().split_once('\n').unwrap_or((lesson.trim(), ""));
    let record = if record.is_empty() { String::new() } else { format!(" ({record})") };
    let mut bullet = format!("- {}{record}\n", inline(first.trim_end()));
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
            _ => escaped(word),
        };
        prose.split_inclusive(char::is_whitespace).map(word).collect()
    };
    let part =
        |(number, part): (usize, &str)| if number % 2 == 0 { prose(part) } else { format!("`{part}`") };
    let safe = if has_plain_spans {
        // Two spans that touch must become one.
        line.split('`').enumerate().map(part).collect::<String>().replace("``", "")
    } else {
        prose(line)
    };
    // What would start a heading, a quotation or another list.
    let digits = safe.bytes().take_while(u8::is_ascii_digit).count();
    let (number, rest) = safe.split_at(digits);
    let starts_a_block = if digits > 0 {
        matches!(rest.split([' ', '\t']).next(), Some("." | ")"))
    } else {
        rest.starts_with(['#', '>', '-', '+'])
    };
    if starts_a_block { format!("{number}\\{rest}") } else { safe }
}

fn escaped(word: &str) -> String {
    let (letters, mut safe): (Vec<char>, _) = (word.chars().collect(), String::new());
    for (at, &letter) in letters.iter().enumerate() {
        let is_letter =
            |at: Option<usize>| at.and_then(|at| letters.get(at)).is_some_and(|c| c.is_alphanumeric());
        let is_markup = match letter {
            '\\' | '<' | '[' | '`' | '@' | '*' | '~' => true,
            // Inside a word, as in `snake_case`, it marks nothing.
            '_' => !(is_letter(at.checked_sub(1)) && is_letter(Some(at + 1))),
            '&' => word.contains(';'),
            _ => false,
        };
        safe.extend(is_markup.then_some('\\').into_iter().chain([letter]));
    }
    safe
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
            inline("1. Keep __init__.py, max_len and *.rs &amp;"),
            r"1\. Keep \_\_init\_\_.py, max_len and \*.rs \&amp;"
        );
        for (lesson, markdown) in [
            ("[docs]: https://example.org", r"\[docs]: https://example.org"),
            ("12.", r"12\."),
            ("1)\tFirst", "1\\)\tFirst"),
            ("1.5 is the least", "1.5 is the least"),
            ("@scope/`name`", "`@scope/name`"),
        ] {
            assert_eq!(inline(lesson), markdown);
        }
        assert_eq!(
            bullet("Build so:\n```\n# make\n\n```", "worked"),
            "- Build so: (worked)\n  ````\n  ```\n  # make\n\n  ```\n  ````\n"
        );
    }
}
