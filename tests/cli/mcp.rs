//! The agent's tools, over the real protocol.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout};

use serde_json::{Value, json};

use crate::sandbox::Sandbox;

pub struct Client {
    server: Child,
    replies: BufReader<ChildStdout>,
}

impl Client {
    pub fn start(sandbox: &Sandbox) -> Self {
        let mut server = sandbox.command(&["mcp"]).spawn().unwrap();
        let mut client = Self { replies: BufReader::new(server.stdout.take().unwrap()), server };
        // Hosts try this first, and wait seconds for a server that does not answer.
        client.request("server/discover", json!({}));
        let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "0"}});
        assert_eq!(client.request("initialize", hello)["serverInfo"]["name"], "afterwit");
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, message: Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.reply_to(method, params)["result"].clone()
    }

    fn reply_to(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    pub fn call(&mut self, name: &str, arguments: Value) -> Result<String, String> {
        let result = self.request("tools/call", json!({"name": name, "arguments": arguments}));
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true { Err(text) } else { Ok(text) }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        assert!(self.server.wait().unwrap().success() || std::thread::panicking());
    }
}

#[test]
fn the_tools_are_few_and_small_and_the_verdict_is_always_loaded() {
    let tools = Client::start(&Sandbox::new()).request("tools/list", json!({}))["tools"].clone();
    assert!(
        tools.as_array().unwrap().len() <= 6 && tools.to_string().len() <= 3_000,
        "{}",
        tools.to_string().len()
    );
    assert_eq!(
        (&tools[0]["name"], &tools[0]["_meta"]["anthropic/alwaysLoad"]),
        (&json!("record_response"), &json!(true))
    );
}

#[test]
fn the_agent_can_search_fetch_and_replace_a_memory() {
    let sandbox = Sandbox::new();
    let id = sandbox.remember(&format!("Deploy with capistrano. {}The end.", "Details. ".repeat(200)));
    let mut client = Client::start(&sandbox);
    let found = client.call("search", json!({"query": "deploy"})).unwrap();
    assert!(found.contains(&format!("[{id}]")) && !found.contains("The end."));
    assert!(client.call("get_memory", json!({"id": id})).unwrap().contains("The end."));
    client.call("remember", json!({"text": "Deploy with kamal", "replaces": id})).unwrap();
    assert_eq!(sandbox.texts(&["search", "deploy"]), ["Deploy with kamal"]);
    assert!(client.call("get_memory", json!({"id": "zzzz"})).unwrap_err().contains("zzzz"));
    assert!(client.call("record_response", json!({"outcome": "great"})).unwrap_err().contains("great"));
}

#[test]
fn a_verdict_goes_to_the_session_that_the_hook_or_the_host_names_not_the_servers_own() {
    let mut sandbox = Sandbox::new();
    sandbox.env.push(("CLAUDE_CODE_SESSION_ID".into(), "stale".into()));
    for session in ["claude", "gemini", "codex", "stale"] {
        sandbox.prompt(session, &format!("A question in {session}"));
        sandbox.stop(session, "An answer.");
    }
    let mut client = Client::start(&sandbox);
    for (host, tool, field) in [
        ("claude", "mcp__afterwit__record_response", "updatedInput"),
        ("gemini", "mcp_afterwit_record_response", "tool_input"),
    ] {
        let reply = sandbox
            .hook(
                &["pre-tool-use", "--host", host],
                host,
                json!({"tool_name": tool, "tool_input": {"outcome": "worked"}}),
            )
            .json();
        client.call("record_response", reply["hookSpecificOutput"][field].clone()).unwrap();
    }
    client.request("tools/call", json!({"name": "record_response", "arguments": {"outcome": "worked"}, "_meta": {"sessionId": "codex"}}));
    let scored = ["claude", "gemini", "codex", "stale"]
        .map(|session| sandbox.json(&["session", "history", session])[1]["scored"].clone());
    assert_eq!(scored, [true, true, true, false]);
}

#[test]
fn a_value_may_come_as_its_json_text_and_a_host_may_add_fields() {
    let sandbox = Sandbox::new();
    let id = sandbox.remember("The pelican queue drains at midnight");
    let mut client = Client::start(&sandbox);
    let note = json!({"text": "[\"pelican\"]", "global": "false", "tags": "[\"birds\"]"});
    client.call("remember", note).unwrap();
    assert!(sandbox.texts(&["list"]).contains(&"[\"pelican\"]".to_owned()));
    let found = client.call("search", json!({"query": "pelican", "limit": "1"})).unwrap();
    assert_eq!(found.matches("pelican").count(), 1, "{found}");

    sandbox.prompt("s", "When does the pelican queue drain?");
    sandbox.stop("s", "At midnight.");
    let verdict = json!({
        "session_id": "s", "outcome": "\"worked\"", "related": json!([id]).to_string(), "facts": "null",
        "memory_scores": json!({&id: "worked"}).to_string(), "wait_for_previous": true,
    });
    client.call("record_response", verdict).unwrap();
    assert_eq!(sandbox.json(&["show", &id])["verdicts"][0]["outcome"], "worked");
    sandbox.pipe(&["record-response"], r#"{"outcome": "worked", "relatd": []}"#).fails_with("relatd");
}

#[test]
fn a_refusal_names_the_field_and_an_unknown_tool_is_an_error_of_the_protocol() {
    let sandbox = Sandbox::new();
    let mut client = Client::start(&sandbox);
    for (tool, arguments, field) in [
        ("search", json!({"query": "a", "limit": "many"}), "limit"),
        ("search", json!({}), "query"),
        ("search", json!({"query": "a", "session_id": ""}), "session_id"),
        ("remember", json!({"text": "a", "tags": "[1]"}), "tags[0]"),
        ("record_response", json!({"memory_scores": {"ab": "great"}}), "memory_scores.ab"),
    ] {
        let refusal = client.call(tool, arguments).unwrap_err();
        assert!(refusal.contains(field), "{refusal}");
    }
    assert_eq!(client.reply_to("tools/call", json!({"name": "recall"}))["error"]["code"], -32602);
}

#[test]
#[cfg(all(target_os = "linux", target_env = "gnu"))]
fn the_server_returns_to_its_resting_size() {
    let sandbox = Sandbox::new();
    let note = |number| format!("{}\n", json!({"text": format!("Zone {number} has tariff t{number}x")}));
    sandbox.pipe(&["remember", "--jsonl"], (0..8_000).map(note).collect::<String>()).ok();
    let mut client = Client::start(&sandbox);
    let path = format!("/proc/{}/status", client.server.id());
    let kilobytes = || -> usize {
        let status = std::fs::read_to_string(&path).unwrap();
        status.split_once("RssAnon:").unwrap().1.split_whitespace().next().unwrap().parse().unwrap()
    };
    client.call("search", json!({"query": "t7x"})).unwrap();
    let resting = kilobytes();
    std::fs::remove_dir_all(sandbox.data().join("cache")).unwrap();
    let rows = vec![json!({"a": 1}); 50_000];
    assert!(client.call("search", json!({"query": "t7x", "rows": rows})).unwrap().contains("Zone 7 "));
    assert!(kilobytes() < resting + 2_000, "{} kB, from {resting}", kilobytes());
}
