//! Resolves a thread, which only GitHub's GraphQL API can do.

use serde::de::IgnoredAny;
use serde_json::{Value, json};

use crate::forge::api::{Api, ApiError, ApiResult, MAX_PAGES};
use crate::forge::{Address, Comment};

/// From the root of the REST API: `/graphql` in the cloud, and `/api/graphql` on any other server.
const PATH: &str = "../graphql";

const THREADS: &str = "query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        nodes { id isResolved comments(first: 1) { nodes { fullDatabaseId } } }
        pageInfo { hasNextPage endCursor }
      }
    }
  }
}";
const RESOLVE: &str =
    "mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { thread { id } } }";
const UNRESOLVE: &str =
    "mutation($id: ID!) { unresolveReviewThread(input: {threadId: $id}) { thread { id } } }";

pub async fn set_resolved(
    api: &Api,
    address: &Address,
    comment: &Comment,
    resolved: bool,
) -> ApiResult<()> {
    let thread = thread_of(api, address, comment).await?;
    if thread["isResolved"] == resolved {
        return Ok(());
    }
    let mutation = if resolved { RESOLVE } else { UNRESOLVE };
    match api.graphql::<IgnoredAny>(PATH, mutation, json!({"id": thread["id"]})).await {
        Err(failure) if failure.status == Some(403) => {
            Err(failure.with_hint("resolving takes the permission `contents: write`"))
        }
        outcome => outcome.map(drop),
    }
}

/// The thread that a comment begins.
async fn thread_of(api: &Api, address: &Address, comment: &Comment) -> ApiResult<Value> {
    let (owner, name) = address.project.split_once('/').unwrap_or_default();
    let mut variables = json!({"owner": owner, "name": name, "number": address.number});
    let id = comment.id.to_string();
    for _ in 0..MAX_PAGES {
        let data: Value = api.graphql(PATH, THREADS, variables.clone()).await?;
        let page = &data["repository"]["pullRequest"]["reviewThreads"];
        let mut threads = page["nodes"].as_array().into_iter().flatten();
        if let Some(thread) = threads.find(|it| it["comments"]["nodes"][0]["fullDatabaseId"] == id)
        {
            return Ok(thread.clone());
        }
        if page["pageInfo"]["hasNextPage"] != true {
            break;
        }
        variables["after"] = page["pageInfo"]["endCursor"].clone();
    }
    Err(ApiError::new(None, format!("GitHub lists no thread that begins with comment {id}")))
}
