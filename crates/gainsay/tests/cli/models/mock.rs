//! An HTTP server on the loopback interface that keeps what it is sent.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use serde_json::Value;

pub struct Mock {
    pub url: String,
    requests: Arc<Mutex<Vec<Request>>>,
}

#[derive(Clone, Debug)]
pub struct Request {
    pub method: String,
    /// With the query.
    pub path: String,
    /// By their names in lower case.
    pub headers: BTreeMap<String, String>,
    pub body: Value,
    /// How many requests for a model's answer came before it.
    pub number: usize,
}

pub struct Response {
    pub status: u16,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
}

pub trait Stream: Read + Write {}
impl<T: Read + Write> Stream for T {}

impl Mock {
    pub fn new(answer: impl Fn(&Request) -> Response + Send + Sync + 'static) -> Self {
        Self::behind(|stream| Box::new(stream), answer)
    }

    /// `open` sees each connection first.
    pub fn behind(
        open: impl Fn(TcpStream) -> Box<dyn Stream> + Send + Sync + 'static,
        answer: impl Fn(&Request) -> Response + Send + Sync + 'static,
    ) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::<Mutex<Vec<Request>>>::default();
        let kept = Arc::clone(&requests);
        let serve = Arc::new(move |stream| {
            let mut stream = open(stream);
            let Some(mut request) = Request::read(&mut stream) else { return };
            {
                let mut kept = kept.lock().unwrap();
                request.number = kept.iter().filter(|it| it.asks_a_model()).count();
                kept.push(request.clone());
            }
            let _ = answer(&request).write(&mut stream);
        });
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let serve = Arc::clone(&serve);
                thread::spawn(move || serve(stream));
            }
        });
        Self { url, requests }
    }

    /// The requests for a model's answer.
    pub fn asked(&self) -> Vec<Request> {
        self.requests.lock().unwrap().iter().filter(|it| it.asks_a_model()).cloned().collect()
    }
}

impl Request {
    pub fn read(stream: &mut dyn Read) -> Option<Self> {
        let mut stream = BufReader::new(stream);
        let mut lines = stream.by_ref().lines().map_while(Result::ok);
        let first = lines.next()?;
        let (method, rest) = first.split_once(' ')?;
        let header = |line: String| {
            line.split_once(": ").map(|(it, value)| (it.to_lowercase(), value.into()))
        };
        let headers: BTreeMap<_, String> = lines.map_while(header).collect();
        let mut body = vec![0; headers.get("content-length").map_or(0, |it| it.parse().unwrap())];
        stream.read_exact(&mut body).ok()?;
        let (path, body) =
            (rest.split(' ').next()?.into(), serde_json::from_slice(&body).unwrap_or_default());
        Some(Self { method: method.into(), path, headers, body, number: 0 })
    }

    pub fn asks_a_model(&self) -> bool {
        ["messages", "input", "contents"].iter().any(|field| self.body.get(field).is_some())
    }

    pub fn has(&self, text: &str) -> bool {
        self.texts().iter().any(|it| it.contains(text))
    }

    /// Every string in the body, in order.
    pub fn texts(&self) -> Vec<&str> {
        let (mut texts, mut rest) = (Vec::new(), vec![&self.body]);
        while let Some(value) = rest.pop() {
            match value {
                Value::Array(items) => rest.extend(items.iter().rev()),
                Value::Object(fields) => rest.extend(fields.values().rev()),
                value => texts.extend(value.as_str()),
            }
        }
        texts
    }
}

impl Response {
    pub fn json(status: u16, body: Value) -> Self {
        Self {
            status,
            headers: vec![("content-type", "application/json".into())],
            body: body.to_string(),
        }
    }

    /// Server-sent events, each named by its `type` if it has one.
    pub fn events(events: impl IntoIterator<Item = Value>) -> Self {
        let event = |data: Value| match (data["type"].as_str(), data.as_str()) {
            (Some(name), _) => format!("event: {name}\ndata: {data}\n\n"),
            (None, Some(text)) => format!("data: {text}\n\n"),
            (None, None) => format!("data: {data}\n\n"),
        };
        let body = events.into_iter().map(event).collect();
        Self { status: 200, headers: vec![("content-type", "text/event-stream".into())], body }
    }

    pub fn with(mut self, header: &'static str, value: &str) -> Self {
        self.headers.push((header, value.into()));
        self
    }

    fn write(&self, stream: &mut dyn Write) -> std::io::Result<()> {
        let Self { status, headers, body } = self;
        let headers: String =
            headers.iter().map(|(name, value)| format!("{name}: {value}\r\n")).collect();
        let length = body.len();
        let head = format!(
            "HTTP/1.1 {status} Mock\r\n{headers}connection: close\r\ncontent-length: {length}"
        );
        stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes())?;
        stream.flush()
    }
}
