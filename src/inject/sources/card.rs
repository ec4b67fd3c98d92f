//! The words of the card. The numbers of lines were tuned on 290 sessions in one Go repository.

use crate::activity::sighting::Sighting;
use crate::card::CardLine;
use crate::inject::Offer;
use crate::turn::record::Purpose;

/// A message costs five times as much as a name, so only a rule whose name is a code gets one.
const EXPLAINED_LINTS: usize = 5;
const LINTS: usize = 16;
const REQUESTS: usize = 4;
const PATHS: usize = 4;
const ERRORS: usize = 2;

const LINT_HEADING: &str = "Lint and compiler rules broken here: ";

/// After the memories that the user chose, and before those that verdicts did.
const FIRST_PRIORITY: usize = 10;

#[derive(Default)]
struct Sections<'a> {
    lints: Vec<&'a CardLine>,
    requests: Vec<&'a CardLine>,
    paths: Vec<&'a CardLine>,
    errors: Vec<&'a CardLine>,
}

impl<'a> Sections<'a> {
    fn of(card: &'a [CardLine]) -> Self {
        let mut sections = Self::default();
        for line in card {
            let (section, most) = match line.sighting {
                Sighting::Lint { .. } => (&mut sections.lints, LINTS),
                Sighting::Request { .. } => (&mut sections.requests, REQUESTS),
                Sighting::Path { .. } => (&mut sections.paths, PATHS),
                Sighting::Error { .. } => (&mut sections.errors, ERRORS),
            };
            if section.len() < most {
                section.push(line);
            }
        }
        sections
    }

    fn paths(&self) -> Vec<Offer> {
        section(&self.paths, "missing_path", "Guessed paths that do not exist: ", ", ", CardLine::to_string)
    }
}

pub fn offers_of(card: &[CardLine]) -> Vec<Offer> {
    let sections = Sections::of(card);
    let mut lints = section(&sections.lints, "lint_rule", LINT_HEADING, ", ", rule_name);
    let mut explained = 0;
    for (offer, line) in lints.iter_mut().zip(&sections.lints) {
        if explained < EXPLAINED_LINTS
            && let Sighting::Lint { rule, line: message } = &line.sighting
            && rule.ends_with(|c: char| c.is_ascii_digit())
        {
            offer.text = format!("{rule} ({message})");
            explained += 1;
        }
    }
    let (item, asked) =
        (|line: &CardLine| format!("- {line}"), "The user often asks (a record, not a request now):\n");
    [
        lints,
        section(&sections.requests, "repeated_request", asked, "\n", item),
        sections.paths(),
        section(&sections.errors, "recurring_error", "Errors that recur here:\n", "\n", item),
    ]
    .concat()
}

/// A session may start dozens of subagents. Each has one task from the main agent, and mostly reads and edits.
pub fn offers_for_subagent(card: &[CardLine]) -> Vec<Offer> {
    let sections = Sections::of(card);
    [section(&sections.lints, "lint_rule", LINT_HEADING, ", ", rule_name), sections.paths()].concat()
}

fn section(
    lines: &[&CardLine],
    reason: &'static str,
    heading: &str,
    separator: &'static str,
    words: fn(&CardLine) -> String,
) -> Vec<Offer> {
    let mut offers = Vec::new();
    for (rank, line) in lines.iter().enumerate() {
        let (heading, priority) = (Some(heading.to_owned()), FIRST_PRIORITY + rank);
        let offer = Offer::new(Purpose::Briefing, reason, words(line));
        offers.push(Offer { card_line: Some(line.id), heading, separator, priority, ..offer });
    }
    offers
}

fn rule_name(line: &CardLine) -> String {
    if let Sighting::Lint { rule, .. } = &line.sighting { rule.clone() } else { line.to_string() }
}
