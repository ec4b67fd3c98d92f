//! The model's download, against servers and proxies of the test's own. None has the real files.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};

use crate::sandbox::{Run, Sandbox};

/// How a download ends once a server has answered it with success.
const ARRIVED: &str = "ends after 0 of";
const TOKEN: (&str, &str) = ("HF_TOKEN", "hf_made_up");

struct Server {
    address: String,
    requests: Receiver<String>,
}

impl Server {
    /// Gives each request the next answer, which is a status and any headers.
    fn answering(answers: &[&str]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let answers: Vec<_> = answers.iter().map(|answer| answer.to_string()).collect();
        let (sender, requests) = channel();
        std::thread::spawn(move || {
            for (answer, mut stream) in answers.iter().zip(listener.incoming().flatten()) {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let _ = sender.send(lines.take_while(|line| !line.is_empty()).collect::<Vec<_>>().join("\n"));
                let _ = write!(stream, "HTTP/1.1 {answer}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
            }
        });
        Self { address, requests }
    }

    fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// For each request so far, whether it held `text`.
    fn saw(&self, text: &str) -> Vec<bool> {
        self.requests.try_iter().map(|request| request.contains(text)).collect()
    }
}

fn install(endpoint: &str, variables: &[(&str, &str)]) -> Run {
    let sandbox = Sandbox::new();
    let mut command = sandbox.command(&["model", "install"]);
    command.env("HF_ENDPOINT", endpoint).envs(variables.iter().copied());
    Run::of(command, b"")
}

#[test]
fn a_busy_server_is_asked_again_a_few_times() {
    let [busy, down] =
        ["429 Too Many Requests", "503 Unavailable"].map(|status| format!("{status}\r\nRetry-After: 0"));
    for (answers, cause) in [
        (&[&busy, &down, "200 OK"][..], ARRIVED),
        (&[down.as_str(); 4], "503"),
        (&["429 Too Many Requests\r\nRetry-After: 3600"], "try again in 3600 seconds"),
        (&["404 Not Found"], "404"),
    ] {
        let hub = Server::answering(answers);
        install(&hub.url(), &[]).fails_with(cause);
        assert_eq!(hub.saw("vocab.txt"), vec![true; answers.len()]);
    }
}

#[test]
fn the_token_goes_to_the_hub_and_to_no_other_server() {
    let other = Server::answering(&["401 Unauthorized", "200 OK"]);
    let hub = Server::answering(&[&format!("302 Found\r\nLocation: {}/blob", other.url())]);
    install(&hub.url(), &[TOKEN]).fails_with("401");
    assert_eq!((hub.saw("Bearer hf_made_up"), other.saw(TOKEN.1)), (vec![true], vec![false]));

    let hub = Server::answering(&["307 Temporary Redirect\r\nLocation: /blob", "401 Unauthorized", "200 OK"]);
    install(&hub.url(), &[TOKEN]).fails_with(ARRIVED);
    assert_eq!(hub.saw(TOKEN.1), [true, false, true]);
}

#[test]
fn offline_means_no_request() {
    let hub = Server::answering(&["200 OK"]);
    install(&hub.url(), &[("HF_HUB_OFFLINE", "1")]).fails_with("HF_HUB_OFFLINE");
    install(&hub.url(), &[("HF_HUB_OFFLINE", "0")]).fails_with(ARRIVED);
    assert_eq!(hub.saw("GET"), [true]);
}

#[test]
fn no_error_shows_a_password() {
    let hub = Server::answering(&["404 Not Found"]);
    let bad_proxy = format!("gopher://dana:hunter2@{}", hub.address);
    for (run, cause) in [
        (install(&format!("http://dana:hunter2@{}", hub.address), &[]), "404"),
        (install(&format!("http://dana:hunter2 x@{}", hub.address), &[]), "could not download"),
        (install(&hub.url(), &[("ALL_PROXY", &bad_proxy)]), "ALL_PROXY is not"),
    ] {
        assert!(!run.stderr.contains("hunter2"), "{run:#?}");
        run.fails_with(cause);
    }
}

#[test]
fn the_schemes_own_proxy_comes_first_and_no_proxy_is_kept() {
    let (hub, proxy) = (Server::answering(&["200 OK"]), Server::answering(&["403 Forbidden"]));
    let socks = format!("socks5://{}", Server::answering(&[]).address);
    install(&format!("https://{}", hub.address), &[("ALL_PROXY", &socks), ("HTTPS_PROXY", &proxy.url())])
        .fails_with("403");
    assert_eq!((proxy.saw("CONNECT"), hub.saw("")), (vec![true], vec![]));
    install(&hub.url(), &[("ALL_PROXY", &socks), ("NO_PROXY", "localhost, 127.0.0.1")]).fails_with(ARRIVED);
}

#[test]
fn a_socks_proxy_is_spoken_to_and_never_bypassed() {
    let (hub, proxy) = (Server::answering(&["200 OK"]), TcpListener::bind("127.0.0.1:0").unwrap());
    let socks = format!("socks5h://{}", proxy.local_addr().unwrap());
    let (sender, versions) = channel();
    std::thread::spawn(move || {
        let (mut stream, mut version) = (proxy.accept().unwrap().0, [0]);
        stream.read_exact(&mut version).unwrap();
        sender.send(version).unwrap();
    });
    install(&hub.url(), &[("all_proxy", &socks)]).fails_with("could not download");
    assert_eq!((versions.try_recv(), hub.saw("")), (Ok([5]), vec![]));
}
