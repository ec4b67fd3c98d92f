//! `afterwit demo`: a short story, played through the real hooks in a throwaway store.

use std::io::Write;

use anyhow::{Context as _, Result};
use chrono::TimeDelta;
use serde_json::{Value, json};

use super::output::{FAINT, GOOD, STRONG};
use crate::base::config::{Config, Mode};
use crate::base::time::Timestamp;
use crate::context::{Caller, Context};
use crate::hook::Hook;
use crate::host;
use crate::host::payload::Payload;
use crate::host::reply::{HookEvent, Reply};
use crate::store::Store;
use crate::verdict;

const RULE: &str = "Use uv, never pip";
const TAKEAWAY: &str = "Coupon totals are rounded once, after tax, to match the invoices.";
const TESTS: &str = "uv run pytest";
const NO_DATABASE: &str = "ConnectionRefusedError: could not connect to the database";
const START_DATABASE: &str = "docker compose up -d db";
const LINT_FINDING: &str = "cart.py:3:1: E402 Module level import not at top of file";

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
        // It prints all the way.
        super::progress::end();
        let folder = tempfile::tempdir().context("could not make a temporary folder")?;
        let (store, cwd) = (Store::at(&folder.path().join("store")), folder.path().join("shop"));
        let mut config = Config::default();
        config.scoring.mode = Mode::Selective;
        let context = Context { store, config, now: Timestamp::now(), cwd, caller: Caller::Inline };
        let mut stage = Stage { context, session: "monday", out: anstream::stdout() };

        stage.monday()?;
        (stage.session, stage.context.now) = ("thursday", stage.context.now + TimeDelta::hours(73));
        stage.thursday()?;
        Ok(writeln!(
            stage.out,
            "\nNothing was kept. Run `afterwit install` to set this up for your own agents."
        )?)
    }
}

impl Stage {
    fn monday(&mut self) -> Result<()> {
        self.heading("1. On Monday the agent stumbles twice, and you correct it.")?;
        self.prompt("Add coupons to the cart")?;
        self.command("ruff check", Err(LINT_FINDING))?;
        self.command(TESTS, Err(NO_DATABASE))?;
        self.command(START_DATABASE, Ok(""))?;
        self.command(TESTS, Ok("12 passed in 0.41s"))?;
        self.answer("Coupons are in. Run pip install -e . to try them.")?;
        self.prompt("No, always use uv, never pip. And round totals once, after tax, as the invoices do.")?;
        self.verdict(json!({"outcome": "partial", "rule": RULE, "key_takeaway": TAKEAWAY}))?;
        self.answer("Done.")?;
        self.hook(HookEvent::SessionEnd, json!({}))
    }

    fn thursday(&mut self) -> Result<()> {
        self.heading("\n2. On Thursday a new session gets your rule, and the card of what went wrong.")?;
        self.hook(HookEvent::SessionStart, json!({"source": "startup"}))?;

        self.heading("\n3. A question recalls what was decided.")?;
        self.prompt("Why are coupon totals rounded after tax?")?;

        self.heading("\n4. The error comes back, and its fix comes with it.")?;
        self.command(TESTS, Err(NO_DATABASE))?;
        self.command(START_DATABASE, Ok(""))?;
        self.command(TESTS, Ok("12 passed in 0.39s"))?;
        self.answer("They have to match the invoices. The tests still pass.")
    }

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

    /// Tells the hook that the agent ran a command, and what that printed. Nothing is run.
    fn command(&mut self, command: &str, result: Result<&str, &str>) -> Result<()> {
        writeln!(self.out, "agent     $ {command}")?;
        let (Ok(printed) | Err(printed)) = result;
        if !printed.is_empty() {
            writeln!(self.out, "          {printed}")?;
        }
        let mut fields = json!({"tool_name": "Bash", "tool_input": {"command": command}});
        match result {
            Ok(output) => fields["tool_response"] = json!({"stdout": output, "stderr": ""}),
            Err(error) => fields["error"] = format!("Exit code 1\n{error}").into(),
        }
        self.hook(HookEvent::PostToolUse, fields)
    }

    fn verdict(&mut self, mut arguments: Value) -> Result<()> {
        writeln!(self.out, "agent     {GOOD}record_response {arguments}{GOOD:#}")?;
        arguments["session_id"] = self.session.into();
        verdict::record_response(&self.context, serde_json::from_value(arguments)?).map(drop)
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
