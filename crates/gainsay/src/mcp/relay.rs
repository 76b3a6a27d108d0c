//! The MCP server that an agent program gets while it reviews. Its one tool runs code.

use std::path::PathBuf;

use gainsay_core::program;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
    ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::Value;

pub struct Relay {
    /// Where the review listens.
    pub socket: PathBuf,
}

impl ServerHandler for Relay {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("gainsay", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tool = program::try_tool();
        let text = |field: &str| tool[field].as_str().unwrap_or_default().to_owned();
        let parameters = tool["parameters"].as_object().cloned().unwrap_or_default();
        // Nothing that a try writes outlives it.
        let tool = Tool::new(text("name"), text("description"), parameters)
            .with_annotations(ToolAnnotations::new().read_only(true).destructive(false));
        Ok(ListToolsResult::with_all_items(vec![tool]))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if program::try_tool()["name"] != *request.name {
            return Err(ErrorData::invalid_params("there is no such tool", None));
        }
        let input = Value::from(request.arguments.unwrap_or_default()).to_string();
        let result = match program::relay(&self.socket, input.as_bytes()).await {
            Ok(result) => CallToolResult::success(vec![ContentBlock::text(result.to_string())]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(error.to_string())]),
        };
        Ok(result.into())
    }
}
