//! A month in which facts change, branches die and fixes rot, played by an agent that is sometimes careless.

use afterwit::internals::{HookEvent, MemoryId, export_markdown};
use chrono::TimeDelta;
use fastrand::Rng;
use serde_json::json;

use crate::world::{World, recalled};

const SETTINGS: [&str; 4] = ["gateway timeout", "invoice currency", "thumbnail width", "mailer quota"];
const ERROR: &str = "Exit code 1\nE   RuntimeError: the schema cache is stale\n1 failed in 0.1s";

struct Month {
    world: World,
    random: Rng,
    /// Every value is used once, so that it shows which lesson a text came from.
    values: std::ops::RangeFrom<u32>,
    truth: [u32; 4],
    script: u32,
    dead: Vec<u32>,
}

impl Month {
    fn check_out(&self, branch: &str) {
        std::fs::write(self.world.context.cwd.join(".git/HEAD"), format!("ref: refs/heads/{branch}\n"))
            .unwrap();
    }

    /// The agent believes the first note on the subject that carries no warning, and the user corrects it if need be.
    fn ask(&mut self, session: &str, setting: &str, truth: u32) {
        let told = self.world.hook(HookEvent::SessionStart, session, json!({}))
            + &self.world.prompt(session, &format!("What is the {setting}?"));
        let is_believed =
            |line: &&str| line.contains(&format!("The {setting} is")) && !line.contains("another branch");
        let believed = told.lines().find(is_believed);
        let used: Vec<MemoryId> =
            believed.map(|line| recalled(&format!("<afterwit-notes>{line}"))).unwrap_or_default();
        let lesson = format!("The {setting} is V{truth}.");
        if believed.is_some_and(|line| !line.contains(&lesson)) {
            self.world.stop(session, "As the note says.");
            self.world.prompt(session, &format!("no! the {setting} changed"));
            let verdict = match self.random.bool() {
                true => json!({"outcome": "failed", "wrong": used, "key_takeaway": lesson}),
                false => {
                    json!({"outcome": "failed", "memory_scores": {used[0].to_string(): "failed"}, "key_takeaway": lesson})
                }
            };
            self.world.verdict(session, verdict);
            self.world.stop(session, "Noted.");
            self.world.prompt(session, "thanks");
            self.world.verdict(session, json!({"outcome": "worked"}));
        } else {
            self.world.stop(session, &lesson);
            self.world.prompt(session, "thanks");
            let related = (self.random.u8(..4) > 0).then_some(used);
            self.world
                .verdict(session, json!({"outcome": "worked", "related": related, "key_takeaway": lesson}));
        }
        self.world.stop(session, "Welcome.");
        self.world.hook(HookEvent::SessionEnd, session, json!({}));
    }

    fn run(&mut self, session: &str, command: &str, error: Option<&str>) -> String {
        let mut call = json!({"tool_name": "Bash", "tool_input": {"command": command}});
        match error {
            Some(error) => call["error"] = error.into(),
            None => call["tool_response"] = json!({"stdout": ""}),
        }
        self.world.hook(HookEvent::PostToolUse, session, call)
    }

    fn meet_the_error(&mut self, session: &str) {
        let told = self.run(session, "pytest", Some(ERROR));
        if let Some(rotten) = self.dead.iter().find(|value| told.contains(&format!("V{value}")))
            && self.random.bool()
        {
            self.run(session, &format!("python V{rotten}.py"), Some("Exit code 2\npython: can't open file"));
        }
        self.run(session, &format!("python V{}.py", self.script), None);
        self.run(session, "pytest", None);
    }

    fn play_day(&mut self, day: usize) {
        let (changed, value) = (self.random.usize(..SETTINGS.len()), self.values.next().unwrap());
        match self.random.u8(..5) {
            0 if day < 26 => self.dead.push(std::mem::replace(&mut self.truth[changed], value)),
            1 if day < 26 => self.dead.push(std::mem::replace(&mut self.script, value)),
            2 => {
                self.check_out(&format!("spike-{day}"));
                (0..3).for_each(|visit| {
                    self.ask(&format!("{day}-spike-{visit}"), &format!("trial {day} budget"), value)
                });
                self.dead.push(value);
            }
            _ => {}
        }
        self.check_out("main");
        for (number, setting) in SETTINGS.into_iter().enumerate() {
            self.ask(&format!("{day}-{number}"), setting, self.truth[number]);
        }
        self.meet_the_error(&format!("{day}-tests"));
        self.world.pass(TimeDelta::days(1));
    }
}

#[test]
fn after_a_month_the_briefing_and_the_export_hold_what_is_true_and_nothing_else() {
    for seed in 1..=3 {
        let (world, random) = (World::new(), Rng::with_seed(seed));
        let mut month = Month {
            world,
            random,
            values: 200..,
            truth: [101, 102, 103, 104],
            script: 105,
            dead: Vec::new(),
        };
        (0..30).for_each(|day| month.play_day(day));
        let briefing = month.world.hook(HookEvent::SessionStart, "last", json!({}));
        let export = export_markdown(&month.world.context, false).unwrap();
        assert!(month.dead.len() >= 10, "seed {seed} changed too little");
        for text in [&briefing, &export] {
            let holds = |value: &u32| text.contains(&format!("V{value}"));
            assert!(!month.dead.iter().any(holds), "seed {seed}, with {:?} true: {text}", month.truth);
            assert!(month.truth.iter().all(holds), "seed {seed}, with {:?} true: {text}", month.truth);
        }
    }
}
