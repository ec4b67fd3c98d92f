//! A to-do list that the agent changes one item at a time.

use serde::{Deserialize, Serialize};

use super::LINE_CHARS;
use crate::activity::call::TaskChange;
use crate::base::redact::redact;
use crate::base::text;

const TASKS: usize = 100;

/// Oldest first. Closed ones stay, since a change that opens one again does not repeat its title.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tasks(Vec<Task>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Task {
    id: String,
    title: String,
    is_open: bool,
}

impl Tasks {
    /// `output` is the host's reply to the change, which alone gives a new task's id.
    pub fn apply(&mut self, change: TaskChange, output: &str) {
        let title = change.title.map(|title| text::gist(&redact(&title), LINE_CHARS));
        if let Some(id) = change.id {
            let Some(task) = self.0.iter_mut().find(|task| task.id == id) else { return };
            task.is_open = change.is_open.unwrap_or(task.is_open);
            if let Some(title) = title {
                task.title = title;
            }
        } else if let (Some(id), Some(title)) = (id_in(output), title) {
            self.0.retain(|task| task.id != id);
            self.0.push(Task { id: id.to_owned(), title, is_open: true });
            if self.0.len() > TASKS {
                self.0.remove(self.0.iter().position(|task| !task.is_open).unwrap_or(0));
            }
        }
    }

    pub fn open(&self) -> impl Iterator<Item = &String> {
        self.0.iter().filter(|task| task.is_open).map(|task| &task.title)
    }

    pub fn drop_titles(&mut self, is_unwanted: impl Fn(&str) -> bool) {
        self.0.retain(|task| !is_unwanted(&task.title));
    }
}

/// As in `Task #3 created successfully: …` and `Created task 9fc2a1: …`.
fn id_in(output: &str) -> Option<&str> {
    let mut words = output.split_whitespace().skip_while(|word| !word.eq_ignore_ascii_case("task"));
    Some(words.nth(1)?.trim_matches(['#', ':']))
}
