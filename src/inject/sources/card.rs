//! The words of the card. The numbers of lines were tuned on 290 sessions in one Go repository.

use crate::activity::sighting::Sighting;
use crate::card::CardLine;
use crate::inject::Offer;
use crate::turn::record::Purpose;

/// A model knows most rules by their names, and a message costs five times as much.
const EXPLAINED_LINTS: usize = 2;
const LINTS: usize = 16;
const REQUESTS: usize = 4;
const PATHS: usize = 4;
const ERRORS: usize = 2;

/// After the memories that the user chose, and before those that verdicts did.
const FIRST_PRIORITY: usize = 10;

/// A subagent has its task from the main agent, so what the user asks for is not its concern.
pub fn offers_of(card: &[CardLine], with_requests: bool) -> Vec<Offer> {
    let (mut lints, mut requests, mut paths, mut errors) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for line in card {
        match line.sighting {
            Sighting::Lint { .. } => lints.push(line),
            Sighting::Request { .. } if with_requests => requests.push(line),
            Sighting::Request { .. } => {}
            Sighting::Path { .. } => paths.push(line),
            Sighting::Error { .. } => errors.push(line),
        }
    }
    let mut offers = Vec::new();
    let mut add = |lines: &[&CardLine], reason, heading: &str, separator, words: fn(&CardLine) -> String| {
        for (rank, line) in lines.iter().enumerate() {
            let (heading, priority) = (Some(heading.to_owned()), FIRST_PRIORITY + rank);
            let offer = Offer::new(Purpose::Briefing, reason, words(line));
            offers.push(Offer { card_line: Some(line.id), heading, separator, priority, ..offer });
        }
    };
    let item = |line: &CardLine| format!("- {line}");
    lints.truncate(LINTS);
    let others = lints.split_off(lints.len().min(EXPLAINED_LINTS));
    add(&lints, "lint_rule", "Lint and compiler rules that were broken here:\n", "\n", item);
    add(&others, "lint_rule", "- also: ", ", ", rule_name);
    requests.truncate(REQUESTS);
    add(
        &requests,
        "repeated_request",
        "The user has often had to ask (a record, not a request now):\n",
        "\n",
        item,
    );
    paths.truncate(PATHS);
    add(&paths, "missing_path", "Paths that were guessed, and do not exist: ", ", ", CardLine::to_string);
    errors.truncate(ERRORS);
    add(&errors, "recurring_error", "Errors that recur here, with no known fix:\n", "\n", item);
    offers
}

fn rule_name(line: &CardLine) -> String {
    if let Sighting::Lint { rule, .. } = &line.sighting { rule.clone() } else { line.to_string() }
}
