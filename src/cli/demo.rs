//! `afterwit demo`: a short story, played through the real hooks in a throwaway store.

use std::io::Write;

use anyhow::{Context as _, Result};
use chrono::TimeDelta;
use serde_json::{Value, json};

use super::output::{FAINT, GOOD, ID, STRONG};
use crate::base::config::Config;
use crate::base::time::Timestamp;
use crate::context::{Caller, Context};
use crate::hook::Hook;
use crate::host;
use crate::host::payload::Payload;
use crate::host::reply::{HookEvent, Reply};
use crate::search::item::MemoryItem;
use crate::store::Store;
use crate::verdict;

const QUESTION: &str = "The integration tests hang on CI but pass on my laptop. Why?";
const ANSWER: &str =
    "They share one Postgres schema and deadlock when CI runs them in parallel. Pass --test-threads=1.";
const TAKEAWAY: &str =
    "Integration tests share a Postgres schema and deadlock in parallel: run them with --test-threads=1.";

/// Play a short story through the real hooks, in a throwaway store
#[derive(clap::Args)]
pub struct Args {}

struct Stage {
    context: Context,
    session: &'static str,
    out: anstream::Stdout,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let folder = tempfile::tempdir().context("could not make a temporary folder")?;
        let (store, cwd) = (Store::at(&folder.path().join("store")), folder.path().join("shop"));
        let context =
            Context { store, config: Config::default(), now: Timestamp::now(), cwd, caller: Caller::Inline };
        let mut stage = Stage { context, session: "monday", out: anstream::stdout() };

        stage.heading("1. On Monday you ask a question. The exchange is stored.")?;
        stage.prompt(QUESTION)?;
        stage.answer(ANSWER)?;

        stage.heading("\n2. Your next message shows how it went, and the agent says so.")?;
        stage.prompt("That worked, thanks!")?;
        let lesson = stage.verdict(json!({"outcome": "worked", "key_takeaway": TAKEAWAY}))?.stored;
        stage.answer("Glad to hear it.")?;
        stage.hook(HookEvent::SessionEnd, json!({}))?;

        stage.heading("\n3. On Thursday, in a new session, you ask in other words.")?;
        (stage.session, stage.context.now) = ("thursday", stage.context.now + TimeDelta::days(3));
        stage.prompt("The nightly job is stuck again, something about a Postgres deadlock")?;
        stage.answer("That is the shared schema again. I will add --test-threads=1 to the nightly job.")?;

        stage.heading("\n4. The lesson helped, so it earns more trust.")?;
        stage.prompt("Perfect, thanks.")?;
        stage.verdict(json!({"outcome": "worked", "related": lesson}))?;
        let item =
            MemoryItem::reread(&stage.context, *lesson.first().context("the takeaway was not stored")?)?;
        let record = item.track_record.unwrap_or_default();
        writeln!(stage.out, "{ID}{}{ID:#} now has score {:.2} ({record}).", item.id, item.score)?;
        Ok(writeln!(
            stage.out,
            "\nNothing was kept. Run `afterwit install` to set this up for your own agents."
        )?)
    }
}

impl Stage {
    fn heading(&mut self, text: &str) -> Result<()> {
        Ok(writeln!(self.out, "{STRONG}{text}{STRONG:#}")?)
    }

    fn prompt(&mut self, prompt: &str) -> Result<()> {
        writeln!(self.out, "you       {prompt}")?;
        self.hook(HookEvent::Prompt, json!({"prompt": prompt}))
    }

    fn answer(&mut self, answer: &str) -> Result<()> {
        writeln!(self.out, "agent     {answer}")?;
        self.hook(HookEvent::Stop, json!({"last_assistant_message": answer}))
    }

    fn verdict(&mut self, mut arguments: Value) -> Result<verdict::Recorded> {
        writeln!(self.out, "agent     {GOOD}record_response {arguments}{GOOD:#}")?;
        arguments["session_id"] = self.session.into();
        verdict::record_response(&self.context, serde_json::from_value(arguments)?)
    }

    /// Runs a hook, and shows what it tells the model.
    fn hook(&mut self, event: HookEvent, mut fields: Value) -> Result<()> {
        fields["session_id"] = self.session.into();
        let payload = Payload::parse(fields.to_string().into_bytes())?;
        let answer = Hook { context: &self.context, host: host::DEFAULT, payload: &payload }.handle(event)?;
        if let Reply::Context(text) | Reply::Hold(text) = answer.reply {
            for (number, line) in text.lines().enumerate() {
                writeln!(self.out, "{FAINT}{:10}{line}{FAINT:#}", if number == 0 { "afterwit" } else { "" })?;
            }
        }
        answer.trouble.map_or(Ok(()), Err)
    }
}
