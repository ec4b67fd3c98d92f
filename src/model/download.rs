//! Requests to the Hugging Face Hub or a mirror, set up by the variables that the Hub's own tools read.
//!
//! The first proxy that is set is used: `HTTPS_PROXY`, `ALL_PROXY`, `HTTP_PROXY`, or the reverse for an
//! `http://` mirror. A redirect never takes the token to another server, and no error shows a password.

use std::io::Read;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use ureq::http::{Response, StatusCode};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body, Proxy, ResponseExt};

/// The pauses before each further attempt, unless the server names its own.
const PAUSES_SECONDS: [u64; 3] = [1, 2, 4];
const LONGEST_PAUSE_SECONDS: u64 = 60;

/// Downloads an address through `read`. No error shows the address's user name or password.
pub fn fetch<T>(address: &str, read: impl FnOnce(&mut dyn Read) -> Result<T>) -> Result<T> {
    let attempt = || read(&mut get(address)?.into_body().into_reader());
    let fetched = attempt().with_context(|| format!("could not download {address}"));
    match credentials(address) {
        Some(credentials) => fetched.map_err(|error| anyhow!(format!("{error:#}").replace(credentials, ""))),
        None => fetched,
    }
}

/// The `user:password@` of an address, even if the password was not escaped.
fn credentials(address: &str) -> Option<&str> {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    Some(&rest[..=rest.rfind('@')?])
}

fn get(address: &str) -> Result<Response<Body>> {
    let offline = variable("HF_HUB_OFFLINE").unwrap_or_default().to_lowercase();
    ensure!(
        !matches!(offline.as_str(), "1" | "true" | "yes" | "on"),
        "HF_HUB_OFFLINE is set; unset it, or use `afterwit model install --from FOLDER`"
    );
    let agent = agent(proxy(address)?);
    // A mirror's own password takes the same header.
    let token = variable("HF_TOKEN").filter(|_| credentials(address).is_none());
    let mut pauses = PAUSES_SECONDS.into_iter();
    loop {
        let response = request(&agent, address, token.as_deref())?;
        let status = response.status();
        if status.is_success() {
            return Ok(response);
        }
        let may_pass = status == StatusCode::TOO_MANY_REQUESTS || status.is_server_error();
        match pauses.next() {
            Some(pause) if may_pass => {
                let seconds = retry_after(&response).unwrap_or(pause);
                ensure!(
                    seconds <= LONGEST_PAUSE_SECONDS,
                    "the server answered {status}; try again in {seconds} seconds"
                );
                std::thread::sleep(Duration::from_secs(seconds));
            }
            _ if is_refusal(status) => bail!("the server answered {status}; check HF_TOKEN and HF_ENDPOINT"),
            _ => bail!("the server answered {status}"),
        }
    }
}

/// ureq drops the token at every redirect. It is offered again only where the same server asks for it.
fn request(agent: &Agent, address: &str, token: Option<&str>) -> Result<Response<Body>> {
    let Some(token) = token else { return Ok(agent.get(address).call()?) };
    let send = |address: &str| agent.get(address).header("Authorization", format!("Bearer {token}")).call();
    let response = send(address)?;
    let (asked, reached) = (address.parse::<ureq::http::Uri>()?, response.get_uri());
    let is_same_server = (reached.scheme(), reached.authority()) == (asked.scheme(), asked.authority());
    if is_refusal(response.status()) && is_same_server && *reached != asked {
        return Ok(send(&reached.to_string())?);
    }
    Ok(response)
}

fn is_refusal(status: StatusCode) -> bool {
    matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN)
}

fn retry_after(response: &Response<Body>) -> Option<u64> {
    response.headers().get("Retry-After")?.to_str().ok()?.parse().ok()
}

/// The variable for the address's own scheme comes first, as in curl. ureq would take `ALL_PROXY` first, and
/// would go direct if it could not parse the value.
fn proxy(address: &str) -> Result<Option<Proxy>> {
    let mut names = ["HTTPS_PROXY", "ALL_PROXY", "HTTP_PROXY"];
    if address.starts_with("http://") {
        names.reverse();
    }
    let in_either_case = |name: &str| variable(&name.to_lowercase()).or_else(|| variable(name));
    let Some((name, value)) = names.into_iter().find_map(|name| Some((name, in_either_case(name)?))) else {
        return Ok(None);
    };
    let named =
        Proxy::new(&value).with_context(|| format!("{name} is not the address of an HTTP or SOCKS proxy"))?;
    let mut proxy = Proxy::builder(named.protocol()).host(named.host()).port(named.port());
    if let Some(user) = named.username() {
        proxy = proxy.username(user).password(named.password().unwrap_or_default());
    }
    let exempt = in_either_case("NO_PROXY").unwrap_or_default();
    for host in exempt.split([',', ' ']).filter(|host| !host.is_empty()) {
        // A domain stands for itself and for all under it.
        let domain = host.trim_start_matches('.');
        proxy = proxy.no_proxy(domain).no_proxy(&format!(".{domain}"));
    }
    Ok(Some(proxy.build()?))
}

fn variable(name: &str) -> Option<String> {
    Some(std::env::var(name).ok()?.trim().to_owned()).filter(|value| !value.is_empty())
}

#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, which a public file of known hash does not need"
)]
fn agent(proxy: Option<Proxy>) -> Agent {
    #[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
    resolve_without_plugins();
    // The system's roots, because bundled ones fail behind a company's own certificate authority.
    let tls = TlsConfig::builder()
        .root_certs(RootCerts::PlatformVerifier)
        .unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into());
    let config = Agent::config_builder()
        .proxy(proxy)
        .http_status_as_error(false)
        .tls_config(tls.build())
        .user_agent(concat!("afterwit/", env!("CARGO_PKG_VERSION")))
        .timeout_connect(Some(Duration::from_secs(30)))
        .timeout_recv_response(Some(Duration::from_secs(60)))
        .timeout_recv_body(Some(Duration::from_secs(30 * 60)));
    config.build().into()
}

/// Keeps to the hosts file and DNS, which are built in. A static binary can crash in the system's other resolvers.
#[cfg(all(target_os = "linux", target_env = "gnu", target_feature = "crt-static"))]
fn resolve_without_plugins() {
    use std::ffi::{c_char, c_int};
    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
    }
    // SAFETY: both strings are terminated, and no lookup is running.
    unsafe { __nss_configure_lookup(c"hosts".as_ptr(), c"files dns".as_ptr()) };
}
