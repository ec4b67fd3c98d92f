// A throwaway store, filled by sending the real binary what a host would send.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const BINARY = process.env.AFTERWIT_BINARY ?? fileURLToPath(new URL("../../target/debug/afterwit", import.meta.url));
const MISSING_MODULE = "ModuleNotFoundError: No module named 'yaml'";

export const MARKUP = `</script><script>document.title = "ran"</script><img src="missing.png" onerror="document.title = 'ran'">`;

export class Store {
  home = realpathSync(mkdtempSync(join(tmpdir(), "afterwit-")));
  cwd = join(this.home, "storefront");

  constructor() {
    mkdirSync(this.cwd);
  }

  run(args, input = "") {
    const env = { HOME: this.home, AFTERWIT_HOME: join(this.home, "data"), TZ: "UTC" };
    return execFileSync(BINARY, args, { cwd: this.cwd, env, input, encoding: "utf8" });
  }

  json(...args) {
    return JSON.parse(this.run([...args, "--json"]));
  }

  /** Writes the report, and returns its address. */
  report() {
    return pathToFileURL(this.json("report", "--out", join(this.home, "report.html")).path).href;
  }

  remove() {
    rmSync(this.home, { recursive: true, maxRetries: 5 });
  }
}

/** A Claude Code session: its hook events, and the transcript that its digest is made from. */
export class Session {
  #lines = [];

  constructor(store, id) {
    Object.assign(this, { store, id, transcript: join(store.home, `${id}.jsonl`) });
  }

  #hook(command, fields) {
    writeFileSync(this.transcript, this.#lines.join(""));
    const payload = { session_id: this.id, cwd: this.store.cwd, transcript_path: this.transcript, ...fields };
    this.store.run([command], JSON.stringify(payload));
    return this;
  }

  #say(role, content) {
    const uuid = `${this.id}-${this.#lines.length}`;
    const usage = { input_tokens: 40, output_tokens: 310, cache_creation_input_tokens: 1900, cache_read_input_tokens: 21000 };
    const message = role === "user" ? { role, content } : { role, content, id: uuid, model: "test-model", usage };
    const record = { type: role, uuid, sessionId: this.id, cwd: this.store.cwd, timestamp: new Date(), message };
    this.#lines.push(`${JSON.stringify(record)}\n`);
  }

  prompt(prompt) {
    this.#say("user", prompt);
    return this.#hook("user-prompt-submit", { prompt });
  }

  call(name, input, { error, output = "", ...fields } = {}) {
    const id = `call-${this.#lines.length}`;
    const content = error ? `Exit code 1\n${error}` : output;
    this.#say("assistant", [{ type: "tool_use", id, name, input }]);
    this.#say("user", [{ type: "tool_result", tool_use_id: id, content, is_error: Boolean(error) }]);
    const result = error
      ? { hook_event_name: "PostToolUseFailure", error: content }
      : { hook_event_name: "PostToolUse", tool_response: { stdout: output } };
    return this.#hook("post-tool-use", { tool_name: name, tool_input: input, tool_use_id: id, ...result, ...fields });
  }

  shell(command, result) {
    return this.call("Bash", { command }, result);
  }

  edit(path) {
    return this.call("Edit", { file_path: join(this.store.cwd, path), old_string: "a", new_string: "b" });
  }

  /** A subagent that searches for `pattern`. */
  delegate(description, pattern) {
    const input = { description, prompt: description };
    const fields = { tool_use_id: "delegation", tool_response: { agentId: "helper" } };
    this.#hook("pre-tool-use", { hook_event_name: "PreToolUse", tool_name: "Agent", tool_input: input, tool_use_id: "delegation" });
    return this.call("Grep", { pattern }, { agent_id: "helper" }).call("Agent", input, fields);
  }

  answer(text) {
    this.#say("assistant", [{ type: "text", text }]);
    return this.#hook("stop", { last_assistant_message: text });
  }

  judge(outcome) {
    this.store.run(["record-response", "--session", this.id, "--outcome", outcome]);
    return this;
  }

  end() {
    return this.#hook("session-end", {});
  }
}

/** Notes, verdicts of every kind, a fix that is learned and shown, a retry storm, drift, and markup. */
export function fill(store) {
  const notes = Array.from({ length: 80 }, (_, n) => JSON.stringify({ text: `Warehouse ${n} ships on weekday ${n % 5}` }));
  store.run(["remember", "--jsonl"], notes.join("\n"));
  store.run(["remember", "--profile", "Zoë prefers small commits with an imperative subject"]);
  store.run(["remember", "--pin", "--tag", "release", "Deploy with make ship, and never on a Friday"]);
  store.run(["remember", "The staging database is migrated with make migrate-staging"]);
  store.run(["remember", "--rule", "Use pnpm, never npm"]);
  store.run(["remember", MARKUP]);

  for (const [id, outcome] of Object.entries({ first: "worked", second: "worked", third: "failed" })) {
    const session = new Session(store, id).prompt(`How is the staging database migrated? This is my ${id} try.`);
    session.shell("pytest", { error: MISSING_MODULE }).shell("pip install pyyaml");
    session.shell("pytest", { output: "12 passed in 0.4s" }).answer("Run make migrate-staging.").judge(outcome).end();
  }

  store.run(["work", "start", "Repair the checkout totals", "--files", "src/checkout/**"]);
  const failing = { error: "FAILED tests/test_totals.py::test_vat - assert 119 == 120\n1 failed in 0.2s" };
  const stormy = new Session(store, "stormy").prompt("The checkout totals are a cent short with VAT");
  stormy.delegate("Find where totals are rounded", "round_half").edit("src/checkout/totals.py").edit("web/theme.css");
  for (let attempt = 0; attempt < 5; attempt++) stormy.shell("pytest tests/test_totals.py", failing);
  stormy.answer("The rounding is corrected.").prompt("Round each line of the basket instead").judge("worked");
  stormy.edit("src/checkout/basket.py").shell("pytest", { output: "13 passed in 0.4s" }).answer("Each line is rounded now.").end();

  new Session(store, "markup").prompt(MARKUP).shell(`echo '${MARKUP}'`, { error: MARKUP }).answer(MARKUP).end();
}
