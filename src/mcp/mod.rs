//! The MCP server, over stdio. It keeps nothing between calls, so a long-lived server is never stale.

mod arguments;
mod heap;
mod requests;
mod tools;

use anyhow::{Context as _, Result};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use crate::context::Context;
use crate::context::capture::STORING_TOOLS;

struct Server;

/// Serves until the host closes stdin. Nothing else starts an async runtime.
pub fn serve() -> Result<()> {
    if let Some(folder) = crate::host::environment::workspace_of_server().first() {
        std::env::set_current_dir(folder).with_context(|| format!("could not enter {}", folder.display()))?;
    }
    heap::keep_small();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    let served = runtime.block_on(async {
        match Server.serve((requests::skimmed(), tokio::io::stdout())).await {
            Ok(running) => running.waiting().await.map(drop).context("the MCP server failed"),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(error).context("the MCP client did not initialise"),
        }
    });
    // A thread may still be blocked reading stdin.
    runtime.shutdown_background();
    served
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("afterwit", env!("CARGO_PKG_VERSION")))
            .with_instructions(tools::INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = serde_json::from_str(tools::DEFINITIONS)
            .map_err(|error| ErrorData::internal_error(error.to_string(), None))?;
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        call: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let response = answer(request, call);
        heap::release();
        response
    }
}

fn answer(
    request: CallToolRequestParams,
    call: RequestContext<RoleServer>,
) -> Result<CallToolResponse, ErrorData> {
    let Some(schema) = tools::schema(&request.name) else {
        return Err(ErrorData::invalid_params(format!("there is no tool named {:?}", request.name), None));
    };
    let mut arguments = request.arguments.unwrap_or_default();
    // Codex CLI names the session here; for the other hosts a hook adds it to the arguments.
    // The one in this process's environment goes stale, and is never used.
    if let Some(session) = call.meta.get("sessionId") {
        arguments.insert(arguments::SESSION.to_owned(), session.clone());
    }
    let arguments = arguments::conform(&schema, arguments);
    let context = if STORING_TOOLS.contains(&&*request.name) {
        Context::for_capture()
    } else {
        Context::from_environment_leniently()
    };
    let result = match context.and_then(|context| tools::call(&context, &request.name, &arguments)) {
        Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
        Err(error) => CallToolResult::error(vec![ContentBlock::text(format!("{error:#}"))]),
    };
    Ok(result.into())
}
