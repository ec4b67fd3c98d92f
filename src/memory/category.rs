//! What a text is about, inferred from its cue words.

use serde::Serialize;

use super::importance::{has_url, is_version};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Category {
    Antipattern,
    Landmine,
    Decision,
    Convention,
    Preference,
    Lesson,
    Constraint,
    Architecture,
    Workflow,
    Context,
    Reference,
    Observation,
    Todo,
    Bug,
    Snippet,
    Command,
}

/// Each group of cues, separated by `|`, counts once. Ties go to the earlier category.
const CUES: [(Category, &[&str]); 16] = [
    (
        Category::Antipattern,
        &["never use|avoid using|don t use|do not use", "deprecated|legacy", "antipattern|anti pattern"],
    ),
    (
        Category::Landmine,
        &[
            "watch out|beware|careful",
            "gotcha|pitfall|footgun",
            "silently fail|silently fails|fails silently",
        ],
    ),
    (
        Category::Decision,
        &["decided|decision|chose|went with", "rather than|instead of", "trade off|tradeoff"],
    ),
    (Category::Convention, &["we always|we never", "guideline|guidelines|convention|conventions", "naming"]),
    (Category::Preference, &["prefer|prefers|preferred", "recommend|recommended", "best practice"]),
    (Category::Lesson, &["learned|learnt|lesson", "turns out|turned out", "in hindsight"]),
    (Category::Constraint, &["must", "cannot|can t", "requires|required"]),
    (Category::Architecture, &["design|architecture", "schema", "data flow"]),
    (Category::Workflow, &["deploy|deploys|deployment", "pipeline|workflow", "release|releases"]),
    (Category::Context, &["background", "currently", "because"]),
    (Category::Reference, &["docs|documentation"]),
    (Category::Observation, &["noticed that|observed that", "verified|confirmed"]),
    (Category::Todo, &["todo|fixme", "need to|needs to"]),
    (Category::Bug, &["bug|bugs", "broken", "workaround"]),
    (Category::Snippet, &[]),
    (Category::Command, &[]),
];

const PROGRAMS: [&str; 18] = [
    "$", "git", "cargo", "npm", "npx", "pnpm", "yarn", "pip", "uv", "python", "pytest", "docker", "kubectl",
    "curl", "sudo", "ssh", "brew", "apt",
];

impl Category {
    pub fn infer(text: &str) -> Option<Self> {
        let lower = text.to_lowercase();
        let words: Vec<&str> =
            lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let spaced = format!(" {} ", words.join(" "));
        let has = |group: &&&str| group.split('|').any(|cue| spaced.contains(&format!(" {cue} ")));
        let (mut best, mut most) = (None, 0);
        for (category, groups) in CUES {
            let count = groups.iter().filter(has).count() + category.shapes(text);
            if count > most {
                (best, most) = (Some(category), count);
            }
        }
        best
    }

    /// Commands and snippets say little out of context, so they enter a briefing only when pinned.
    pub fn is_bare_code(text: &str) -> bool {
        let could_be = Self::Snippet.shapes(text) + Self::Command.shapes(text) > 0;
        could_be && matches!(Self::infer(text), Some(Self::Snippet | Self::Command))
    }

    /// The cues that are shapes rather than words.
    fn shapes(self, text: &str) -> usize {
        match self {
            Self::Reference => {
                usize::from(has_url(text)) + usize::from(text.split_whitespace().any(is_version))
            }
            Self::Snippet => {
                text.split("```").skip(1).step_by(2).any(|code| code.starts_with(char::is_alphabetic)).into()
            }
            Self::Command => {
                let line = text.trim().trim_matches('`');
                let runs_a_program =
                    line.split_once(' ').is_some_and(|(program, _)| PROGRAMS.contains(&program));
                (runs_a_program && !line.contains('\n') && !line.ends_with('.')).into()
            }
            _ => 0,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_category_with_most_cues_wins_and_ties_go_to_the_earlier() {
        for (text, expected) in [
            ("We DECIDED on SQLite rather than Postgres because it must embed", Some(Category::Decision)),
            ("Watch out: the build is broken", Some(Category::Landmine)),
            ("```rust\nlet a = 1;\n```", Some(Category::Snippet)),
            ("cargo nextest run --all", Some(Category::Command)),
            ("See https://example.com/a", Some(Category::Reference)),
            ("mustard and debugging", None),
        ] {
            assert_eq!(Category::infer(text), expected, "{text}");
        }
    }
}
