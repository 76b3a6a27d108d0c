//! Tells the client what a call is doing.

use std::sync::Arc;
use std::time::Duration;

use gainsay_core::{Event, Observer};
use rmcp::RoleServer;
use rmcp::model::ProgressNotificationParam;
use rmcp::service::RequestContext;
use tokio::sync::mpsc::{UnboundedReceiver, unbounded_channel};
use tokio::time::timeout;

/// A test suite can be silent for longer than a client waits for a sign of life.
const HEARTBEAT: Duration = Duration::from_secs(15);

/// Does the work and sends its events as progress. Its notices are also returned, for the model.
pub async fn relayed<T>(
    client: &RequestContext<RoleServer>,
    work: impl AsyncFnOnce(Observer) -> T,
) -> (T, Vec<String>) {
    let (sender, events) = unbounded_channel();
    tokio::join!(work(Arc::new(move |event| drop(sender.send(event)))), relay(events, client))
}

async fn relay(
    mut events: UnboundedReceiver<Event>,
    client: &RequestContext<RoleServer>,
) -> Vec<String> {
    let (mut notices, mut sent) = (Vec::new(), 0.0);
    loop {
        let message = match timeout(HEARTBEAT, events.recv()).await {
            Ok(None) => return notices,
            Ok(Some(Event::Notice(text))) => {
                notices.push(text.clone());
                text
            }
            Ok(Some(Event::Began { activity, .. })) => activity,
            Ok(Some(_)) => continue,
            Err(_) => "still working".to_owned(),
        };
        if let Some(token) = client.meta.get_progress_token() {
            sent += 1.0;
            let progress = ProgressNotificationParam::new(token, sent).with_message(message);
            // If the client has gone, the server is about to end this call.
            let _ = client.peer.notify_progress(progress).await;
        }
    }
}
